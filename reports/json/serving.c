#include "reports/json/serving.h"

#include "reports/json/origin.h"

static void add_time(json_t *json, const char *statistic, lf_latency latency, double seconds)
{
    g_autofree char *name = g_ascii_strdown(lf_latency_names[latency], -1);
    g_autofree char *key = g_strdup_printf("%s_%s_ms", statistic, name);
    json_object_set_new(json, key, lf_json_number(seconds / LF_MILLISECOND_S));
}

static void add_latency(json_t *json, const lf_serving_result *result, lf_latency latency,
                        const GArray *percents)
{
    g_autoptr(GArray) seconds = lf_latency_percentiles(result, latency, percents);
    add_time(json, "mean", latency, lf_latency_mean(result, latency));
    for (guint i = 0; i < percents->len; i++) {
        add_time(json, lf_percentile_name(g_array_index(percents, double, i)).text, latency,
                 g_array_index(seconds, double, i));
    }
}

static void add_totals(json_t *json, const lf_forecast *forecast)
{
    const lf_serving_result *result = forecast->result;
    const struct {
        const char *key;
        double value;
    } figures[] = {
        {"request_rate", forecast->load->request_rate},
        {"duration", result->duration_s},
        {"request_throughput", result->requests->len / result->duration_s},
        {"output_throughput", result->output_tokens / result->duration_s},
        {"total_token_throughput",
         (result->input_tokens + result->output_tokens) / result->duration_s},
        {"capacity_requests_ps", forecast->capacity_ps},
        {"kv_cache_tokens", forecast->cache_tokens},
        {"peak_kv_cache_use", result->log.peak_cache_use},
        {"prefix_hit_rate", result->log.prefix_hit_tokens / result->input_tokens},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++) {
        json_object_set_new(json, figures[i].key, lf_json_number(figures[i].value));
    }
}

json_t *lf_forecast_to_json(const lf_forecast *forecast, const GArray *percents,
                            const GPtrArray *files, const GPtrArray *warnings)
{
    const lf_serving_result *result = forecast->result;
    g_autofree char *deployment = lf_setup_describe(forecast->setup);
    g_autofree char *load = lf_load_describe(forecast->load);
    json_t *json = json_pack(
        "{sb so ss si ss sI si sI sI sb sI}", "simulated", true, "model",
        lf_json_text(forecast->setup->settings.model.name), "deployment", deployment, "devices",
        lf_setup_devices(forecast->setup), "load", load, "seed", (json_int_t)forecast->load->seed,
        "completed", result->requests->len, "total_input_tokens", (json_int_t)result->input_tokens,
        "total_output_tokens", (json_int_t)result->output_tokens, "overloaded",
        lf_forecast_is_overloaded(forecast), "preemptions", (json_int_t)result->log.preemptions);
    add_totals(json, forecast);
    for (lf_latency latency = 0; latency < LF_LATENCY_COUNT; latency++) {
        add_latency(json, result, latency, percents);
    }
    lf_add_origin(json, forecast->profile);
    json_object_set_new(json, "engine_costs",
                        json_string(lf_source_names[lf_engine_cost_source(forecast->profile)]));
    json_object_set_new(json, "files", lf_json_texts(files));
    json_object_set_new(json, "warnings", lf_json_texts(warnings));
    return json;
}
