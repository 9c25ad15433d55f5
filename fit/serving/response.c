#include "fit/serving/response.h"

#include <math.h>

/* In prior deviations: long enough to rise above the jumps of a discrete schedule. */
#define SECANT_STEP 0.3

static void set_knob(const lf_serving_problem *problem, lf_profile *profile, lf_knob knob,
                     double at)
{
    if (!problem->is_held[knob]) {
        lf_parameter_in(profile, lf_knob_field(knob))->estimate.value =
            lf_knob_value(problem->start, knob, at);
    }
}

lf_profile *lf_profile_at(const lf_serving_problem *problem, const lf_position *position)
{
    lf_profile *profile = lf_profile_copy(problem->start);
    for (lf_knob knob = 0; knob < LF_KNOB_COUNT; knob++) {
        set_knob(problem, profile, knob, position->at[knob]);
    }
    return profile;
}

static bool measure_shares(lf_response *response, lf_knob knob, lf_side side, lf_profile *profile,
                           lf_case_runner *runner, GError **error)
{
    const lf_serving_problem *problem = response->problem;
    double from = response->origin.at[knob];
    double to = from + (int)side * (knob >= LF_FIRST_EFFICIENCY_KNOB ? -SECANT_STEP : SECANT_STEP);
    double slowdown = lf_knob_slowdown(problem->start, knob, from, to);
    if (problem->is_held[knob] || slowdown == 1) {
        return true;
    }
    set_knob(problem, profile, knob, to);
    g_autoptr(GArray) moved = knob < LF_FIRST_DEVICE_KNOB
                                  ? lf_run_cases(runner, error)
                                  : lf_predict_cases(profile, problem->cases, error);
    set_knob(problem, profile, knob, from);
    for (guint i = 0; moved && i < moved->len; i++) {
        for (int metric = 0; metric < LF_METRIC_COUNT; metric++) {
            double growth = lf_outcome_at(moved, i)->seconds[metric] /
                            lf_outcome_at(response->outcomes, i)->seconds[metric];
            response->shares[i][metric][knob] = fmax((growth - 1) / (slowdown - 1), 0);
        }
    }
    return moved != NULL;
}

lf_response *lf_response_new(const lf_serving_problem *problem, const lf_position *origin,
                             lf_side side, GError **error)
{
    g_autoptr(lf_profile) profile = lf_profile_at(problem, origin);
    g_autoptr(lf_case_runner) runner = lf_case_runner_new(profile, problem->cases, error);
    GArray *outcomes = runner ? lf_run_cases(runner, error) : NULL;
    if (!outcomes) {
        return NULL;
    }
    g_autoptr(lf_response) response = g_new(lf_response, 1);
    *response = (lf_response){problem, *origin, outcomes,
                              g_malloc0_n(outcomes->len, sizeof *response->shares)};
    for (lf_knob knob = 0; knob < LF_KNOB_COUNT; knob++) {
        if (!measure_shares(response, knob, side, profile, runner, error)) {
            return NULL;
        }
    }
    return g_steal_pointer(&response);
}

void lf_response_free(lf_response *response)
{
    g_array_unref(response->outcomes);
    g_free(response->shares);
    g_free(response);
}

/* A time is a sum of parts, each of which scales with its knob. Behind a queue the shares add up to
 * more than the whole, and the time then grows as that power of the sum. */
double lf_response_log_time(const lf_response *response, guint index, int metric,
                            const lf_position *position)
{
    double all_shares = 0;
    double growth = 0;
    for (lf_knob knob = 0; knob < LF_KNOB_COUNT; knob++) {
        double share = response->shares[index][metric][knob];
        all_shares += share;
        growth += share * (lf_knob_slowdown(response->problem->start, knob,
                                            response->origin.at[knob], position->at[knob]) -
                           1);
    }
    double power = fmax(all_shares, 1);
    return log(lf_outcome_at(response->outcomes, index)->seconds[metric]) +
           power * log1p(growth / power);
}
