#include "fit/serving/adjust.h"

#include "fit/serving/solve.h"

#include <gsl/gsl_cdf.h>
#include <math.h>
#include <string.h>

const lf_knob_field lf_knob_fields[LF_KNOB_COUNT] = {
    {"compute_efficiency", "compute efficiency", offsetof(lf_profile, compute_efficiency),
     "the TTFT of long prompts, one request at a time"},
    {"memory_efficiency", "memory efficiency", offsetof(lf_profile, memory_efficiency),
     "the TPOT of small batches, with short and long contexts"},
    {"step_overhead_s", "step overhead", offsetof(lf_profile, step_overhead_s),
     "the TPOT of steps that differ widely in length, such as a small and a large model's"},
};

/* Whether the cases can determine a knob depends on what they are, not on how they came out: it is
 * judged at the scatter of a well-run benchmark. A knob counts as determined where two standard
 * deviations are within 20%, for the overhead of the shortest time; a wider interval says no more
 * than the datasheet does. */
#define USUAL_NOISE 0.03
#define WIDEST_DEVIATION 0.1
/* Where an efficiency and the overhead can stand in for each other, the efficiency is fitted: it
 * carries over to other models. */
#define OVERHEAD_HANDICAP 3
/* How far off a knob may be that keeps its value. The intervals of the others allow for it. */
#define HELD_DOUBT 0.25
#define NO_DOUBT 1e-6
/* No benchmark repeats better than this, whatever a few cases happen to show. */
#define LEAST_NOISE 0.005
/* Above this scatter the cost model, not the measurement, is what the cases disagree with. */
#define MISFIT_NOISE 0.1

static guint free_knobs(const lf_knobs *knobs)
{
    guint count = 0;
    for (lf_knob knob = 0; knob < LF_KNOB_COUNT; knob++) {
        count += knobs->is_free[knob];
    }
    return count;
}

/* LF_KNOB_COUNT where every free knob is determined, unless `must_choose`. */
static lf_knob least_determined(const lf_knobs *knobs, const double *deviations, bool must_choose)
{
    lf_knob worst = LF_KNOB_COUNT;
    double worst_doubt = 0;
    for (lf_knob knob = 0; knob < LF_KNOB_COUNT; knob++) {
        double doubt = deviations[knob] * (knob == LF_KNOB_OVERHEAD ? OVERHEAD_HANDICAP : 1);
        if (knobs->is_free[knob] && (must_choose || deviations[knob] > WIDEST_DEVIATION) &&
            (worst == LF_KNOB_COUNT || doubt > worst_doubt)) {
            worst = knob;
            worst_doubt = doubt;
        }
    }
    return worst;
}

/* Holds the least determined knob until the rest are determined and a case is to spare. */
static bool hold_undetermined(const lf_serving_problem *problem, lf_knobs *knobs)
{
    guint before = free_knobs(knobs);
    while (free_knobs(knobs) > 0) {
        double deviations[LF_KNOB_COUNT];
        lf_knob_deviations(problem, knobs, USUAL_NOISE, NO_DOUBT, deviations);
        lf_knob worst =
            least_determined(knobs, deviations, free_knobs(knobs) >= problem->cases->len);
        if (worst == LF_KNOB_COUNT) {
            break;
        }
        knobs->is_free[worst] = false;
    }
    return free_knobs(knobs) < before;
}

/* A knob must be determined both where the fit starts and where it ends. Else the fit could lower
 * an efficiency that matters to no case until it did, and then call it determined. */
static bool fit_knobs(const lf_serving_problem *problem, lf_knobs *knobs, GError **error)
{
    bool fits = problem->cases->len > 1;
    lf_knobs start = {.is_free = {fits, fits, fits}};
    start.at[LF_KNOB_OVERHEAD] =
        problem->start->step_overhead_s.estimate.value / problem->overhead_unit_s;
    hold_undetermined(problem, &start);
    for (;;) {
        *knobs = start;
        if (!lf_solve_knobs(problem, knobs, error)) {
            return false;
        }
        if (!hold_undetermined(problem, knobs)) {
            return true;
        }
        memcpy(start.is_free, knobs->is_free, sizeof start.is_free);
    }
}

