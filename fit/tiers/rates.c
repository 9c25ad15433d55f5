#include "fit/tiers/evidence.h"

#include "core/stats.h"

#include <math.h>

/* Only all-reduce needs more than one round, where it changes algorithm. */
enum { INVERSION_ROUNDS = 12 };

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

/* NaN where the latencies leave the bytes less than half of the time. */
static double efficiency_at(const lf_curve *curve, double bytes, double seconds, lf_link link)
{
    link.efficiency = 1;
    double empty_s = lf_formula_seconds(&link, curve->op, curve->shape.ranks, 0);
    if (!(seconds > 2 * empty_s)) {
        return NAN;
    }
    for (int round = 0; round < INVERSION_ROUNDS; round++) {
        double formula_s = lf_formula_seconds(&link, curve->op, curve->shape.ranks, bytes);
        link.efficiency *= (formula_s - empty_s) / (seconds - empty_s);
    }
    return link.efficiency;
}

static double efficiency_by_slope(const lf_ends *ends, lf_view view, lf_link link)
{
    link.static_cost_s = 0;
    link.latency_s = 0;
    link.efficiency = 1;
    return lf_formula_seconds(&link, ends->curve->op, ends->curve->shape.ranks, 1) /
           lf_seconds_per_byte(ends, view);
}

static double curve_efficiency(const lf_ends *ends, lf_view view, lf_link link)
{
    const lf_curve *curve = ends->curve;
    const double *seconds = lf_view_seconds(curve, view);
    g_autofree double *found = g_new(double, (size_t)curve->knots);
    size_t count = 0;
    for (int knot = ends->large_knot; knot < curve->knots; knot++) {
        found[count] = efficiency_at(curve, curve->bytes[knot], seconds[knot], link);
        count += found[count] > 0;
    }
    return count > 0 ? lf_median(found, count) : efficiency_by_slope(ends, view, link);
}

double lf_fit_efficiency(const lf_evidence *evidence, int tier, lf_view view, lf_link link)
{
    g_autofree double *found = g_new(double, evidence->collectives->len + 1);
    size_t count = 0;
    for (guint i = 0; i < evidence->collectives->len; i++) {
        const lf_ends *ends = lf_ends_at(evidence->collectives, i);
        if (ends->curve->shape.tier == tier && ends->shows_rate) {
            found[count] = log(curve_efficiency(ends, view, link));
            count += isnan(found[count]) ? 0 : 1;
        }
    }
    return exp(lf_median(found, count));
}

double lf_best_pair_rate(const lf_calibration *calibration, int tier)
{
    double best = 0;
    for (guint i = 0; i < calibration->curves->len; i++) {
        const lf_curve *curve = lf_calibration_curve(calibration, i);
        if (curve->shape.tier == tier && lf_op_is_point_to_point(curve->op)) {
            int last = curve->knots - 1;
            best = fmax(best, curve->bytes[last] / curve->seconds[last]);
        }
    }
    return best;
}
