/* The rows of a run that belong to one curve, reduced to one median for each size and launch. */
#ifndef LINKFIT_FIT_CURVES_SERIES_H
#define LINKFIT_FIT_CURVES_SERIES_H

#include "profiles/calibration.h"

/* More sizes than this are merged with their neighbours. */
enum { LF_MOST_SERIES_SIZES = 256 };

typedef struct {
    double log_s;     /* the median of the logarithms; NaN where there is no sample */
    double deviation; /* of one sample's logarithm; NaN below two samples */
    int count;
} lf_cell;

typedef struct {
    lf_curve kind; /* without knots; the variant is the run's own text */
    bool mixes_transports;
    int sizes;
    int launches;
    double *bytes;  /* rising */
    lf_cell *cells; /* [size * launches + launch] */
} lf_series;

/* The sweep rows of a placed run, as lf_series in an order that does not depend on the rows'. */
GPtrArray *lf_gather_series(const lf_run *run, const lf_grid *grid, int launches, GError **error);

static inline lf_cell *lf_series_cell(const lf_series *series, int size, int launch)
{
    return &series->cells[(ptrdiff_t)size * series->launches + launch];
}

/* Sets a variance of the logarithm for each size, from the best evidence at hand: how launches
 * differ beyond their `offsets`, else how repeats differ, else how rough the curve is. */
void lf_estimate_noise(const lf_series *series, const double *offsets, double *variances);

typedef struct {
    double bytes;
    double log_s;
    int launch;
} lf_observation;

/* Sets the sizes and cells of `series`. Changes `observations`, an array of lf_observation. */
void lf_reduce_observations(GArray *observations, lf_series *series);

#endif
