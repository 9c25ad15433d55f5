#include "fit/kernels/review.h"

#include "profiles/calibration.h"
#include "profiles/parameters.h"
#include "sim/kernels/correction.h"

#include <math.h>

/* A datasheet's peak is rounded, and a device may boost a little past it. */
static const double HIGHEST_PLAIN_EFFICIENCY = 1.02;
/* No public Atlas A3 timing is this many times the formula's, or the formula this many times it. */
static const double WIDEST_PLAIN_RATIO = 10;
/* Probes further apart than this are badly described by one efficiency. */
static const double WIDEST_PROBE_RATIO = 1.15;

static void warn_above_peak(const lf_profile *profile, lf_term term)
{
    const lf_parameter_field *field = lf_term_field(term);
    lf_parameter efficiency = lf_parameter_of(profile, field);
    if (efficiency.source == LF_SOURCE_MEASURED &&
        efficiency.estimate.value > HIGHEST_PLAIN_EFFICIENCY && !profile->stand_in) {
        lf_note(profile->calibration->warnings,
                "%s is %.2f, above the peak of %s: the device is probably a faster model, which "
                "needs its own --device",
                field->label, efficiency.estimate.value, profile->name);
    }
}

static void warn_of_far_shapes(const lf_profile *profile)
{
    const GArray *points = profile->kernels->points;
    const lf_kernel_point *first = NULL;
    int count = 0;
    for (guint i = 0; i < points->len; i++) {
        const lf_kernel_point *point = &g_array_index(points, lf_kernel_point, i);
        if (point->mode != LF_MODE_EAGER &&
            fabs(log(point->seconds / point->formula_s)) > log(WIDEST_PLAIN_RATIO) &&
            count++ == 0) {
            first = point;
        }
    }
    if (first) {
        g_autofree char *label = lf_kernel_case_label(&first->kernel);
        lf_note(profile->calibration->warnings,
                "%s took %s, where the formula gives %s; check its unit and shape (kernels that "
                "differ %g times or more: %d)",
                label, lf_format_seconds(first->seconds).text,
                lf_format_seconds(first->formula_s).text, WIDEST_PLAIN_RATIO, count);
    }
}

/* A probe has no shape, so no correction makes up for what the formula misses. */
static void warn_of_unlike_probes(const GPtrArray *cases, const lf_profile *profile)
{
    lf_kernel_rates rates = lf_kernel_rates_of(profile, LF_LEAN_NONE);
    typedef struct {
        double efficiency;
        const lf_sample *row;
    } probe;
    probe slow = {INFINITY, NULL};
    probe fast = {0, NULL};
    for (guint i = 0; i < cases->len; i++) {
        const lf_timed_case *timed = cases->pdata[i];
        lf_work_time time = lf_probe_time(timed, &rates);
        if (time.arithmetic_s > MAX(time.memory_s, time.fixed_s) &&
            timed->first_row->op == LF_OP_MATMUL) {
            probe one = {rates.of[LF_TERM_COMPUTE_EFFICIENCY] * time.seconds / timed->point.seconds,
                         timed->first_row};
            slow = one.efficiency < slow.efficiency ? one : slow;
            fast = one.efficiency > fast.efficiency ? one : fast;
        }
    }
    if (slow.row && fast.row && fast.efficiency > WIDEST_PROBE_RATIO * slow.efficiency) {
        lf_note(profile->calibration->warnings,
                "one compute efficiency stands for products that range from %.2f (%s, %.3g "
                "operations) to %.2f (%s, %.3g operations)",
                slow.efficiency, slow.row->variant, slow.row->flops, fast.efficiency,
                fast.row->variant, fast.row->flops);
    }
}

static void advise_on_nominal_terms(const lf_profile *profile)
{
    static const struct {
        lf_term term;
        const char *kernels;
    } needs[] = {
        {LF_TERM_COMPUTE_EFFICIENCY, "products with sides of 4096 or more"},
        {LF_TERM_MEMORY_EFFICIENCY, "kernels that read more than the L2 cache holds"},
        {LF_TERM_MATRIX_COST, "small products"},
        {LF_TERM_VECTOR_COST, "small vector kernels"},
        {LF_TERM_ATTENTION_COST, "attention in a decode step"},
        {LF_TERM_SOFTMAX, "attention in a prefill"},
    };
    g_autoptr(GString) missing = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(needs); i++) {
        if (lf_parameter_of(profile, lf_term_field(needs[i].term)).source == LF_SOURCE_NOMINAL) {
            g_string_append_printf(missing, "%s%s", missing->len ? "; " : "", needs[i].kernels);
        }
    }
    if (missing->len > 0) {
        lf_note(profile->calibration->advice,
                "Away from the measured shapes, these kernels rest on nominal figures: %s. Add a "
                "profiled prefill and decode step, or start from a measured profile with "
                "--kernels-from.",
                missing->str);
    }
}

static void advise_on_timings(const lf_timed_cases *all, GPtrArray *advice)
{
    bool any_graph = false;
    bool any_host_bound = false;
    for (guint i = 0; i < all->cases->len; i++) {
        const lf_kernel_point *point = &((const lf_timed_case *)all->cases->pdata[i])->point;
        any_graph = any_graph || point->mode != LF_MODE_EAGER;
        any_host_bound = any_host_bound || point->seconds < LF_LEAST_EAGER_DEVICE_S;
    }
    if (!any_graph && any_host_bound) {
        lf_note(advice,
                "Eager kernels that take less than %s may show the host's time, so they "
                "serve eager steps alone: time them in graph mode too.",
                lf_format_seconds(LF_LEAST_EAGER_DEVICE_S).text);
    }
    if (isnan(all->launch_uncertainty)) {
        lf_note(advice, "Each kernel was timed in one launch, so the intervals leave out how "
                        "launches differ.");
    }
}

void lf_review_kernels(const lf_timed_cases *all, const lf_profile *profile)
{
    GPtrArray *advice = profile->calibration->advice;
    if (!lf_profile_has_compute(profile)) {
        if (all->cases->len > 0) {
            lf_note(advice, "The kernel timings were left out, since a profile of links alone has "
                            "no peaks to compare them with: fit with --device.");
        }
    } else if (!profile->kernels) {
        lf_note(advice, "Kernels were not measured, so compute and memory are nominal: add a "
                        "profiled step, or take a measured profile's formula with --kernels-from.");
    } else if (all->cases->len > 0) {
        warn_above_peak(profile, LF_TERM_COMPUTE_EFFICIENCY);
        warn_above_peak(profile, LF_TERM_MEMORY_EFFICIENCY);
        warn_of_far_shapes(profile);
        warn_of_unlike_probes(all->cases, profile);
        advise_on_nominal_terms(profile);
        advise_on_timings(all, advice);
    }
}
