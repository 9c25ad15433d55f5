/* The bands of sizes in which two curves are compared, and each launch's times in them. */
#ifndef LINKFIT_HEALTH_DRIFT_BAND_H
#define LINKFIT_HEALTH_DRIFT_BAND_H

#include "profiles/calibration.h"

enum { LF_MOST_BANDS = 3 };

typedef struct {
    double from_bytes;
    double to_bytes;
} lf_band;

/* Splits the measured range where latency rules, where bandwidth does, and between the two, so
 * that a change in one is not diluted by sizes that it cannot move. Gives the count. */
int lf_split_into_bands(const lf_curve *curve, lf_band bands[LF_MOST_BANDS]);

/* The sizes (double) in `band` at which to compare; none where `current` does not reach it. */
GArray *lf_band_sizes(const lf_band *band, const lf_curve *baseline, const lf_curve *current);
bool lf_curve_has_knot(const lf_curve *curve, double bytes);

typedef struct {
    int launches;
    int sizes;
    double *log_s; /* [launch * sizes + size] */
    bool exact;    /* stated parameters, which have no spread */
} lf_readings;

/* Leaves out the launches that measured none of the sizes. */
lf_readings lf_read_curve(const lf_curve *curve, bool exact, const double *bytes, int sizes);
/* Leaves out launches that are far slower than the others, and by more than `least_excess` in log
 * time: at most one in four. Gives how many. */
int lf_drop_stray_launches(lf_readings *readings, double least_excess);
void lf_readings_clear(lf_readings *readings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lf_readings, lf_readings_clear)

#endif
