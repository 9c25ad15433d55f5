#include "fit/curves/points.h"

#include "core/stats.h"

#include <math.h>

/* An outlier is this many standard deviations off, and also by more than this in logarithm. */
static const double OUTLIER_DEVIATIONS = 4;
static const double LEAST_OUTLIER = 0.1;
/* Wide enough for one missing step of a sweep in powers of two. */
static const double WIDEST_FILLED_GAP = 4.5;
/* A lone slow sample between sizes closer than this is a stall; between others, maybe a regime. */
static const double WIDEST_GAP_AROUND_A_STALL = 2.5;
/* From this many samples on, a median survives an outlier. */
enum { STURDY_COUNT = 3 };

typedef struct {
    lf_series *series;
    double *offsets; /* of each launch, in logarithm; NaN where it lacks the series */
    double *scratch; /* for one size's launches, or one launch's sizes */
} pooling;

static void fill_between(const lf_series *series, int launch, int below, int above)
{
    double from_s = exp(lf_series_cell(series, below, launch)->log_s);
    double to_s = exp(lf_series_cell(series, above, launch)->log_s);
    double gap_bytes = series->bytes[above] - series->bytes[below];
    for (int size = below + 1; size < above; size++) {
        double share = (series->bytes[size] - series->bytes[below]) / gap_bytes;
        lf_series_cell(series, size, launch)->log_s = log(from_s + share * (to_s - from_s));
    }
}

/* Lets launches be compared that did not draw the same sizes. */
static void fill_gaps(const lf_series *series)
{
    for (int launch = 0; launch < series->launches; launch++) {
        int below = -1;
        for (int size = 0; size < series->sizes; size++) {
            lf_cell *cell = lf_series_cell(series, size, launch);
            if (cell->count == 0) {
                cell->log_s = NAN;
                continue;
            }
            if (below >= 0 && series->bytes[size] <= WIDEST_FILLED_GAP * series->bytes[below]) {
                fill_between(series, launch, below, size);
            }
            below = size;
        }
    }
}

/* Puts the size's times, less their launches' offsets, into the scratch array. */
static size_t level_size(const pooling *state, int size)
{
    size_t count = 0;
    for (int launch = 0; launch < state->series->launches; launch++) {
        double level = lf_series_cell(state->series, size, launch)->log_s - state->offsets[launch];
        if (!isnan(level)) {
            state->scratch[count++] = level;
        }
    }
    return count;
}

static double launch_offset(const pooling *state, int launch, const double *centres)
{
    size_t count = 0;
    for (int size = 0; size < state->series->sizes; size++) {
        double offset = lf_series_cell(state->series, size, launch)->log_s - centres[size];
        if (!isnan(offset)) {
            state->scratch[count++] = offset;
        }
    }
    return count > 0 ? lf_median(state->scratch, count) : 0;
}

/* The mean launch, leaving out any that was disturbed as a whole. */
static double central_offset(const pooling *state)
{
    size_t count = 0;
    for (int launch = 0; launch < state->series->launches; launch++) {
        if (!isnan(state->offsets[launch])) {
            state->scratch[count++] = state->offsets[launch];
        }
    }
    double limit =
        fmax(OUTLIER_DEVIATIONS * lf_robust_deviation(state->scratch, count), LEAST_OUTLIER);
    double median = lf_median(state->scratch, count);
    double sum = 0;
    int kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (fabs(state->scratch[i] - median) <= limit) {
            sum += state->scratch[i];
            kept++;
        }
    }
    return kept > 0 ? sum / kept : median;
}

static bool launch_took_part(const lf_series *series, int launch)
{
    for (int size = 0; size < series->sizes; size++) {
        if (lf_series_cell(series, size, launch)->count > 0) {
            return true;
        }
    }
    return false;
}

