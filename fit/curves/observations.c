#include "fit/curves/series.h"

#include "core/stats.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>

/* The interquartile range of a normal distribution, and how many samples' worth of it is lost in
 * a small sample. */
static const double NORMAL_QUARTILE_RANGE = 1.349;
static const double QUARTILE_RANGE_SHORTFALL = 1.2;
/* Of two samples further apart than this, in logarithm, the median is the faster one. */
static const double WIDEST_PAIR = 0.3;

static int compare_observations(const void *left, const void *right)
{
    const lf_observation *a = left;
    const lf_observation *b = right;
    if (a->bytes != b->bytes) {
        return a->bytes < b->bytes ? -1 : 1;
    }
    if (a->launch != b->launch) {
        return a->launch < b->launch ? -1 : 1;
    }
    return (a->log_s > b->log_s) - (a->log_s < b->log_s);
}

static int count_sizes(const lf_observation *rows, size_t count)
{
    int sizes = 1;
    for (size_t i = 1; i < count; i++) {
        sizes += rows[i].bytes != rows[i - 1].bytes;
    }
    return sizes;
}

/* Neighbouring sizes that become one. */
typedef struct {
    size_t first;
    size_t end;
    double bytes; /* the median size */
    double log_s; /* the median time */
} size_bin;

static int split_into_bins(const lf_observation *rows, size_t count, size_bin *bins)
{
    g_autofree double *times = g_new(double, count);
    double width =
        pow((rows[count - 1].bytes + 1) / (rows[0].bytes + 1), 1.0 / (LF_MOST_SERIES_SIZES - 2));
    int used = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        double limit = used + 1 < LF_MOST_SERIES_SIZES ? (rows[first].bytes + 1) * width : INFINITY;
        for (; end < count && rows[end].bytes + 1 <= limit; end++) {
            times[end - first] = rows[end].log_s;
        }
        bins[used++] =
            (size_bin){first, end, rows[(first + end) / 2].bytes, lf_median(times, end - first)};
    }
    return used;
}

/* Moves each sample along the local trend to the size of its bin. The outer bins take the outer
 * sizes, so that the measured range stays. */
static void merge_sizes(lf_observation *rows, size_t count)
{
    size_bin bins[LF_MOST_SERIES_SIZES];
    int last = split_into_bins(rows, count, bins) - 1;
    for (int i = 0; i <= last; i++) {
        const size_bin *below = &bins[MAX(i - 1, 0)];
        const size_bin *above = &bins[MIN(i + 1, last)];
        double power = (above->log_s - below->log_s) / log((above->bytes + 1) / (below->bytes + 1));
        power = fmin(fmax(power, 0), 1);
        double bytes = bins[i].bytes;
        if (i == 0 || i == last) {
            bytes = rows[i == 0 ? 0 : count - 1].bytes;
        }
        for (size_t row = bins[i].first; row < bins[i].end; row++) {
            rows[row].log_s += power * log((bytes + 1) / (rows[row].bytes + 1));
            rows[row].bytes = bytes;
        }
    }
}

static lf_cell summarise(const lf_observation *rows, size_t count)
{
    const size_t stride = sizeof *rows / sizeof(double);
    const double *sorted = &rows->log_s;
    double range = gsl_stats_quantile_from_sorted_data(sorted, stride, count, 0.75) -
                   gsl_stats_quantile_from_sorted_data(sorted, stride, count, 0.25);
    if (count == 2 && rows[1].log_s - rows[0].log_s > WIDEST_PAIR) {
        count = 1;
    }
    double correction = (double)count / ((double)count - QUARTILE_RANGE_SHORTFALL);
    return (lf_cell){
        .log_s = gsl_stats_median_from_sorted_data(sorted, stride, count),
        .deviation = count > 1 ? correction * range / NORMAL_QUARTILE_RANGE : NAN,
        .count = (int)count,
    };
}

static void allocate_cells(lf_series *series, int sizes)
{
    size_t cells = (size_t)sizes * (size_t)series->launches;
    series->sizes = sizes;
    series->bytes = g_new(double, (size_t)sizes);
    series->cells = g_new(lf_cell, cells);
    for (size_t i = 0; i < cells; i++) {
        series->cells[i] = (lf_cell){.log_s = NAN, .deviation = NAN};
    }
}

void lf_reduce_observations(GArray *observations, lf_series *series)
{
    lf_observation *rows = &g_array_index(observations, lf_observation, 0);
    size_t count = observations->len;
    qsort(rows, count, sizeof *rows, compare_observations);
    if (count_sizes(rows, count) > LF_MOST_SERIES_SIZES) {
        merge_sizes(rows, count);
        qsort(rows, count, sizeof *rows, compare_observations);
    }
    allocate_cells(series, count_sizes(rows, count));

    int size = -1;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && rows[end].bytes == rows[first].bytes &&
               rows[end].launch == rows[first].launch) {
            end++;
        }
        if (first == 0 || rows[first].bytes != rows[first - 1].bytes) {
            series->bytes[++size] = rows[first].bytes;
        }
        *lf_series_cell(series, size, rows[first].launch) = summarise(rows + first, end - first);
    }
}
