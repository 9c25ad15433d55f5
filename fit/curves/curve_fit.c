#include "fit/curves/points.h"

#include "core/stats.h"
#include "fit/curves/segments.h"

#include <math.h>

static const double CONFIDENCE = 0.95;
static const double NORMAL_95 = 1.96;
/* A launch speaks for sizes up to this factor beyond those that it measured. */
static const double LAUNCH_REACH = 1.5;
/* The weight, in cells, of the belief that a launch tilts a segment no more than the mean does. */
static const double TILT_PRIOR = 0.05;
/* A bend of up to this share of the noise's variance goes unseen. */
static const double UNSEEN_BEND = 0.1;
/* For a time that was taken once: reruns of real A3 sweeps differ by about this. */
static const double LONE_SAMPLE_DEVIATION = 0.015;
/* The uncertainty inside a gap: this share of a bend that both ends show alike, all of what they do
 * not, and at least this many times the curve's usual difference. */
static const double STEADY_BEND = 0.3;
static const double USUAL_SURPRISES = 2.5;
/* What may hide between two knots, in logarithm, where no third shows how the curve bends. */
static const double BLIND_UNCERTAINTY_PER_DOUBLING = 0.1;
/* Two launches far apart give any width at all. One this wide already says "unknown". */
static const double WIDEST_FACTOR = 1e9;

/* One launch's times over the curve's, in logarithm, as a level and a tilt within a segment. The
 * tilt follows the share of the time that the bytes take, so latency and rate move apart. */
static void fit_launch_segment(const lf_series *series, const lf_segmentation *fit, int segment,
                               int launch, double *shifts)
{
    int first = fit->first[segment];
    int end = fit->first[segment + 1];
    double count = 0;
    double sum_x = 0;
    double sum_y = 0;
    double sum_xx = 0;
    double sum_xy = 0;
    double x[LF_MOST_SERIES_SIZES];
    for (int size = first; size < end; size++) {
        /* A share stays below 1 where a disturbed time falls with size. */
        x[size] = fmin(1, fit->seconds[first] / fit->seconds[size]);
        shifts[size] = lf_series_cell(series, size, launch)->log_s - log(fit->seconds[size]);
        if (!isnan(shifts[size])) {
            count++;
            sum_x += x[size];
            sum_y += shifts[size];
            sum_xx += x[size] * x[size];
            sum_xy += x[size] * shifts[size];
        }
    }
    double tilt = (sum_xy - sum_x * sum_y / count) / (sum_xx - sum_x * sum_x / count + TILT_PRIOR);
    for (int size = first; size < end; size++) {
        double smooth = (sum_y + tilt * (count * x[size] - sum_x)) / count;
        double rest = isnan(shifts[size]) ? 0 : shifts[size] - smooth;
        shifts[size] = smooth + fit->kept[size] * rest;
    }
}

static void fit_launch(const lf_series *series, const lf_segmentation *fit, int launch,
                       double *seconds)
{
    double least_bytes = INFINITY;
    double most_bytes = -INFINITY;
    for (int size = 0; size < series->sizes; size++) {
        if (lf_series_cell(series, size, launch)->count > 0) {
            least_bytes = fmin(least_bytes, series->bytes[size] / LAUNCH_REACH);
            most_bytes = fmax(most_bytes, series->bytes[size] * LAUNCH_REACH);
        }
    }
    double shifts[LF_MOST_SERIES_SIZES] = {0};
    for (int segment = 0; segment < fit->segments; segment++) {
        fit_launch_segment(series, fit, segment, launch, shifts);
    }
    for (int size = 0; size < series->sizes; size++) {
        bool reached = series->bytes[size] >= least_bytes && series->bytes[size] <= most_bytes;
        seconds[size] = reached ? fit->seconds[size] * exp(shifts[size]) : NAN;
    }
}

/* Half the interval in logarithm: Student's t over the launches' fits, or the noise within the
 * one launch, together with what smoothing may have hidden. */
