#include "sim/serving/metrics.h"

#include "core/stats.h"

#include <math.h>

const char *const lf_latency_names[] = {"TTFT", "TPOT", "ITL", "E2EL", NULL};

lf_serving_result *lf_serving_result_new(GArray *requests, lf_engine_log log)
{
    lf_serving_result *result = g_new(lf_serving_result, 1);
    *result = (lf_serving_result){.requests = requests, .log = log};
    for (guint i = 0; i < requests->len; i++) {
        const lf_request *request = &g_array_index(requests, lf_request, i);
        result->duration_s = fmax(result->duration_s, request->last_token_s);
        result->input_tokens += request->input_tokens;
        result->output_tokens += request->output_tokens;
    }
    return result;
}

void lf_serving_result_free(lf_serving_result *result)
{
    g_array_unref(result->requests);
    g_array_unref(result->log.gaps);
    g_free(result);
}

double lf_request_latency(const lf_request *request, lf_latency latency)
{
    if (latency != LF_TPOT) {
        return (latency == LF_TTFT ? request->first_token_s : request->last_token_s) -
               request->sent_s;
    }
    return request->output_tokens > 1
               ? (request->last_token_s - request->first_token_s) / (request->output_tokens - 1)
               : NAN;
}

/* An array of lf_token_gap, which serves as a time with its count. */
static GArray *samples_of(const lf_serving_result *result, lf_latency latency)
{
    if (latency == LF_ITL) {
        return g_array_copy(result->log.gaps);
    }
    GArray *samples = g_array_sized_new(FALSE, FALSE, sizeof(lf_token_gap), result->requests->len);
    for (guint i = 0; i < result->requests->len; i++) {
        lf_token_gap sample = {
            lf_request_latency(&g_array_index(result->requests, lf_request, i), latency), 1};
        if (!isnan(sample.seconds)) {
            g_array_append_val(samples, sample);
        }
    }
    return samples;
}

static lf_token_gap total_of(const GArray *samples)
{
    lf_token_gap total = {0};
    for (guint i = 0; i < samples->len; i++) {
        const lf_token_gap *sample = &g_array_index(samples, lf_token_gap, i);
        total.seconds += sample->seconds * sample->count;
        total.count += sample->count;
    }
    return total;
}

double lf_latency_mean(const lf_serving_result *result, lf_latency latency)
{
    g_autoptr(GArray) samples = samples_of(result, latency);
    lf_token_gap total = total_of(samples);
    return total.count > 0 ? total.seconds / total.count : NAN;
}

static int shortest_first(gconstpointer a, gconstpointer b)
{
    return LF_ORDER(((const lf_token_gap *)a)->seconds, ((const lf_token_gap *)b)->seconds);
}

/* `position` counts from 0, with each sample as often as it occurred. */
static double sample_at(const GArray *sorted, double position)
{
    for (guint i = 0; i < sorted->len; i++) {
        const lf_token_gap *sample = &g_array_index(sorted, lf_token_gap, i);
        position -= sample->count;
        if (position < 0) {
            return sample->seconds;
        }
    }
    return NAN;
}

GArray *lf_latency_percentiles(const lf_serving_result *result, lf_latency latency,
                               const GArray *percents)
{
    g_autoptr(GArray) samples = samples_of(result, latency);
    g_array_sort(samples, shortest_first);
    double last = total_of(samples).count - 1;
    GArray *times = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 0; i < percents->len; i++) {
        double position = last * (g_array_index(percents, double, i) / 100);
        double below = sample_at(samples, floor(position));
        double above = sample_at(samples, ceil(position));
        double seconds = below + (above - below) * (position - floor(position));
        g_array_append_val(times, seconds);
    }
    return times;
}

double lf_latency_percentile(const lf_serving_result *result, lf_latency latency, double percent)
{
    g_autoptr(GArray) percents = g_array_new(FALSE, FALSE, sizeof(double));
    g_array_append_val(percents, percent);
    g_autoptr(GArray) times = lf_latency_percentiles(result, latency, percents);
    return g_array_index(times, double, 0);
}

lf_label lf_percentile_name(double percent)
{
    lf_label name;
    g_snprintf(name.text, sizeof name.text, percent == 50 ? "median" : "p%g", percent);
    return name;
}
