#include "sim/serving/load.h"

#include "core/bounds.h"

#include <gsl/gsl_randist.h>
#include <math.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(gsl_rng, gsl_rng_free)

/* Below this shape nearly every gap underflows to zero. */
#define LEAST_BURSTINESS 0.01

static const lf_request *recorded(const lf_trace *trace, guint index)
{
    g_assert(trace->requests->len > 0);
    return &g_array_index(trace->requests, lf_request, index % trace->requests->len);
}

static double span_s(const lf_trace *trace)
{
    return recorded(trace, trace->requests->len - 1)->arrival_s;
}

/* A trace whose requests all have one time gives only their lengths. */
static bool has_recorded_arrivals(const lf_load *load)
{
    return load->trace && span_s(load->trace) > 0;
}

lf_load lf_trace_load(const lf_trace *trace)
{
    guint count = trace->requests->len;
    double input_tokens = 0;
    double output_tokens = 0;
    for (guint i = 0; i < count; i++) {
        input_tokens += recorded(trace, i)->input_tokens;
        output_tokens += recorded(trace, i)->output_tokens;
    }
    return (lf_load){.trace = trace,
                     .input_length = (int)round(input_tokens / count),
                     .output_length = (int)round(output_tokens / count),
                     .request_rate = count / span_s(trace),
                     .burstiness = 1,
                     .num_prompts = (int)count};
}

bool lf_load_check(const lf_load *load, GError **error)
{
    if (MIN(load->input_length, load->output_length) < 1 ||
        MAX(load->input_length, load->output_length) > LF_MAX_REQUEST_TOKENS) {
        return lf_refuse(error, "the input and output lengths must be from 1 to %d tokens",
                         LF_MAX_REQUEST_TOKENS);
    }
    if (load->num_prompts < 1 || load->num_prompts > LF_MAX_REQUESTS) {
        return lf_refuse(error, "the number of prompts must be from 1 to %d", LF_MAX_REQUESTS);
    }
    if (!(load->request_rate >= 1 / LF_MAX_SECONDS)) {
        return lf_refuse(error, "the request rate must be %g a second or more", 1 / LF_MAX_SECONDS);
    }
    if (!(load->burstiness >= LEAST_BURSTINESS)) {
        return lf_refuse(error, "the burstiness must be %g or more", LEAST_BURSTINESS);
    }
    if (!(load->range_ratio >= 0 && load->range_ratio <= 1)) {
        return lf_refuse(error, "the range ratio of the lengths must be from 0 to 1");
    }
    return true;
}

bool lf_load_is_closed_loop(const lf_load *load)
{
    return isinf(load->request_rate) && load->max_concurrency != 1 && load->num_prompts > 1;
}

static void describe_arrivals(GString *text, const lf_load *load)
{
    if (isinf(load->request_rate)) {
        g_string_append(text, load->max_concurrency ? "" : ", all at once");
        return;
    }
    g_string_append_printf(text, ", %.4g a second ", load->request_rate);
    if (has_recorded_arrivals(load)) {
        g_string_append(text, "(from a trace)");
    } else if (load->burstiness == 1 || isinf(load->burstiness)) {
        g_string_append(text, load->burstiness == 1 ? "(Poisson)" : "(evenly spaced)");
    } else {
        g_string_append_printf(text, "(burstiness %g)", load->burstiness);
    }
}

char *lf_load_describe(const lf_load *load)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%d request%s of %d tokens in and %d out%s", load->num_prompts,
                    load->num_prompts == 1 ? "" : "s", load->input_length, load->output_length,
                    load->trace || load->range_ratio > 0 ? " on average" : "");
    describe_arrivals(text, load);
    if (load->max_concurrency) {
        g_string_append_printf(text, ", at most %d at a time", load->max_concurrency);
    }
    return g_string_free(text, FALSE);
}

char *lf_load_bench_flags(const lf_load *load)
{
    return g_strdup_printf("--dataset-name random --random-input-len %d --random-output-len %d "
                           "--ignore-eos --max-concurrency %d --num-prompts %d --save-result",
                           load->input_length, load->output_length, load->max_concurrency,
                           load->num_prompts);
}