static double half_width(const lf_curve *curve, int knot, const lf_point *point, double kept,
                         double *scratch)
{
    size_t launches = 0;
    for (int launch = 0; launch < curve->launches; launch++) {
        double seconds = lf_curve_launch(curve, launch)[knot];
        if (!isnan(seconds)) {
            scratch[launches++] = log(seconds);
        }
    }
    if (launches < 2) {
        return NORMAL_95 * fmax(sqrt(point->variance), point->repeated ? 0 : LONE_SAMPLE_DEVIATION);
    }
    double hidden = (1 - kept) * fmax(kept, UNSEEN_BEND) * point->variance;
    return hypot(lf_mean_half_width(scratch, launches, CONFIDENCE), NORMAL_95 * sqrt(hidden));
}

static void set_intervals(lf_curve *curve, const lf_points *points, const lf_segmentation *fit)
{
    g_autofree double *scratch = g_new(double, (size_t)curve->launches);
    for (int knot = 0; knot < curve->knots; knot++) {
        double factor = exp(half_width(curve, knot, &points->at[knot], fit->kept[knot], scratch));
        factor = fmin(factor, WIDEST_FACTOR);
        curve->low_s[knot] = curve->seconds[knot] / factor;
        curve->high_s[knot] = curve->seconds[knot] * factor;
    }
}

/* How far the chord of its neighbours misses a knot, in logarithm. */
static double bend_at(const lf_curve *curve, int knot)
{
    const double *bytes = curve->bytes + knot;
    const double *seconds = curve->seconds + knot;
    double share = (bytes[0] - bytes[-1]) / (bytes[1] - bytes[-1]);
    return log((seconds[-1] + share * (seconds[1] - seconds[-1])) / seconds[0]);
}

/* A curve that bends at the ends of a gap, or all along, may do so inside it too. */
static void set_gap_uncertainties(lf_curve *curve)
{
    int last = curve->knots - 1;
    if (last == 1) {
        curve->gap_uncertainty[0] = log1p(BLIND_UNCERTAINTY_PER_DOUBLING *
                                          log2((curve->bytes[1] + 1) / (curve->bytes[0] + 1)));
        return;
    }
    double bends[LF_MOST_SERIES_SIZES] = {0};
    for (int knot = 1; knot < last; knot++) {
        bends[knot] = bend_at(curve, knot);
    }
    double surprises[LF_MOST_SERIES_SIZES];
    for (int gap = 0; gap < last; gap++) {
        surprises[gap] = fabs(bends[gap] - bends[gap + 1]);
        curve->gap_uncertainty[gap] =
            surprises[gap] + STEADY_BEND * fabs(bends[gap] + bends[gap + 1]);
    }
    double usual = lf_median(surprises, (size_t)last);
    for (int gap = 0; gap < last; gap++) {
        curve->gap_uncertainty[gap] = fmax(curve->gap_uncertainty[gap], USUAL_SURPRISES * usual);
    }
}

lf_curve lf_fit_curve(const lf_series *series, const lf_points *points)
{
    lf_segmentation fit;
    lf_fit_segments(points, &fit);

    lf_curve curve = series->kind;
    curve.variant = g_strdup(curve.variant);
    lf_curve_allocate(&curve, points->count, series->launches, fit.segments - 1);
    for (int knot = 0; knot < curve.knots; knot++) {
        curve.bytes[knot] = points->at[knot].bytes;
        curve.seconds[knot] = fit.seconds[knot];
    }
    double *break_bytes = curve.break_bytes;
    for (int segment = 1; segment < fit.segments; segment++) {
        *break_bytes++ = curve.bytes[fit.first[segment] - 1];
        *break_bytes++ = curve.bytes[fit.first[segment]];
    }
    for (int launch = 0; launch < curve.launches; launch++) {
        fit_launch(series, &fit, launch, lf_curve_launch(&curve, launch));
    }
    set_intervals(&curve, points, &fit);
    set_gap_uncertainties(&curve);
    return curve;
}
