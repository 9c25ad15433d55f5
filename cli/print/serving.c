#include "cli/print/serving.h"

#include "cli/print/columns.h"
#include "cli/print/common.h"

#include <math.h>
#include <stdio.h>

static void print_verdict(const lf_forecast *forecast)
{
    const lf_serving_result *result = forecast->result;
    double rate = forecast->load->request_rate;
    double tokens_ps = result->output_tokens / result->duration_s;
    printf("Simulated: %.4g requests and %.*f output tokens a second, over %s.\n",
           result->requests->len / result->duration_s, tokens_ps < 10 ? 3 : 0, tokens_ps,
           lf_format_seconds(result->duration_s).text);
    if (lf_forecast_is_overloaded(forecast)) {
        printf("Overloaded: %.4g requests a second is more than the deployment can serve, which is "
               "about %.3g.\nThe queue keeps growing, so a longer run would have longer waits.\n",
               rate, forecast->capacity_ps);
    } else if (!isnan(forecast->capacity_ps)) {
        printf(
            "The load is %.0f%% of what the deployment can serve, about %.3g requests a second.\n",
            100 * rate / forecast->capacity_ps, forecast->capacity_ps);
    }
}

static void print_latencies(const lf_serving_result *result, const GArray *percents)
{
    static const char *const labels[] = {
        [LF_TTFT] = "time to first token",
        [LF_TPOT] = "time per output token",
        [LF_ITL] = "inter-token latency",
        [LF_E2EL] = "end-to-end latency",
    };
    g_autofree char *alignment = g_strnfill(percents->len + 2, 'r');
    alignment[0] = 'l';
    g_autoptr(lf_columns) columns = lf_columns_new(alignment);
    g_autoptr(GString) row = g_string_new("\tmean");
    for (guint i = 0; i < percents->len; i++) {
        g_string_append_printf(row, "\t%s",
                               lf_percentile_name(g_array_index(percents, double, i)).text);
    }
    lf_columns_add(columns, "%s", row->str);
    for (lf_latency latency = 0; latency < LF_LATENCY_COUNT; latency++) {
        double mean_s = lf_latency_mean(result, latency);
        g_autoptr(GArray) seconds = lf_latency_percentiles(result, latency, percents);
        g_string_printf(row, "%s (%s)\t%s", labels[latency], lf_latency_names[latency],
                        lf_format_seconds(mean_s).text);
        for (guint i = 0; i < seconds->len; i++) {
            g_string_append_printf(row, "\t%s",
                                   lf_format_seconds(g_array_index(seconds, double, i)).text);
        }
        if (!isnan(mean_s)) {
            lf_columns_add(columns, "%s", row->str);
        }
    }
    lf_columns_print(columns);
}

static void print_engine_costs(const lf_profile *profile)
{
    printf("Engine costs: %s; %s a step, %s a request in it, %s in the front end, a prefill floor "
           "of %s, expert imbalance %s\n",
           lf_source_names[lf_engine_cost_source(profile)],
           lf_format_seconds(profile->step_overhead_s.estimate.value +
                             profile->scheduler_overhead_s.estimate.value)
               .text,
           lf_format_seconds(profile->request_overhead_s.estimate.value).text,
           lf_format_seconds(profile->request_latency_s.estimate.value).text,
           lf_format_seconds(profile->prefill_floor_s.estimate.value).text,
           lf_format_ratio(profile->expert_imbalance.estimate.value).text);
}

static void print_conditions(const lf_forecast *forecast)
{
    const lf_serving_setup *setup = forecast->setup;
    const lf_engine_log *log = &forecast->result->log;
    g_autofree char *settings = lf_workload_describe_settings(&setup->settings);
    g_autofree char *deployment = lf_setup_describe(setup);
    g_autofree char *load = lf_load_describe(forecast->load);
    printf("Model: %s, %s\n", setup->settings.model.name, settings);
    printf("Devices: %d, as %s; each rank runs up to %d requests and %d tokens a step\n",
           lf_setup_devices(setup), deployment, setup->max_num_seqs, setup->max_batched_tokens);
    if (setup->settings.execution.mtp_tokens > 0) {
        printf("Drafts: a decode step is taken to yield %.3g tokens\n", lf_setup_yield(setup));
    }
    printf("Load: %s, seed %u\n", load, forecast->load->seed);
    printf("KV cache: %.0f tokens a rank, %s used at the peak", forecast->cache_tokens,
           lf_format_percent(log->peak_cache_use).text);
    if (log->prefix_hit_tokens > 0) {
        printf("; it held %s of the prompts' tokens",
               lf_format_percent(log->prefix_hit_tokens / forecast->result->input_tokens).text);
    }
    printf("\n");
    lf_print_origin("Profile", forecast->profile);
    print_engine_costs(forecast->profile);
}

void lf_print_forecast(const lf_forecast *forecast, const GArray *percents)
{
    print_verdict(forecast);
    printf("\n");
    print_latencies(forecast->result, percents);
    printf("\n");
    print_conditions(forecast);
}
