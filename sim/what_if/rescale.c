/* A curve is a fixed time plus a time for its bytes. The fixed time moves by what the model adds
 * or saves, since the library's own overhead stays. The other is scaled as the model's is, since
 * the library keeps its share of the bandwidth. */
#include "sim/what_if/regrid.h"

#include "sim/network/fabric/fabric.h"

#include <math.h>

/* Below this a change is rounding. */
static const double least_change = 1e-9;

static double model_seconds(const lf_profile *profile, const lf_curve *curve,
                            lf_algorithm algorithm, double bytes)
{
    lf_transfer transfer = lf_curve_transfer(curve, bytes, algorithm);
    lf_fabric fabric = lf_fabric_of(profile, LF_ALL_LAUNCHES);
    if (!lf_fabric_covers(curve->op)) {
        transfer.op = LF_OP_SENDRECV;
    }
    if (curve->algorithm == LF_ALGORITHM_LIBRARY) {
        /* A library's efficiency belongs to the operation, not to the tier of each step. */
        double efficiency = profile->tiers[curve->shape.tier].comm_efficiency.estimate.value;
        for (int tier = 0; tier < fabric.grid.dimensions; tier++) {
            fabric.tiers[tier].efficiency = isnan(efficiency) ? 1 : efficiency;
        }
    }
    return lf_fabric_seconds(&fabric, &transfer);
}

/* For the library's curve, the algorithm that comes nearest to it on the bare links. */
static lf_algorithm algorithm_behind(const lf_curve *curve, const lf_profile *profile)
{
    if (curve->algorithm != LF_ALGORITHM_LIBRARY) {
        return curve->algorithm;
    }
    lf_fabric fabric = lf_fabric_of(profile, LF_ALL_LAUNCHES);
    int last = curve->knots - 1;
    lf_transfer transfer = lf_curve_transfer(curve, curve->bytes[last], curve->algorithm);
    return lf_fabric_likeliest(&fabric, &transfer, curve->seconds[last]);
}

static bool same_value(lf_parameter a, lf_parameter b)
{
    return a.estimate.value == b.estimate.value ||
           (isnan(a.estimate.value) && isnan(b.estimate.value));
}

static bool same_links(const lf_tier *a, const lf_tier *b)
{
    return same_value(a->latency_s, b->latency_s) &&
           same_value(a->bandwidth_bytes_ps, b->bandwidth_bytes_ps) &&
           same_value(a->comm_efficiency, b->comm_efficiency) &&
           same_value(a->oversubscription, b->oversubscription) &&
           same_value(a->cross_rail_latency_s, b->cross_rail_latency_s) &&
           same_value(a->cross_rail_oversubscription, b->cross_rail_oversubscription) &&
           a->type == b->type && a->rails == b->rails && a->planes == b->planes &&
           a->planes_down == b->planes_down;
}

static bool is_touched(const lf_curve *curve, const lf_profile *before, const lf_profile *after)
{
    bool touched = !same_value(before->comm_op_cost_s, after->comm_op_cost_s);
    for (int tier = 0; tier < after->grid.dimensions; tier++) {
        touched = touched || (curve->shape.span[tier] > 1 &&
                              !same_links(&before->tiers[tier], &after->tiers[tier]));
    }
    return touched;
}

static void scale_knot(lf_curve *curve, int knot, double factor)
{
    curve->seconds[knot] *= factor;
    curve->low_s[knot] *= factor;
    curve->high_s[knot] *= factor;
    for (int launch = 0; launch < curve->launches; launch++) {
        curve->launch_seconds[launch * curve->knots + knot] *= factor;
    }
}

static void find_factors(const lf_curve *curve, const lf_profile *before, const lf_profile *after,
                         double *factors)
{
    lf_algorithm algorithm = algorithm_behind(curve, before);
    double old_fixed_s = model_seconds(before, curve, algorithm, 0);
    double new_fixed_s = model_seconds(after, curve, algorithm, 0);
    double fixed_s =
        curve->seconds[0] * old_fixed_s / model_seconds(before, curve, algorithm, curve->bytes[0]);
    /* A library that is quicker than the model takes fewer steps, and feels less of the change. */
    double felt = fixed_s < old_fixed_s ? fixed_s / old_fixed_s : 1;
    for (int knot = 0; knot < curve->knots; knot++) {
        double bytes = fmax(curve->bytes[knot], 1);
        double stretch = (model_seconds(after, curve, algorithm, bytes) - new_fixed_s) /
                         (model_seconds(before, curve, algorithm, bytes) - old_fixed_s);
        double seconds = curve->seconds[knot];
        double bytes_s = fmax(seconds - fixed_s, 0);
        double added_s = (new_fixed_s - old_fixed_s) * felt * fmin(1, seconds / fixed_s);
        factors[knot] = 1 + (added_s + bytes_s * (stretch - 1)) / seconds;
    }
}

lf_curve_fate lf_rescale_curve(lf_curve *curve, const lf_profile *before, const lf_profile *after)
{
    if (!is_touched(curve, before, after)) {
        return LF_CURVE_KEPT;
    }
    g_autofree double *factors = g_new0(double, (size_t)curve->knots);
    find_factors(curve, before, after, factors);
    lf_curve_fate fate = LF_CURVE_KEPT;
    for (int knot = 0; knot < curve->knots; knot++) {
        if (!isfinite(factors[knot]) || factors[knot] <= 0) {
            return LF_CURVE_DROPPED;
        }
        fate = fabs(factors[knot] - 1) > least_change ? LF_CURVE_RESCALED : fate;
    }
    for (int knot = 0; fate == LF_CURVE_RESCALED && knot < curve->knots; knot++) {
        scale_knot(curve, knot, factors[knot]);
    }
    curve->rescaled = curve->rescaled || fate == LF_CURVE_RESCALED;
    return fate;
}