/* One pass of a median polish. */
static void refine_offsets(const pooling *state)
{
    const lf_series *series = state->series;
    double centres[LF_MOST_SERIES_SIZES];
    for (int size = 0; size < series->sizes; size++) {
        size_t count = level_size(state, size);
        centres[size] = count > 1 ? lf_median(state->scratch, count) : NAN;
    }
    for (int launch = 0; launch < series->launches; launch++) {
        state->offsets[launch] =
            launch_took_part(series, launch) ? launch_offset(state, launch, centres) : NAN;
    }
    double centre = central_offset(state);
    for (int launch = 0; launch < series->launches; launch++) {
        state->offsets[launch] -= centre;
    }
}

/* Disturbances only ever add time, so of two middle values the lower is the safer. */
static double lower_median(const pooling *state, int size)
{
    size_t count = level_size(state, size);
    size_t rank = (count - 1) / 2;
    return lf_quantile(state->scratch, count, count > 1 ? (double)rank / (double)(count - 1) : 0);
}

static double outlier_limit(double variance)
{
    return fmax(OUTLIER_DEVIATIONS * sqrt(variance), LEAST_OUTLIER);
}

/* The mean of the launches that agree. Filled cells stand in only where no measured one does. */
static lf_point pool_size(const pooling *state, int size, double cell_variance, int *discarded)
{
    double centre = lower_median(state, size);
    double sum = 0;
    int launches = 0;
    int samples = 0;
    for (int launch = 0; launch < state->series->launches; launch++) {
        lf_cell *cell = lf_series_cell(state->series, size, launch);
        double level = cell->log_s - state->offsets[launch];
        if (cell->count > 0 && fabs(level - centre) <= outlier_limit(cell_variance)) {
            sum += level;
            launches++;
            samples += cell->count;
        } else if (cell->count > 0 && cell->count < STURDY_COUNT && level > centre) {
            *discarded += cell->count;
            cell->count = 0;
        }
    }
    return (lf_point){
        .bytes = state->series->bytes[size],
        .seconds = exp(launches > 0 ? sum / launches : centre),
        .variance = cell_variance / MAX(launches, 1),
        .cell_variance = cell_variance,
        .repeated = samples > 1,
    };
}

/* Gives the time that the neighbours suggest for a lone sample far above both, or else NaN. */
static double time_without_stall(const lf_point *point)
{
    const lf_point *below = point - 1;
    const lf_point *above = point + 1;
    if (point->repeated || above->bytes > WIDEST_GAP_AROUND_A_STALL * below->bytes ||
        log(point->seconds / fmax(below->seconds, above->seconds)) <=
            outlier_limit(point->variance)) {
        return NAN;
    }
    return lf_chord_seconds(below, above, point->bytes);
}

static int discard_stalls(const lf_series *series, lf_points *points)
{
    int discarded = 0;
    for (int size = 1; size + 1 < points->count; size++) {
        double seconds = time_without_stall(&points->at[size]);
        if (isnan(seconds)) {
            continue;
        }
        points->at[size].seconds = seconds;
        for (int launch = 0; launch < series->launches; launch++) {
            lf_series_cell(series, size, launch)->count = 0;
        }
        discarded++;
    }
    return discarded;
}

int lf_pool_launches(lf_series *series, lf_points *points)
{
    g_autofree double *offsets = g_new0(double, (size_t)series->launches);
    g_autofree double *scratch = g_new(double, (size_t)MAX(series->launches, series->sizes));
    const pooling state = {series, offsets, scratch};
    fill_gaps(series);
    refine_offsets(&state);
    refine_offsets(&state);

    double cell_variances[LF_MOST_SERIES_SIZES];
    lf_estimate_noise(series, offsets, cell_variances);
    int discarded = 0;
    points->count = series->sizes;
    for (int size = 0; size < series->sizes; size++) {
        points->at[size] = pool_size(&state, size, cell_variances[size], &discarded);
    }
    discarded += discard_stalls(series, points);
    fill_gaps(series);
    return discarded;
}
