#include "fit/kernels/kernels.h"

#include "core/stats.h"
#include "fit/kernels/held_out.h"
#include "fit/kernels/review.h"
#include "profiles/calibration.h"
#include "profiles/parameters.h"
#include "sim/kernels/exchange.h"
#include "sim/kernels/predict.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

/* Less may be served from the L2 cache, which is 192 MiB on an Atlas A3 die. */
static const double LEAST_UNCACHED_BYTES = 512.0 * 1024 * 1024;

bool lf_borrow_kernel_formula(lf_profile *profile, const lf_profile *donor, GError **error)
{
    if (!donor->kernels) {
        return lf_refuse(error,
                         "%s has no fitted kernel formula; the built-in profiles whose names end "
                         "in _MEASURED have one",
                         donor->name);
    }
    if (!lf_profile_has_compute(profile)) {
        return lf_refuse(error, "a profile of links alone has no kernels: fit with --device");
    }
    for (lf_term term = 0; term < LF_TERM_COUNT; term++) {
        lf_parameter given = lf_parameter_of(donor, lf_term_field(term));
        lf_parameter *own = lf_parameter_in(profile, lf_term_field(term));
        if (given.source != LF_SOURCE_NOMINAL) {
            own->estimate = given.estimate;
            own->source =
                given.source == LF_SOURCE_MEASURED ? LF_SOURCE_EXTRAPOLATED : given.source;
        }
    }
    const lf_kernel_fit *given = donor->kernels;
    profile->kernels = lf_kernel_fit_new();
    profile->kernels->formula_from =
        g_strdup(given->points->len == 0 && given->formula_from ? given->formula_from
                 : donor->measured_on                           ? donor->measured_on
                                                                : donor->name);
    profile->stand_in = profile->stand_in || donor->stand_in;
    for (int op = 0; op < LF_OP_COUNT; op++) {
        /* The held-out errors were those of the donor's correction. */
        profile->kernels->errors[op].formula_p95 = given->errors[op].formula_p95;
    }
    return true;
}

/* A probe does not say whether its data was in the cache. */
static bool may_time_the_cache(const lf_timed_case *timed, const lf_kernel_rates *rates)
{
    lf_work_time time = lf_probe_time(timed, rates);
    return timed->work.parts->bytes < LEAST_UNCACHED_BYTES &&
           time.memory_s > MAX(time.arithmetic_s, time.fixed_s);
}

/* Fused kernels are left out, because their times hold waiting for other ranks. */
static bool shows_formula(const lf_timed_case *timed, const lf_kernel_rates *rates)
{
    const lf_sample *row = timed->first_row;
    return lf_op_is_compute(row->op) && row->op != LF_OP_FUSED_EXPERTS &&
           !may_time_the_cache(timed, rates) &&
           (row->mode != LF_MODE_EAGER || timed->point.seconds >= LF_LEAST_EAGER_DEVICE_S);
}

static void leave_out_missing_types(GPtrArray *cases, const lf_profile *profile)
{
    lf_kernel_rates rates = lf_kernel_rates_of(profile, LF_LEAN_NONE);
    for (guint i = cases->len; i-- > 0;) {
        const lf_timed_case *timed = cases->pdata[i];
        if (!isfinite(lf_case_formula_seconds(timed, &rates))) {
            lf_note(profile->calibration->warnings,
                    "the rows of %s %s were left out, since %s has no rate for that type",
                    lf_op_names[timed->first_row->op], timed->first_row->variant, profile->name);
            g_ptr_array_remove_index(cases, i);
        }
    }
}

static void set_term(lf_profile *profile, lf_term term, lf_estimate estimate)
{
    const lf_parameter_field *field = lf_term_field(term);
    lf_parameter *parameter = lf_parameter_in(profile, field);
    parameter->estimate = (lf_estimate){CLAMP(estimate.value, field->least, field->most),
                                        estimate.low, estimate.high};
    parameter->source = LF_SOURCE_MEASURED;
}

