#include "sim/serving/forecast.h"

#include "sim/step/caveats.h"

#include <math.h>

lf_source lf_engine_cost_source(const lf_profile *profile)
{
    const lf_parameter *costs[] = {&profile->step_overhead_s,    &profile->scheduler_overhead_s,
                                   &profile->request_overhead_s, &profile->request_latency_s,
                                   &profile->prefill_floor_s,    &profile->expert_imbalance};
    lf_source source = LF_SOURCE_NOMINAL;
    for (size_t i = 0; i < G_N_ELEMENTS(costs); i++) {
        source = MAX(source, costs[i]->source);
    }
    return source;
}

static void note_load(const lf_forecast *forecast, GPtrArray *warnings)
{
    const GArray *requests = forecast->result->requests;
    int longest = 0;
    double held_back_s = 0;
    for (guint i = 0; i < requests->len; i++) {
        const lf_request *request = &g_array_index(requests, lf_request, i);
        longest = MAX(longest, request->input_tokens + request->output_tokens);
        held_back_s += request->sent_s - request->arrival_s;
    }
    lf_workload step = forecast->setup->settings;
    step.layout = forecast->setup->decode.layout;
    step.batch = lf_prefill_batch(1, 1, longest - 1);
    lf_note_limits(forecast->profile, &step, warnings);
    if (lf_load_is_closed_loop(forecast->load)) {
        lf_note(warnings, LF_CLOSED_LOOP_CAVEAT);
    }
    if (isfinite(forecast->load->request_rate) && held_back_s > 0) {
        lf_note(warnings,
                "--max-concurrency held requests back for %s on average, which neither TTFT nor "
                "the end-to-end latency includes",
                lf_format_seconds(held_back_s / requests->len).text);
    }
}

static void note_engine(const lf_forecast *forecast, GPtrArray *warnings)
{
    if (lf_engine_cost_source(forecast->profile) == LF_SOURCE_NOMINAL) {
        lf_note(warnings,
                "%s has no fitted engine costs, and a real server is slower than its device "
                "time; use a built-in measured profile, or fit three benchmark results with "
                "`linkfit validate --fit`",
                forecast->profile->name);
    }
    if (forecast->result->log.preemptions > 0) {
        lf_note(warnings,
                "the KV cache ran out, and requests were preempted %" G_GINT64_FORMAT
                " times; a lower --max-num-seqs avoids that",
                forecast->result->log.preemptions);
    }
}

lf_forecast *lf_forecast_new(const lf_profile *profile, const lf_serving_setup *setup,
                             const lf_load *load, GPtrArray *warnings, GError **error)
{
    g_autoptr(lf_timer) timer = lf_timer_new(profile, error);
    g_autoptr(lf_simulator) simulator = timer ? lf_simulator_new(timer, setup, error) : NULL;
    /* Separate pools exchange caches, so the grid must say what lies between them. */
    if (!simulator || (setup->prefill.replicas &&
                       !lf_profile_check_job(profile, lf_setup_devices(setup), error))) {
        return NULL;
    }
    g_autoptr(lf_forecast) forecast = g_new(lf_forecast, 1);
    *forecast = (lf_forecast){.profile = profile,
                              .setup = setup,
                              .load = load,
                              .result = lf_simulate_serving(simulator, load, error),
                              .cache_tokens = lf_simulator_cache_tokens(simulator),
                              .capacity_ps = NAN};
    if (!forecast->result ||
        (isfinite(load->request_rate) &&
         !lf_serving_capacity(simulator, load, &forecast->capacity_ps, error))) {
        return NULL;
    }
    note_engine(forecast, warnings);
    note_load(forecast, warnings);
    return g_steal_pointer(&forecast);
}

void lf_forecast_free(lf_forecast *forecast)
{
    g_clear_pointer(&forecast->result, lf_serving_result_free);
    g_free(forecast);
}