/* Each property has a stream of its own, so that a change of one leaves the others as they are. */
typedef enum { STREAM_LENGTHS = 1, STREAM_ARRIVALS, STREAM_DRAFTS, STREAM_END } stream;

static gsl_rng *open_stream(const lf_load *load, stream property)
{
    gsl_rng *random = gsl_rng_alloc(gsl_rng_mt19937);
    gsl_rng_set(random, (unsigned long)load->seed * STREAM_END + property);
    return random;
}

static int draw_length(gsl_rng *random, int mean, double range_ratio)
{
    int least = MAX((int)floor(mean * (1 - range_ratio)), 1);
    int choices = (int)ceil(mean * (1 + range_ratio)) - least + 1;
    return least + (int)gsl_rng_uniform_int(random, (unsigned long)choices);
}

static void draw_lengths(const lf_load *load, lf_request *requests)
{
    g_autoptr(gsl_rng) random = open_stream(load, STREAM_LENGTHS);
    for (int i = 0; i < load->num_prompts; i++) {
        requests[i].input_tokens = draw_length(random, load->input_length, load->range_ratio);
        requests[i].output_tokens = draw_length(random, load->output_length, load->range_ratio);
    }
}

static void draw_arrivals(const lf_load *load, lf_request *requests)
{
    g_autoptr(gsl_rng) random = open_stream(load, STREAM_ARRIVALS);
    double clock = 0;
    for (int i = 0; i < load->num_prompts; i++) {
        clock += isinf(load->burstiness) ? 1 : gsl_ran_gamma(random, load->burstiness, 1);
        requests[i].arrival_s = clock;
    }
}

static void replay_requests(const lf_load *load, lf_request *requests)
{
    for (int i = 0; i < load->num_prompts; i++) {
        requests[i] = *recorded(load->trace, (guint)i);
        requests[i].repetition = i / (int)load->trace->requests->len;
        requests[i].arrival_s += requests[i].repetition * span_s(load->trace);
    }
}

double lf_mean_yield(const double *acceptance, int drafts)
{
    double tokens = 1;
    for (int i = 0; i < drafts; i++) {
        tokens += acceptance[i];
    }
    return tokens;
}

double lf_yield_deviation(const double *acceptance, int drafts, int output_tokens)
{
    double mean = lf_mean_yield(acceptance, drafts);
    double mean_square = 1;
    for (int i = 0; i < drafts; i++) {
        mean_square += (2 * i + 3) * acceptance[i];
    }
    return sqrt(fmax(mean_square - mean * mean, 0) / (output_tokens / mean));
}

/* The mean yield of a request's decode steps is drawn once, with the spread that independent steps
 * would give it. Requests of equal length then end at different times, as they do in a server. */
static void draw_yields(const lf_load *load, const double *acceptance, int drafts,
                        lf_request *requests)
{
    double mean = lf_mean_yield(acceptance, drafts);
    g_autoptr(gsl_rng) random = open_stream(load, STREAM_DRAFTS);
    for (int i = 0; i < load->num_prompts; i++) {
        double deviation = lf_yield_deviation(acceptance, drafts, requests[i].output_tokens);
        double yield = mean + (drafts ? gsl_ran_gaussian(random, deviation) : 0);
        requests[i].tokens_per_step = CLAMP(yield, 1, drafts + 1);
    }
}

GArray *lf_make_requests(const lf_load *load, double prefix_hit_rate, const double *acceptance,
                         int drafts)
{
    GArray *array = g_array_new(FALSE, TRUE, sizeof(lf_request));
    g_array_set_size(array, (guint)load->num_prompts);
    lf_request *requests = &g_array_index(array, lf_request, 0);
    (load->trace ? replay_requests : draw_lengths)(load, requests);
    if (!has_recorded_arrivals(load)) {
        draw_arrivals(load, requests);
    }
    draw_yields(load, acceptance, drafts, requests);

    /* As in `vllm bench serve`, the last request arrives at exactly requests / rate. */
    double span = requests[load->num_prompts - 1].arrival_s;
    double scale = span > 0 ? load->num_prompts / load->request_rate / span : 0;
    for (int i = 0; i < load->num_prompts; i++) {
        requests[i].arrival_s *= scale;
        requests[i].cached_tokens = (int)(requests[i].input_tokens * prefix_hit_rate);
    }
    return array;
}
