/* The launches of a series pooled into one point for each size, with its noise. */
#ifndef LINKFIT_FIT_CURVES_POINTS_H
#define LINKFIT_FIT_CURVES_POINTS_H

#include "fit/curves/series.h"

typedef struct {
    double bytes;
    double seconds;
    double variance;      /* of the logarithm of `seconds`, apart from shifts of whole launches */
    double cell_variance; /* the same for one launch */
    bool repeated;        /* measured more than once */
} lf_point;

typedef struct {
    int count;
    lf_point at[LF_MOST_SERIES_SIZES];
} lf_points;

static inline double lf_chord_seconds(const lf_point *from, const lf_point *to, double bytes)
{
    double share = (bytes - from->bytes) / (to->bytes - from->bytes);
    return from->seconds + share * (to->seconds - from->seconds);
}

/* Takes gross outliers out of `series`, and gives how many samples those were. A size that a
 * launch lacks between two close ones gets a time, and keeps a count of 0. */
int lf_pool_launches(lf_series *series, lf_points *points);

/* `points` are those of `series`, at least two. Free the result with lf_curve_clear. */
lf_curve lf_fit_curve(const lf_series *series, const lf_points *points);

#endif
