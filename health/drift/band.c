#include "health/drift/band.h"

#include "core/stats.h"
#include "sim/network/curve.h"

#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <string.h>

/* A size's share is the part of its time above the curve's floor, relative to that of the largest
 * size. So a change in bandwidth shows in the top band with at least 80% of its full effect. */
#define LATENCY_BOUND_SHARE 0.25
#define BANDWIDTH_BOUND_SHARE 0.8
#define STRAY_DEVIATIONS 4.0

enum { LEAST_MIDDLE_KNOTS = 3, LAUNCHES_PER_STRAY = 4 };

int lf_split_into_bands(const lf_curve *curve, lf_band bands[LF_MOST_BANDS])
{
    int last = curve->knots - 1;
    double floor_s = curve->seconds[0];
    for (int knot = 1; knot <= last; knot++) {
        floor_s = fmin(floor_s, curve->seconds[knot]);
    }
    double top_share = 1 - floor_s / curve->seconds[last];

    int large = last;
    while (large > 0 &&
           1 - floor_s / curve->seconds[large - 1] >= BANDWIDTH_BOUND_SHARE * top_share) {
        large--;
    }
    int middle = large;
    while (middle > 0 &&
           1 - floor_s / curve->seconds[middle - 1] >= LATENCY_BOUND_SHARE * top_share) {
        middle--;
    }
    if (large - middle < LEAST_MIDDLE_KNOTS) {
        middle = large;
    }

    const int starts[] = {0, middle, large, last + 1};
    int count = 0;
    for (int i = 0; i < LF_MOST_BANDS; i++) {
        if (starts[i] < starts[i + 1]) {
            bands[count++] = (lf_band){curve->bytes[starts[i]], curve->bytes[starts[i + 1] - 1]};
        }
    }
    return count;
}

bool lf_curve_has_knot(const lf_curve *curve, double bytes)
{
    for (int knot = 0; knot < curve->knots; knot++) {
        if (curve->bytes[knot] == bytes) {
            return true;
        }
    }
    return false;
}

/* The knots of `curve` in the band that `other` has too, or else merely covers. */
static GArray *knots_in(const lf_band *band, const lf_curve *curve, const lf_curve *other,
                        bool shared)
{
    GArray *sizes = g_array_new(FALSE, FALSE, sizeof(double));
    for (int knot = 0; knot < curve->knots; knot++) {
        double bytes = curve->bytes[knot];
        if (bytes >= band->from_bytes && bytes <= band->to_bytes &&
            (shared ? lf_curve_has_knot(other, bytes) : lf_curve_covers(other, bytes))) {
            g_array_append_val(sizes, bytes);
        }
    }
    return sizes;
}

GArray *lf_band_sizes(const lf_band *band, const lf_curve *baseline, const lf_curve *current)
{
    /* Interpolating across a protocol's jump would look like a change, so sizes that both sides
     * measured are preferred, and then those of the side that has fewer. */
    g_autoptr(GArray) shared = knots_in(band, baseline, current, true);
    g_autoptr(GArray) of_baseline = knots_in(band, baseline, current, false);
    g_autoptr(GArray) of_current = knots_in(band, current, baseline, false);
    bool current_is_sparser =
        of_baseline->len == 0 || (of_current->len > 0 && of_current->len < of_baseline->len);
    GArray *sparser = current_is_sparser ? of_current : of_baseline;
    return g_array_ref(3 * shared->len >= sparser->len ? shared : sparser);
}

/* A size that the launch lacks gets the pooled time, moved by the launch's mean offset. */
static bool read_launch(const lf_curve *curve, int launch, const double *bytes, int sizes,
                        double *log_s)
{
    double offset = 0;
    int measured = 0;
    for (int i = 0; i < sizes; i++) {
        log_s[i] = log(lf_curve_launch_seconds(curve, launch, bytes[i]));
        if (isfinite(log_s[i])) {
            offset += log_s[i] - log(lf_curve_seconds(curve, bytes[i]));
            measured++;
        }
    }
    for (int i = 0; i < sizes; i++) {
        if (!isfinite(log_s[i])) {
            log_s[i] = log(lf_curve_seconds(curve, bytes[i])) + offset / MAX(measured, 1);
        }
    }
    return measured > 0;
}

lf_readings lf_read_curve(const lf_curve *curve, bool exact, const double *bytes, int sizes)
{
    int rows = MAX(curve->launches, 1);
    lf_readings readings = {
        .sizes = sizes, .log_s = g_new(double, (gsize)rows *(gsize)sizes), .exact = exact};
    for (int launch = 0; launch < rows; launch++) {
        double *row = readings.log_s + (ptrdiff_t)readings.launches * sizes;
        readings.launches += read_launch(curve, launch, bytes, sizes, row);
    }
    /* Without any fit by launch, the first row holds the pooled curve. */
    readings.launches = MAX(readings.launches, 1);
    return readings;
}

int lf_drop_stray_launches(lf_readings *readings, double least_excess)
{
    if (readings->launches < LAUNCHES_PER_STRAY) {
        return 0;
    }
    size_t launches = (size_t)readings->launches;
    size_t sizes = (size_t)readings->sizes;
    g_autofree double *means = g_new(double, launches);
    for (size_t launch = 0; launch < launches; launch++) {
        means[launch] = gsl_stats_mean(readings->log_s + launch * sizes, 1, sizes);
    }
    g_autofree double *sorted = g_memdup2(means, launches * sizeof *means);
    gsl_sort(sorted, 1, launches);
    double excess = fmax(least_excess, STRAY_DEVIATIONS * lf_robust_deviation(means, launches));
    double limit =
        fmax(sorted[launches - 1 - launches / LAUNCHES_PER_STRAY], sorted[launches / 2] + excess);
    size_t kept = 0;
    for (size_t launch = 0; launch < launches; launch++) {
        if (means[launch] <= limit) {
            memmove(readings->log_s + kept++ * sizes, readings->log_s + launch * sizes,
                    sizes * sizeof *readings->log_s);
        }
    }
    readings->launches = (int)kept;
    return (int)(launches - kept);
}

void lf_readings_clear(lf_readings *readings)
{
    g_clear_pointer(&readings->log_s, g_free);
}
