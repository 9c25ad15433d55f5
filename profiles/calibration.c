#include "profiles/calibration.h"

#include <math.h>

void lf_curve_allocate(lf_curve *curve, int knots, int launches, int breakpoints)
{
    curve->knots = knots;
    curve->launches = launches;
    curve->breakpoints = breakpoints;
    curve->bytes = g_new0(double, (size_t)knots);
    curve->seconds = g_new0(double, (size_t)knots);
    curve->low_s = g_new0(double, (size_t)knots);
    curve->high_s = g_new0(double, (size_t)knots);
    curve->gap_uncertainty = g_new0(double, (size_t)knots);
    curve->launch_seconds = g_new0(double, (size_t)launches *(size_t)knots);
    curve->break_bytes = g_new0(double, 2 * (size_t)breakpoints);
}

void lf_curve_clear(lf_curve *curve)
{
    g_free(curve->variant);
    g_free(curve->bytes);
    g_free(curve->seconds);
    g_free(curve->low_s);
    g_free(curve->high_s);
    g_free(curve->gap_uncertainty);
    g_free(curve->launch_seconds);
    g_free(curve->break_bytes);
    *curve = (lf_curve){0};
}

int lf_curve_launch_count(const lf_curve *curve)
{
    int count = 0;
    for (int launch = 0; launch < curve->launches; launch++) {
        bool measured = false;
        for (int knot = 0; knot < curve->knots; knot++) {
            measured |= !isnan(lf_curve_launch(curve, launch)[knot]);
        }
        count += measured;
    }
    return count;
}

bool lf_curve_same_kind(const lf_curve *a, const lf_curve *b)
{
    return a->op == b->op && lf_shape_equal(&a->shape, &b->shape) && a->method == b->method &&
           a->mode == b->mode && a->algorithm == b->algorithm && a->concurrent == b->concurrent &&
           g_strcmp0(a->variant, b->variant) == 0;
}

static double *copy_numbers(const double *numbers, int count)
{
    return g_memdup2(numbers, (size_t)count * sizeof *numbers);
}

static lf_curve copy_curve(const lf_curve *curve)
{
    lf_curve copy = *curve;
    copy.variant = g_strdup(curve->variant);
    copy.bytes = copy_numbers(curve->bytes, curve->knots);
    copy.seconds = copy_numbers(curve->seconds, curve->knots);
    copy.low_s = copy_numbers(curve->low_s, curve->knots);
    copy.high_s = copy_numbers(curve->high_s, curve->knots);
    copy.gap_uncertainty = copy_numbers(curve->gap_uncertainty, curve->knots);
    copy.launch_seconds = copy_numbers(curve->launch_seconds, curve->launches * curve->knots);
    copy.break_bytes = copy_numbers(curve->break_bytes, 2 * curve->breakpoints);
    return copy;
}

lf_calibration *lf_calibration_new(void)
{
    const lf_error_summary none = {.median = NAN, .p90 = NAN, .worst = NAN};
    lf_calibration *calibration = g_new(lf_calibration, 1);
    *calibration = (lf_calibration){
        .facts = lf_facts_new(),
        .warnings = lf_notes_new(),
        .advice = lf_notes_new(),
        .curves = g_array_new(FALSE, TRUE, sizeof(lf_curve)),
        .launches = g_array_new(FALSE, TRUE, sizeof(lf_launch_fit)),
        .held_out_sizes = none,
        .held_out_launches = none,
        .held_out_groups = none,
        .physics_error = none,
        .nominal_error = none,
    };
    g_array_set_clear_func(calibration->curves, (GDestroyNotify)lf_curve_clear);
    return calibration;
}

void lf_calibration_free(lf_calibration *calibration)
{
    if (!calibration) {
        return;
    }
    g_array_unref(calibration->facts);
    g_ptr_array_unref(calibration->warnings);
    g_ptr_array_unref(calibration->advice);
    g_array_unref(calibration->curves);
    g_array_unref(calibration->launches);
    g_free(calibration);
}

static GPtrArray *copy_notes(const GPtrArray *notes)
{
    GPtrArray *copy = lf_notes_new();
    for (guint i = 0; i < notes->len; i++) {
        g_ptr_array_add(copy, g_strdup(notes->pdata[i]));
    }
    return copy;
}

lf_calibration *lf_calibration_copy(const lf_calibration *calibration)
{
    lf_calibration *copy = g_memdup2(calibration, sizeof *calibration);
    copy->facts = lf_facts_new();
    for (guint i = 0; i < calibration->facts->len; i++) {
        const lf_fact *fact = &g_array_index(calibration->facts, lf_fact, i);
        lf_facts_set(copy->facts, fact->key, fact->value);
    }
    copy->warnings = copy_notes(calibration->warnings);
    copy->advice = copy_notes(calibration->advice);
    copy->launches = g_array_copy(calibration->launches);
    copy->curves = g_array_copy(calibration->curves);
    g_array_set_clear_func(copy->curves, (GDestroyNotify)lf_curve_clear);
    for (guint i = 0; i < copy->curves->len; i++) {
        *lf_calibration_curve(copy, i) = copy_curve(lf_calibration_curve(calibration, i));
    }
    return copy;
}

bool lf_calibration_has_op(const lf_calibration *calibration, lf_op op, int tier)
{
    for (guint i = 0; calibration && i < calibration->curves->len; i++) {
        const lf_curve *curve = lf_calibration_curve(calibration, i);
        if ((op == LF_ANY_OP || curve->op == op) &&
            (tier == LF_ANY_TIER || curve->shape.tier == tier)) {
            return true;
        }
    }
    return false;
}

double lf_bus_factor(lf_op op, int ranks)
{
    if (lf_op_is_point_to_point(op) || op == LF_OP_BROADCAST || op == LF_OP_SENDRECV) {
        return 1;
    }
    if (op == LF_OP_ALL_GATHER) {
        return ranks - 1;
    }
    return (op == LF_OP_ALL_REDUCE ? 2.0 : 1.0) * (ranks - 1) / ranks;
}

double lf_reached_bytes_ps(const lf_calibration *calibration, int tier, lf_op_kind kind)
{
    double best = NAN;
    for (guint i = 0; calibration && i < calibration->curves->len; i++) {
        const lf_curve *curve = lf_calibration_curve(calibration, i);
        int last = curve->knots - 1;
        if (curve->shape.tier == tier && lf_ops[curve->op].kind == kind &&
            lf_curve_is_plain(curve)) {
            best = fmax(best, lf_bus_factor(curve->op, curve->shape.ranks) * curve->bytes[last] /
                                  curve->seconds[last]);
        }
    }
    return best;
}
