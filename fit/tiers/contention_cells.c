#include "fit/tiers/contention_cells.h"

#include "core/stats.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

enum { EVERY_LAUNCH = -1 };

static const double confidence = 0.95;
/* The standard error of a median over that of a mean, for normal noise. */
static const double median_inefficiency = 1.2533;
static const double standard_errors_of_noise = 3;
/* Between closer sizes, a slope magnifies noise more than it removes the start-up time. */
static const double least_size_ratio = 2;

typedef struct {
    double value;
    double error;
} reading;

static lf_contention_cell *cell_for(lf_contention_cells *cells, const lf_sample *sample, int ports)
{
    bool same_rail = sample->group->ranks[0] % ports == sample->group->ranks[1] % ports;
    bool alone = sample->concurrent <= 1;
    if (sample->op == LF_OP_PINGPONG) {
        if (!alone) {
            return NULL;
        }
        return same_rail ? &cells->same_rail_ping : &cells->cross_rail_ping;
    }
    if (alone) {
        return same_rail ? &cells->same_rail_alone : NULL;
    }
    return same_rail ? &cells->same_rail_together : &cells->cross_rail_together;
}

static void add_sample(lf_contention_cell *cell, lf_sample *sample)
{
    int concurrent = MAX(sample->concurrent, 1);
    if (concurrent > cell->concurrent) {
        g_ptr_array_set_size(cell->samples, 0);
        cell->concurrent = concurrent;
    }
    if (concurrent == cell->concurrent) {
        g_ptr_array_add(cell->samples, sample);
    }
}

lf_contention_cells lf_contention_cells_of(const lf_run *run, const lf_grid *grid, int tier)
{
    lf_contention_cells cells = {
        {g_ptr_array_new(), 0}, {g_ptr_array_new(), 0}, {g_ptr_array_new(), 0},
        {g_ptr_array_new(), 0}, {g_ptr_array_new(), 0},
    };
    for (size_t i = 0; i < run->samples->len; i++) {
        lf_sample *sample = lf_run_sample(run, i);
        if (sample->phase != LF_PHASE_CONTENTION || !lf_op_is_point_to_point(sample->op) ||
            lf_grid_tier(grid, sample->group->ranks[0], sample->group->ranks[1]) != tier) {
            continue;
        }
        lf_contention_cell *cell = cell_for(&cells, sample, lf_grid_stride(grid, tier));
        if (cell) {
            add_sample(cell, sample);
        }
    }
    return cells;
}

void lf_contention_cells_clear(lf_contention_cells *cells)
{
    g_ptr_array_unref(cells->same_rail_alone.samples);
    g_ptr_array_unref(cells->same_rail_together.samples);
    g_ptr_array_unref(cells->cross_rail_together.samples);
    g_ptr_array_unref(cells->same_rail_ping.samples);
    g_ptr_array_unref(cells->cross_rail_ping.samples);
}

static const lf_sample *sample_of(const lf_contention_cell *cell, guint index)
{
    return g_ptr_array_index(cell->samples, index);
}

static reading read_time(const lf_contention_cell *cell, int launch, uint64_t bytes)
{
    g_autofree double *seconds = g_new(double, cell->samples->len);
    size_t count = 0;
    for (guint i = 0; i < cell->samples->len; i++) {
        const lf_sample *sample = sample_of(cell, i);
        if (sample->bytes == bytes && (launch == EVERY_LAUNCH || sample->launch == launch)) {
            seconds[count++] = sample->seconds;
        }
    }
    double scatter = count > 1 ? lf_robust_deviation(seconds, count) / sqrt((double)count) : 0;
    return (reading){lf_median(seconds, count), median_inefficiency * scatter};
}

/* What two cells are compared on: the time at `bytes`, less that at `less_bytes` unless it is 0. */
typedef struct {
    uint64_t bytes;
    uint64_t less_bytes;
} measure;

static reading read_measure(const lf_contention_cell *cell, int launch, measure what)
{
    reading whole = read_time(cell, launch, what.bytes);
    if (what.less_bytes == 0) {
        return whole;
    }
    reading less = read_time(cell, launch, what.less_bytes);
    return (reading){whole.value - less.value, hypot(whole.error, less.error)};
}

/* Each launch may draw its own sizes. */
static measure choose_measure(const lf_contention_cell *cell, const lf_contention_cell *baseline,
                              int launch)
{
    g_autoptr(GHashTable) sizes = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < baseline->samples->len; i++) {
        lf_sample *sample = g_ptr_array_index(baseline->samples, i);
        if (sample->launch == launch) {
            g_hash_table_add(sizes, &sample->bytes);
        }
    }
    uint64_t smallest = UINT64_MAX;
    uint64_t largest = 0;
    for (guint i = 0; i < cell->samples->len; i++) {
        const lf_sample *sample = sample_of(cell, i);
        if (sample->launch == launch && g_hash_table_contains(sizes, &sample->bytes)) {
            smallest = MIN(smallest, sample->bytes);
            largest = MAX(largest, sample->bytes);
        }
    }
    if (sample_of(cell, 0)->op == LF_OP_PINGPONG) {
        return (measure){smallest, 0};
    }
    bool far_apart = (double)largest >= least_size_ratio * (double)smallest;
    return (measure){largest, far_apart ? smallest : 0};
}

static reading read_log_ratio(const lf_contention_cell *cell, const lf_contention_cell *baseline,
                              int launch)
{
    measure what = choose_measure(cell, baseline, launch);
    reading top = read_measure(cell, launch, what);
    reading bottom = read_measure(baseline, launch, what);
    if (!(top.value > 0 && bottom.value > 0)) {
        return (reading){NAN, NAN};
    }
    return (reading){log(top.value / bottom.value),
                     hypot(top.error / top.value, bottom.error / bottom.value)};
}

lf_effect lf_contention_effect(const lf_contention_cell *cell, const lf_contention_cell *baseline)
{
    g_autoptr(GHashTable) launches = g_hash_table_new(g_int_hash, g_int_equal);
    g_autofree double *ratios = g_new(double, cell->samples->len);
    size_t count = 0;
    double error = NAN;
    for (guint i = 0; i < cell->samples->len; i++) {
        lf_sample *sample = g_ptr_array_index(cell->samples, i);
        if (!g_hash_table_add(launches, &sample->launch)) {
            continue;
        }
        reading ratio = read_log_ratio(cell, baseline, sample->launch);
        if (!isnan(ratio.value)) {
            ratios[count++] = ratio.value;
            error = ratio.error;
        }
    }
    if (count == 0) {
        return (lf_effect){NAN, NAN, NAN};
    }
    double half_width = lf_mean_half_width(ratios, count, confidence);
    return (lf_effect){gsl_stats_mean(ratios, 1, count), half_width,
                       count > 1 ? half_width : standard_errors_of_noise * error};
}

double lf_contention_seconds(const lf_contention_cell *cell)
{
    uint64_t smallest = UINT64_MAX;
    for (guint i = 0; i < cell->samples->len; i++) {
        smallest = MIN(smallest, sample_of(cell, i)->bytes);
    }
    return read_time(cell, EVERY_LAUNCH, smallest).value;
}

bool lf_contention_times_each_pair(const lf_contention_cell *cell)
{
    for (guint i = 1; i < cell->samples->len; i++) {
        if (sample_of(cell, i)->group != sample_of(cell, 0)->group) {
            return true;
        }
    }
    return false;
}