static double scatter(const lf_serving_problem *problem, const lf_knobs *knobs)
{
    guint count = problem->cases->len;
    g_autofree double *residuals = g_new(double, count);
    lf_serving_residuals(problem, knobs, residuals);
    double squares = 0;
    for (guint i = 0; i < count; i++) {
        squares += residuals[i] * residuals[i];
    }
    return fmax(sqrt(squares / (count - free_knobs(knobs))), LEAST_NOISE);
}

/* The deviations are those of a straight line through the fit, which falls short where a held knob
 * is far off. So the free knobs are also fitted with each held one at either end of its doubt. */
static bool allow_for_held_knobs(const lf_serving_problem *problem, const lf_knobs *knobs,
                                 lf_profile *profile, GError **error)
{
    for (lf_knob held = 0; held < LF_KNOB_COUNT; held++) {
        for (int side = -1; side <= 1 && !knobs->is_free[held]; side += 2) {
            lf_knobs moved = *knobs;
            moved.at[held] += side * 2 * HELD_DOUBT;
            moved.at[LF_KNOB_OVERHEAD] = fmax(moved.at[LF_KNOB_OVERHEAD], 0);
            if (!lf_solve_knobs(problem, &moved, error)) {
                return false;
            }
            for (lf_knob knob = 0; knob < LF_KNOB_COUNT; knob++) {
                lf_estimate *estimate = &lf_knob_in(profile, knob)->estimate;
                double value = lf_knob_value(problem, knob, moved.at[knob]);
                if (knobs->is_free[knob]) {
                    estimate->low = fmin(estimate->low, value);
                    estimate->high = fmax(estimate->high, value);
                }
            }
        }
    }
    return true;
}

static void warn_of_parameter(const lf_parameter *parameter, lf_knob knob, GPtrArray *warnings)
{
    const lf_knob_field *field = &lf_knob_fields[knob];
    if (knob != LF_KNOB_OVERHEAD && parameter->estimate.value > 1) {
        lf_note(warnings,
                "a %s above 1 is no property of the device: the server skips or overlaps work "
                "that is simulated, or a layout is wrong",
                field->label);
    }
    if (knob == LF_KNOB_OVERHEAD &&
        parameter->estimate.high > (1 + 2 * WIDEST_DEVIATION) * parameter->estimate.value) {
        lf_note(warnings, "these results only bound the %s, between %s and %s; to narrow it add %s",
                field->label, lf_format_seconds(parameter->estimate.low).text,
                lf_format_seconds(parameter->estimate.high).text, field->cure);
    }
}

static bool store_parameters(const lf_serving_problem *problem, const lf_knobs *knobs,
                             lf_adjustment *adjustment, GPtrArray *warnings, GError **error)
{
    double noise = scatter(problem, knobs);
    double deviations[LF_KNOB_COUNT];
    double widening = gsl_cdf_tdist_Pinv(0.975, problem->cases->len - free_knobs(knobs));
    lf_knob_deviations(problem, knobs, noise * widening, 2 * HELD_DOUBT, deviations);
    for (lf_knob knob = 0; knob < LF_KNOB_COUNT; knob++) {
        adjustment->determined[knob] = knobs->is_free[knob];
        if (!knobs->is_free[knob]) {
            continue;
        }
        lf_parameter *parameter = lf_knob_in(adjustment->profile, knob);
        parameter->source = LF_SOURCE_MEASURED;
        parameter->estimate.value = lf_knob_value(problem, knob, knobs->at[knob]);
        parameter->estimate.low =
            fmax(lf_knob_value(problem, knob, knobs->at[knob] - deviations[knob]), 0);
        parameter->estimate.high = lf_knob_value(problem, knob, knobs->at[knob] + deviations[knob]);
    }
    if (!allow_for_held_knobs(problem, knobs, adjustment->profile, error)) {
        return false;
    }
    for (lf_knob knob = 0; knob < LF_KNOB_COUNT; knob++) {
        if (knobs->is_free[knob]) {
            warn_of_parameter(lf_knob_in(adjustment->profile, knob), knob, warnings);
        }
    }
    if (noise > MISFIT_NOISE) {
        lf_note(warnings,
                "the results scatter by %s around the fit, so these figures absorb faults of the "
                "cost model; go by the leave-one-out error",
                lf_format_percent(noise).text);
    }
    return true;
}