static void fit_formula(const lf_timed_cases *all, lf_profile *profile)
{
    lf_kernel_rates rates = lf_kernel_rates_of(profile, LF_LEAN_NONE);
    g_autoptr(GPtrArray) cases = g_ptr_array_new();
    for (guint i = 0; i < all->cases->len; i++) {
        if (shows_formula(all->cases->pdata[i], &rates)) {
            g_ptr_array_add(cases, all->cases->pdata[i]);
        }
    }
    lf_term_fit fit = lf_fit_terms(cases, profile);
    for (lf_term term = 0; term < LF_TERM_COUNT; term++) {
        double value = fit.rates.of[term];
        double width = exp(hypot(fit.uncertainty[term], fmax(all->launch_uncertainty, 0)));
        if (fit.fitted[term]) {
            set_term(profile, term, (lf_estimate){value, value / width, value * width});
        }
    }
    lf_hold_out_kernels(cases, &fit, profile->kernels->errors);
}

/* What a timing of dispatch or combine takes beyond its all-to-all. NaN where the wire takes most
 * of it, as its error would then swamp the cost. */
static double beyond_wire(const lf_timed_case *timed, const lf_profile *profile)
{
    const lf_sample *row = timed->first_row;
    lf_transfer transfer = {.op = row->op,
                            .group = row->group,
                            .mode = LF_MODE_GRAPH,
                            .bytes = lf_expert_exchange_bytes(&timed->point.kernel.shape)};
    lf_prediction wire;
    if (row->mode == LF_MODE_EAGER ||
        !lf_group_shape(row->group, &profile->grid, &transfer.shape, NULL) ||
        !lf_predict_expert_wire(profile, transfer, timed->point.kernel.precision, &wire, NULL)) {
        return NAN;
    }
    double cost_s = timed->point.seconds - wire.time_s.value;
    return cost_s > wire.time_s.value / 2 ? cost_s : NAN;
}

/* The median, within the range that the cases show: it differs more between groups than between
 * repeats. */
static void fit_exchange_cost(const GPtrArray *cases, lf_op op, lf_term term, lf_profile *profile)
{
    g_autofree double *costs_s = g_new(double, cases->len);
    size_t count = 0;
    for (guint i = 0; i < cases->len; i++) {
        const lf_timed_case *timed = cases->pdata[i];
        costs_s[count] = timed->first_row->op == op ? beyond_wire(timed, profile) : NAN;
        count += isnan(costs_s[count]) ? 0 : 1;
    }
    if (count > 0) {
        lf_estimate cost_s = {lf_median(costs_s, count), NAN, NAN};
        if (count > 1) {
            gsl_stats_minmax(&cost_s.low, &cost_s.high, costs_s, 1, count);
        }
        set_term(profile, term, cost_s);
    }
}

static bool add_points(const GPtrArray *cases, lf_profile *profile, GError **error)
{
    g_auto(lf_kernel_model) model = lf_kernel_model_of(profile);
    for (guint i = 0; i < cases->len; i++) {
        const lf_timed_case *timed = cases->pdata[i];
        const lf_sample *row = timed->first_row;
        if (!timed->has_shape || !lf_op_is_compute(row->op)) {
            continue;
        }
        g_autoptr(GError) cause = NULL;
        lf_kernel_prediction prediction;
        lf_kernel_point point = timed->point;
        const lf_group *group = row->group->size > 1 ? row->group : NULL;
        if (!lf_predict_kernel(&model, &point.kernel, point.mode, group, &prediction, &cause)) {
            return lf_refuse_at(error, row->file ? row->file : "the run", row->line, "%s",
                                cause->message);
        }
        point.formula_s = prediction.formula_s;
        g_array_append_val(profile->kernels->points, point);
    }
    return true;
}

bool lf_fit_kernels(const lf_run *run, lf_profile *profile, GError **error)
{
    g_auto(lf_timed_cases) all = {0};
    if (!lf_gather_kernel_cases(run, &all, error)) {
        return false;
    }
    if (all.cases->len > 0 && lf_profile_has_compute(profile)) {
        profile->kernels = profile->kernels ? profile->kernels : lf_kernel_fit_new();
        leave_out_missing_types(all.cases, profile);
        fit_formula(&all, profile);
        fit_exchange_cost(all.cases, LF_OP_DISPATCH, LF_TERM_DISPATCH_COST, profile);
        fit_exchange_cost(all.cases, LF_OP_COMBINE, LF_TERM_COMBINE_COST, profile);
        if (!add_points(all.cases, profile, error)) {
            return false;
        }
    }
    lf_review_kernels(&all, profile);
    return true;
}
