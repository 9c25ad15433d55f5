#include "sim/network/curve.h"

#include <math.h>

/* How far a curve may be off for each doubling of size beyond its measured range. */
static const double UNCERTAINTY_PER_DOUBLING = 0.15;
/* A slope between sizes closer than this factor is mostly noise. */
static const double LEAST_TREND_SPAN = 1.3;
/* A bend between two knots is seldom a sharp corner. */
static const double CORNER_SHARE = 0.25;
/* Shares of a time that the bytes take. */
static const double NEGLIGIBLE_SHARE = 0.02;
static const double DOMINANT_SHARE = 0.5;

bool lf_curve_covers(const lf_curve *curve, double bytes)
{
    return bytes >= curve->bytes[0] && bytes <= curve->bytes[curve->knots - 1];
}

/* The last knot at or below `bytes`, or the first one. */
static int knot_below(const lf_curve *curve, double bytes)
{
    int low = 0;
    int high = curve->knots;
    while (high - low > 1) {
        int middle = (low + high) / 2;
        if (curve->bytes[middle] <= bytes) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return low;
}

/* The cost of a byte beside `knot`, towards the curve's end in `direction`. It lies between a
 * flat curve's and a proportional one's, which is also what holds past each end. */
static double trend_s_per_byte(const lf_curve *curve, int knot, int direction)
{
    const double *bytes = curve->bytes;
    int end = direction > 0 ? curve->knots - 1 : 0;
    double proportional = bytes[knot] > 0 ? curve->seconds[knot] / bytes[knot] : 0;
    if (knot == end) {
        return direction > 0 ? proportional : 0;
    }
    int other = knot + direction;
    while (other != end &&
           MAX(bytes[other], bytes[knot]) < LEAST_TREND_SPAN * MIN(bytes[other], bytes[knot])) {
        other += direction;
    }
    double slope = (curve->seconds[other] - curve->seconds[knot]) / (bytes[other] - bytes[knot]);
    return CLAMP(slope, 0, proportional);
}

static double continued(const lf_curve *curve, int knot, int direction, double bytes)
{
    return curve->seconds[knot] +
           trend_s_per_byte(curve, knot, direction) * (bytes - curve->bytes[knot]);
}

/* The chord, drawn towards the trends on both sides where these agree that it cuts a corner. */
static double between_knots(const lf_curve *curve, int knot, double bytes)
{
    const double *sizes = curve->bytes + knot;
    const double *times = curve->seconds + knot;
    if (times[1] < times[0]) { /* a faster protocol starts somewhere in the gap */
        double place = log((bytes + 1) / (sizes[0] + 1)) / log((sizes[1] + 1) / (sizes[0] + 1));
        return times[0] * pow(times[1] / times[0], place);
    }
    double chord = times[0] + (times[1] - times[0]) * (bytes - sizes[0]) / (sizes[1] - sizes[0]);
    if (curve->knots == 2) {
        return chord;
    }
    double from_below = continued(curve, knot, -1, bytes);
    double from_above = continued(curve, knot + 1, 1, bytes);
    double corner = CLAMP(chord, MIN(from_below, from_above), MAX(from_below, from_above));
    return chord + CORNER_SHARE * (corner - chord);
}

static double seconds_from(const lf_curve *curve, int knot, double bytes)
{
    if (bytes == curve->bytes[knot]) {
        return curve->seconds[knot];
    }
    if (bytes < curve->bytes[0]) {
        return continued(curve, 0, 1, bytes);
    }
    if (knot == curve->knots - 1) {
        return continued(curve, knot, -1, bytes);
    }
    return between_knots(curve, knot, bytes);
}

double lf_curve_seconds(const lf_curve *curve, double bytes)
{
    return seconds_from(curve, knot_below(curve, bytes), bytes);
}

double lf_curve_least_seconds(const lf_curve *curve, double bytes)
{
    int below = knot_below(curve, bytes);
    double least_s = seconds_from(curve, below, bytes);
    for (int knot = below + 1; knot < curve->knots; knot++) {
        least_s = MIN(least_s, curve->seconds[knot]);
    }
    return least_s;
}

double lf_curve_seconds_beyond(const lf_curve *curve, double bytes, double expected_s_per_byte)
{
    int last = curve->knots - 1;
    double slope = trend_s_per_byte(curve, last, -1);
    double trust = fmin(slope * curve->bytes[last] / curve->seconds[last] / DOMINANT_SHARE, 1);
    slope += (1 - trust) * lf_or_else(expected_s_per_byte - slope, 0);
    return curve->seconds[last] + slope * (bytes - curve->bytes[last]);
}

static double overall_s_per_byte(const lf_curve *curve)
{
    int last = curve->knots - 1;
    return fmax((curve->seconds[last] - curve->seconds[0]) / (curve->bytes[last] - curve->bytes[0]),
                0);
}

bool lf_curve_shows_fixed_cost(const lf_curve *curve)
{
    return overall_s_per_byte(curve) * curve->bytes[0] <= DOMINANT_SHARE * curve->seconds[0];
}

/* It is read at the largest size whose bytes hardly count, past the noise of the very smallest. */
double lf_curve_fixed_seconds(const lf_curve *curve, double expected_s)
{
    int last = curve->knots - 1;
    double first_s = curve->seconds[0];
    double slope = overall_s_per_byte(curve);
    if (!lf_curve_shows_fixed_cost(curve)) {
        return fmin(lf_or_else(expected_s, lf_curve_seconds(curve, 0)), first_s);
    }
    double bytes =
        fmax(fmin(NEGLIGIBLE_SHARE * first_s / slope, curve->bytes[last]), curve->bytes[0]);
    return fmax(lf_curve_least_seconds(curve, bytes) - slope * bytes, 0);
}

/* From 0 at `knot` to 1 at the next; 0 outside the measured range. */
static double share_of_gap(const lf_curve *curve, int knot, double bytes)
{
    if (bytes <= curve->bytes[knot] || knot == curve->knots - 1) {
        return 0;
    }
    return (bytes - curve->bytes[knot]) / (curve->bytes[knot + 1] - curve->bytes[knot]);
}

/* `values` over the pooled times, between two knots. */
static double ratio_at(const lf_curve *curve, const double *values, int knot, double share)
{
    if (share == 0) {
        return values[knot] / curve->seconds[knot];
    }
    return ((1 - share) * values[knot] + share * values[knot + 1]) /
           ((1 - share) * curve->seconds[knot] + share * curve->seconds[knot + 1]);
}

lf_estimate lf_curve_estimate(const lf_curve *curve, double bytes)
{
    int knot = knot_below(curve, bytes);
    double share = share_of_gap(curve, knot, bytes);
    double seconds = seconds_from(curve, knot, bytes);
    lf_estimate estimate = {seconds, seconds * ratio_at(curve, curve->low_s, knot, share),
                            seconds * ratio_at(curve, curve->high_s, knot, share)};
    if (lf_curve_covers(curve, bytes)) {
        return lf_widen(estimate, curve->gap_uncertainty[knot] * 2 * sqrt(share * (1 - share)));
    }
    double doublings = fabs(log2((bytes + 1) / (curve->bytes[knot] + 1)));
    return lf_widen(estimate, log1p(UNCERTAINTY_PER_DOUBLING * doublings));
}

double lf_curve_launch_seconds(const lf_curve *curve, int launch, double bytes)
{
    if (launch < 0 || launch >= curve->launches) {
        return NAN;
    }
    int knot = knot_below(curve, bytes);
    return seconds_from(curve, knot, bytes) *
           ratio_at(curve, lf_curve_launch(curve, launch), knot, share_of_gap(curve, knot, bytes));
}

static void append_place(GString *label, const lf_shape *shape, const lf_grid *grid)
{
    int servers = 1;
    for (int tier = 0; tier < grid->network_dimensions; tier++) {
        servers *= shape->span[tier];
    }
    if (servers > 1) {
        g_string_append_printf(label, " on %d servers", servers);
    } else {
        g_string_append(label, " in one server");
    }
    g_string_append_printf(label, " (%s)", lf_shape_label(shape).text);
}

char *lf_curve_label(const lf_curve *curve, const lf_grid *grid)
{
    GString *label = g_string_new(lf_op_names[curve->op]);
    g_string_append_printf(label, ", %d ranks", curve->shape.ranks);
    if (!grid->flat) {
        append_place(label, &curve->shape, grid);
    }
    if (curve->method != LF_METHOD_UNSTATED) {
        g_string_append_printf(label, ", %s", lf_method_names[curve->method]);
    }
    if (curve->mode != LF_MODE_UNSTATED) {
        g_string_append_printf(label, ", %s", lf_mode_names[curve->mode]);
    }
    if (curve->algorithm != LF_ALGORITHM_LIBRARY) {
        g_string_append_printf(label, ", %s", lf_algorithm_names[curve->algorithm]);
    }
    if (curve->variant) {
        g_string_append_printf(label, ", %s", curve->variant);
    }
    if (curve->concurrent > 1) {
        g_string_append_printf(label, ", %d at once", curve->concurrent);
    }
    return g_string_free(label, FALSE);
}

double lf_measured_one_way_seconds(const lf_profile *profile, int tier)
{
    double least_s = NAN;
    for (guint i = 0; profile->calibration && i < profile->calibration->curves->len; i++) {
        const lf_curve *curve = lf_calibration_curve(profile->calibration, i);
        if (curve->op == LF_OP_PINGPONG && curve->shape.tier == tier &&
            lf_curve_shows_fixed_cost(curve)) {
            least_s = fmin(least_s, lf_curve_fixed_seconds(curve, NAN));
        }
    }
    return least_s;
}