static void record_origin(lf_profile *profile)
{
    static const char origin[] = "serving results";
    if (!profile->measured_on || !strstr(profile->measured_on, origin)) {
        g_autofree char *earlier = profile->measured_on;
        profile->measured_on = earlier ? g_strjoin("; ", earlier, origin, NULL) : g_strdup(origin);
    }
}

/* The whole procedure runs again without each case, the choice of knobs included. */
static bool leave_one_out(const lf_serving_problem *problem, const GArray *cases,
                          GArray *left_out_s, GError **error)
{
    for (guint i = 0; i < cases->len; i++) {
        const lf_case *measured = lf_case_at(cases, i);
        if (measured->queued) {
            continue;
        }
        g_autoptr(GPtrArray) chosen = g_ptr_array_copy(problem->cases, NULL, NULL);
        g_ptr_array_remove(chosen, (gpointer)measured);
        lf_serving_problem part = *problem;
        part.cases = chosen;
        lf_knobs knobs;
        if (!fit_knobs(&part, &knobs, error)) {
            return false;
        }
        g_ptr_array_set_size(chosen, 0);
        g_ptr_array_add(chosen, (gpointer)measured);
        double residual = 0;
        lf_serving_residuals(&part, &knobs, &residual);
        g_array_index(left_out_s, double, i) = measured->measured_s * exp(residual);
    }
    return true;
}

lf_adjustment *lf_adjust_profile(const lf_profile *profile, const GArray *cases,
                                 GPtrArray *warnings, GError **error)
{
    g_autoptr(lf_profile) trial = lf_profile_copy(profile);
    g_autoptr(GPtrArray) usable = g_ptr_array_new();
    lf_serving_problem problem = {
        .profile = trial, .start = profile, .cases = usable, .overhead_unit_s = LF_MAX_SECONDS};
    for (guint i = 0; i < cases->len; i++) {
        const lf_case *measured = lf_case_at(cases, i);
        if (!measured->queued) {
            g_ptr_array_add(usable, (gpointer)measured);
            problem.overhead_unit_s = fmin(problem.overhead_unit_s, measured->measured_s);
        }
    }
    lf_knobs knobs;
    if (!fit_knobs(&problem, &knobs, error)) {
        return NULL;
    }
    if (free_knobs(&knobs) == 0) {
        lf_fail(error, LF_INCONCLUSIVE,
                "these results determine none of compute efficiency, memory efficiency and step "
                "overhead; a fit needs two times or more: add %s, and %s",
                lf_knob_fields[LF_KNOB_COMPUTE].cure, lf_knob_fields[LF_KNOB_MEMORY].cure);
        return NULL;
    }
    g_autoptr(lf_adjustment) adjustment = g_new0(lf_adjustment, 1);
    adjustment->profile = lf_profile_copy(profile);
    if (!store_parameters(&problem, &knobs, adjustment, warnings, error)) {
        return NULL;
    }
    record_origin(adjustment->profile);
    adjustment->fitted_s = lf_predict_cases(adjustment->profile, cases, NULL, error);
    if (!adjustment->fitted_s) {
        return NULL;
    }
    adjustment->left_out_s = g_array_copy(adjustment->fitted_s);
    return leave_one_out(&problem, cases, adjustment->left_out_s, error)
               ? g_steal_pointer(&adjustment)
               : NULL;
}

void lf_adjustment_free(lf_adjustment *adjustment)
{
    lf_profile_free(adjustment->profile);
    g_clear_pointer(&adjustment->fitted_s, g_array_unref);
    g_clear_pointer(&adjustment->left_out_s, g_array_unref);
    g_free(adjustment);
}
