#include "fit/tiers/evidence.h"

#include "core/stats.h"
#include "sim/network/fabric/fabric.h"

#include <math.h>

double lf_fit_bandwidth(const lf_evidence *evidence, int tier, lf_view view)
{
    double sum = 0;
    double count = 0;
    for (guint i = 0; i < evidence->rates->len; i++) {
        const lf_ends *ends = lf_ends_at(evidence->rates, i);
        double slope = ends->curve->shape.tier == tier ? lf_seconds_per_byte(ends, view) : NAN;
        if (!isnan(slope)) {
            sum += slope;
            count++;
        }
    }
    return count > 0 ? count / sum : NAN;
}

static double physics_per_byte(const lf_profile *profile, lf_network links, const lf_curve *curve,
                               double efficiency)
{
    links.static_cost_s = 0;
    for (int tier = 0; tier < links.tier_count; tier++) {
        links.tiers[tier].latency_s = links.tiers[tier].cross_rail_latency_s = 0;
    }
    links.tiers[curve->shape.tier].efficiency = efficiency;
    lf_fabric fabric = lf_fabric_of(profile, &links, LF_ALGORITHM_LIBRARY);
    lf_transfer one_byte = lf_curve_transfer(curve, 1);
    return lf_fabric_seconds(&fabric, &one_byte);
}

/* The median over the largest sizes, less the fixed cost; the slope where no size showed that. */
static double measured_per_byte(const lf_ends *ends, lf_view view)
{
    const lf_curve *curve = ends->curve;
    const double *seconds = lf_view_seconds(curve, view);
    double fixed_s = lf_empty_seconds(ends, view);
    g_autofree double *found = g_new(double, (size_t)curve->knots);
    size_t count = 0;
    for (int knot = ends->large_knot; knot < curve->knots; knot++) {
        found[count] = (seconds[knot] - fixed_s) / curve->bytes[knot];
        count += seconds[knot] > 2 * fixed_s;
    }
    return count > 0 ? lf_median(found, count) : lf_seconds_per_byte(ends, view);
}

/* A library may overlap the levels, so that little time seems left for the outermost. That tier is
 * taken to beat its wires only where the whole operation does. */
static double curve_efficiency(const lf_profile *profile, const lf_ends *ends, lf_view view,
                               const lf_network *links)
{
    double whole_s = physics_per_byte(profile, *links, ends->curve, 1);
    double own_s = physics_per_byte(profile, *links, ends->curve, 0.5) - whole_s;
    double measured_s = measured_per_byte(ends, view);
    double left_s = measured_s - (whole_s - own_s);
    return isnan(left_s) ? NAN : own_s / fmax(left_s, fmin(own_s, measured_s));
}

double lf_fit_efficiency(const lf_evidence *evidence, int tier, lf_view view,
                         const lf_network *links)
{
    g_autofree double *found = g_new(double, evidence->collectives->len + 1);
    size_t count = 0;
    for (guint i = 0; i < evidence->collectives->len; i++) {
        const lf_ends *ends = lf_ends_at(evidence->collectives, i);
        if (ends->curve->shape.tier == tier && ends->shows_rate) {
            found[count] = log(curve_efficiency(evidence->profile, ends, view, links));
            count += isfinite(found[count]) ? 1 : 0;
        }
    }
    return exp(lf_median(found, count));
}
