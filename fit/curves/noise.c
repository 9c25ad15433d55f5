#include "fit/curves/series.h"

#include "core/stats.h"

#include <math.h>
#include <string.h>

/* Noise changes slowly with size, so this many sizes on each side share their evidence. */
enum { NEIGHBOURS = 4 };
/* The median absolute value of a standard normal variable. */
static const double NORMAL_MEDIAN = 0.6745;
/* Without repeats, roughness is judged over stretches of this many sizes. It is even where the
 * whole is within EVEN_NOISE times its smoothest stretch, which takes several stretches to tell. */
enum { STRETCH = 5, LEAST_SIZES_FOR_EVEN_NOISE = 4 * STRETCH };
static const double EVEN_NOISE = 2;
/* More roughness than this is never taken for noise. */
static const double MOST_NOISE = 0.06;

static void add_launch_differences(const lf_series *series, const double *offsets, int size,
                                   GArray *deviations)
{
    double previous = NAN;
    for (int launch = 0; launch < series->launches; launch++) {
        const lf_cell *cell = lf_series_cell(series, size, launch);
        if (cell->count == 0) {
            continue;
        }
        double level = cell->log_s - offsets[launch];
        double deviation = fabs(level - previous) / (G_SQRT2 * NORMAL_MEDIAN);
        if (!isnan(deviation)) {
            g_array_append_val(deviations, deviation);
        }
        previous = level;
    }
}

static void add_repeat_spreads(const lf_series *series, int size, GArray *deviations)
{
    for (int launch = 0; launch < series->launches; launch++) {
        const lf_cell *cell = lf_series_cell(series, size, launch);
        if (cell->count > 1) {
            double of_median = cell->deviation * sqrt(G_PI_2 / cell->count);
            g_array_append_val(deviations, of_median);
        }
    }
}

static double local_deviation(const lf_series *series, const double *offsets, int size,
                              GArray *deviations)
{
    int first = MAX(size - NEIGHBOURS, 0);
    int last = MIN(size + NEIGHBOURS, series->sizes - 1);
    g_array_set_size(deviations, 0);
    for (int near = first; near <= last; near++) {
        add_launch_differences(series, offsets, near, deviations);
    }
    if (deviations->len < NEIGHBOURS) {
        for (int near = first; near <= last; near++) {
            add_repeat_spreads(series, near, deviations);
        }
    }
    return deviations->len ? lf_median(&g_array_index(deviations, double, 0), deviations->len)
                           : NAN;
}

static double any_seconds(const lf_series *series, const double *offsets, int size)
{
    int launch = 0;
    while (lf_series_cell(series, size, launch)->count == 0) {
        launch++;
    }
    return exp(lf_series_cell(series, size, launch)->log_s - offsets[launch]);
}

/* A size's distance to the chord of its neighbours, in standard deviations of one size. */
static double chord_distance(const lf_series *series, const double *offsets, int size)
{
    const double *bytes = series->bytes;
    double share = (bytes[size] - bytes[size - 1]) / (bytes[size + 1] - bytes[size - 1]);
    double below = (1 - share) * any_seconds(series, offsets, size - 1);
    double above = share * any_seconds(series, offsets, size + 1);
    double own = any_seconds(series, offsets, size);
    return fabs(own - below - above) / hypot(own, hypot(below, above));
}

static double median_distance(const double *distances, int count)
{
    double copy[LF_MOST_SERIES_SIZES];
    memcpy(copy, distances, (size_t)count * sizeof *copy);
    return lf_median(copy, (size_t)count) / NORMAL_MEDIAN;
}

/* Noise roughens a curve everywhere. Where one stretch is far smoother than the rest, the rest is
 * the curve's real shape, and none of it is smoothed away. */
static double roughness(const lf_series *series, const double *offsets)
{
    int count = series->sizes - 2;
    if (series->sizes < LEAST_SIZES_FOR_EVEN_NOISE) {
        return 0;
    }
    double distances[LF_MOST_SERIES_SIZES];
    for (int i = 0; i < count; i++) {
        distances[i] = chord_distance(series, offsets, i + 1);
    }
    double usual = median_distance(distances, count);
    int stretch = MAX(STRETCH, count / STRETCH);
    double smoothest = usual;
    for (int first = 0; first + stretch <= count; first++) {
        smoothest = fmin(smoothest, median_distance(distances + first, stretch));
    }
    return usual <= EVEN_NOISE * smoothest && usual <= MOST_NOISE ? usual : 0;
}

void lf_estimate_noise(const lf_series *series, const double *offsets, double *variances)
{
    g_autoptr(GArray) deviations = g_array_new(FALSE, FALSE, sizeof(double));
    double fallback = roughness(series, offsets);
    for (int size = 0; size < series->sizes; size++) {
        double deviation = local_deviation(series, offsets, size, deviations);
        deviation = isnan(deviation) ? fallback : deviation;
        variances[size] = deviation * deviation;
    }
}
