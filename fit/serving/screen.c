/* By Little's law, the requests in any part of a server are their rate times their stay in it. */
#include "fit/serving/screen.h"

#include "sim/serving/simulator.h"

#include <math.h>

/* Means over requests of unequal lengths obey that law only roughly. */
#define LITTLE_TOLERANCE 1.25
/* A run of a few minutes ends with requests in flight, so it completes less than it offers. */
#define LEAST_SERVED_SHARE 0.7
/* The cost model's errors change the requests that decode at once by less than this factor. */
#define HELD_BACK_FACTOR 10
/* No engine's TPOT is so far from the device's; seconds taken for milliseconds are. */
#define WRONG_UNIT_FACTOR 100

static double decoding_requests(const lf_outcome *outcome)
{
    return outcome->output_tokens_ps * outcome->seconds[LF_TPOT];
}

/* A comparison with a figure that is not stated is false. */
static const char *reason_to_leave_out(const lf_case *result, const lf_outcome *predicted)
{
    const lf_load *load = &result->load;
    const lf_outcome *measured = &result->measured;
    double served_ps = measured->output_tokens_ps / load->output_length;
    double waiting_s = measured->seconds[LF_TTFT];
    double decoding_s = measured->seconds[LF_TPOT] * (load->output_length - 1);
    double clients = load->max_concurrency ? load->max_concurrency : load->num_prompts;
    if (served_ps * (fmax(waiting_s, 0) + fmax(decoding_s, 0)) > LITTLE_TOLERANCE * clients) {
        return "its throughput and times need more open requests than its clients had";
    }
    if (served_ps > LITTLE_TOLERANCE * load->request_rate) {
        return "it completed more requests a second than were sent";
    }
    if (fabs(log(measured->seconds[LF_TPOT] / predicted->seconds[LF_TPOT])) >
        log(WRONG_UNIT_FACTOR)) {
        return "its TPOT differs from the simulated over a hundredfold; check its unit";
    }
    /* Without a throughput, the simulated one stands in where the result shows a long wait. */
    double kept_up_ps = isnan(served_ps) && waiting_s > decoding_s
                            ? predicted->output_tokens_ps / load->output_length
                            : served_ps;
    if (!result->states_prompts && !load->max_concurrency && isfinite(load->request_rate) &&
        kept_up_ps < LEAST_SERVED_SHARE * load->request_rate) {
        return "its queue kept growing, so its times depend on num_prompts, which it does not "
               "state";
    }
    if (!result->states_limits && waiting_s > decoding_s &&
        HELD_BACK_FACTOR * decoding_requests(measured) < decoding_requests(predicted)) {
        return "its requests mostly waited while few decoded; give the server's --max-num-seqs";
    }
    return NULL;
}

static void lift_cache_limit(lf_timer *timer, lf_case *result, GPtrArray *warnings)
{
    lf_serving_setup limited = result->setup;
    limited.unlimited_cache = false;
    g_autoptr(lf_simulator) simulator = lf_simulator_new(timer, &limited, NULL);
    double longest = 1 + result->load.range_ratio;
    if (simulator &&
        !lf_simulator_check_request(simulator, (int)ceil(result->load.input_length * longest),
                                    (int)ceil(result->load.output_length * longest), NULL)) {
        result->setup.unlimited_cache = true;
        lf_note(warnings,
                "%s on %s does not fit in memory as simulated, so its KV cache is taken as "
                "unlimited; check its layout, its quantisation and --reserved-memory-gb",
                limited.settings.model.name, lf_layout_label(&limited.decode.layout).text);
    }
}

GArray *lf_screen_cases(const lf_profile *profile, GArray *cases, GPtrArray *warnings,
                        GError **error)
{
    g_autoptr(lf_timer) timer = lf_timer_new(profile, error);
    if (!timer) {
        return NULL;
    }
    for (guint i = 0; i < cases->len; i++) {
        lift_cache_limit(timer, lf_case_at(cases, i), warnings);
    }
    GArray *predicted = lf_predict_cases(profile, cases, error);
    for (guint i = 0; predicted && i < cases->len; i++) {
        lf_case *result = lf_case_at(cases, i);
        result->left_out = reason_to_leave_out(result, lf_outcome_at(predicted, i));
        if (lf_case_is_closed_loop(result) && !result->left_out &&
            !isnan(result->measured.seconds[LF_TTFT])) {
            lf_note(warnings, LF_CLOSED_LOOP_CAVEAT);
        }
    }
    return predicted;
}
