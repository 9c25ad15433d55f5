#include "fit/tiers/ends.h"

#include "core/stats.h"

#include <math.h>

/* The smallest sizes reach up by this factor. */
static const double SMALL_SPAN = 64;
/* The largest sizes reach down by this factor, and the slope further within their regime. */
static const double LARGE_SPAN = 4;
static const double WIDEST_SLOPE_SPAN = 32;
/* A slope between sizes closer than this factor is mostly noise. */
static const double LEAST_SLOPE_SPAN = 1.5;
/* Shares of a time that the bytes take. */
static const double NEGLIGIBLE_SHARE = 0.1;
static const double DOMINANT_SHARE = 0.5;
/* A sweep has saturated its link once the bytes take this share of the time, at a buffer of this
 * size or more. Smaller messages take protocols that copy them, or ride on a burst allowance, and
 * their slope can be several times off the link's. */
static const double SATURATED_SHARE = 0.75;
static const double AMPLE_BYTES = 1e6;
/* A line that all knots keep to within this share of its rise, or of its intercept, shows that
 * part however small it is. */
static const double EXACT_LINE = 0.001;
enum { LEAST_KNOTS_OF_AN_EXACT_LINE = 4 };

const double *lf_view_seconds(const lf_curve *curve, lf_view view)
{
    switch (view) {
    case LF_VIEW_POOLED:
        return curve->seconds;
    case LF_VIEW_LOW:
        return curve->low_s;
    case LF_VIEW_HIGH:
        return curve->high_s;
    default:
        return lf_curve_launch(curve, view);
    }
}

static void keep_number(GArray *numbers, double number)
{
    if (!isnan(number)) {
        g_array_append_val(numbers, number);
    }
}

static double median_of(GArray *numbers)
{
    return numbers->len ? lf_median(&g_array_index(numbers, double, 0), numbers->len) : NAN;
}

/* Theil and Sen's median of slopes. A slope, unlike size over time, is not fooled by a latency or
 * by a shaper that lets the first bytes through for free. */
static double large_slope(const lf_ends *ends, const double *seconds)
{
    const lf_curve *curve = ends->curve;
    g_autoptr(GArray) slopes = g_array_new(FALSE, FALSE, sizeof(double));
    for (int to = ends->large_knot; to < curve->knots; to++) {
        for (int from = ends->slope_knot; from < to; from++) {
            if (curve->bytes[from] * LEAST_SLOPE_SPAN <= curve->bytes[to]) {
                keep_number(slopes, (seconds[to] - seconds[from]) /
                                        (curve->bytes[to] - curve->bytes[from]));
            }
        }
    }
    return median_of(slopes);
}

static int first_knot_from(const lf_curve *curve, double bytes)
{
    int knot = 0;
    while (curve->bytes[knot] < bytes) {
        knot++;
    }
    return knot;
}

static int first_slope_knot(const lf_curve *curve, int large_knot)
{
    double largest = curve->bytes[curve->knots - 1];
    double regime = curve->breakpoints ? curve->break_bytes[2 * curve->breakpoints - 1] : 0;
    int knot = MIN(first_knot_from(curve, fmax(regime, largest / WIDEST_SLOPE_SPAN)), large_knot);
    while (knot > 0 && curve->bytes[knot] * LEAST_SLOPE_SPAN > largest) {
        knot--;
    }
    return knot;
}

static bool is_exact_line(const lf_curve *curve, double slope, double part_s)
{
    bool exact = curve->knots >= LEAST_KNOTS_OF_AN_EXACT_LINE;
    for (int knot = 1; knot < curve->knots && exact; knot++) {
        double on_line_s = curve->seconds[0] + slope * (curve->bytes[knot] - curve->bytes[0]);
        exact = fabs(curve->seconds[knot] - on_line_s) < EXACT_LINE * part_s;
    }
    return exact;
}

static double bytes_share(const lf_curve *curve, int knot, double slope)
{
    return slope * curve->bytes[knot] / curve->seconds[knot];
}

lf_ends lf_find_ends(const lf_curve *curve)
{
    int last = curve->knots - 1;
    lf_ends ends = {.curve = curve,
                    .large_knot = first_knot_from(curve, curve->bytes[last] / LARGE_SPAN)};
    ends.slope_knot = first_slope_knot(curve, ends.large_knot);
    double slope = large_slope(&ends, curve->seconds);
    double buffer_bytes =
        curve->bytes[last] * (curve->op == LF_OP_ALL_GATHER ? curve->shape.ranks : 1);
    ends.is_ample = buffer_bytes >= AMPLE_BYTES;
    ends.shows_rate = (ends.is_ample && bytes_share(curve, last, slope) >= SATURATED_SHARE) ||
                      is_exact_line(curve, slope, curve->seconds[last] - curve->seconds[0]);
    while (ends.small_knots <= last &&
           curve->bytes[ends.small_knots] <= SMALL_SPAN * fmax(curve->bytes[0], 1) &&
           bytes_share(curve, ends.small_knots, slope) <= NEGLIGIBLE_SHARE) {
        ends.small_knots++;
    }
    if (ends.small_knots == 0 &&
        (bytes_share(curve, 0, slope) < DOMINANT_SHARE ||
         is_exact_line(curve, slope, curve->seconds[0] - slope * curve->bytes[0]))) {
        ends.small_knots = 1;
    }
    return ends;
}

double lf_seconds_per_byte(const lf_ends *ends, lf_view view)
{
    double slope = ends->shows_rate ? large_slope(ends, lf_view_seconds(ends->curve, view)) : NAN;
    return slope > 0 ? slope : NAN;
}

double lf_empty_seconds(const lf_ends *ends, lf_view view)
{
    const lf_curve *curve = ends->curve;
    const double *seconds = lf_view_seconds(curve, view);
    double slope = fmax(large_slope(ends, curve->seconds), 0);
    g_autoptr(GArray) times = g_array_new(FALSE, FALSE, sizeof(double));
    for (int knot = 0; knot < ends->small_knots; knot++) {
        keep_number(times, seconds[knot] * (1 - bytes_share(curve, knot, slope)));
    }
    return median_of(times);
}
