/* Reading a time off one fitted curve. */
#ifndef LINKFIT_SIM_NETWORK_CURVE_H
#define LINKFIT_SIM_NETWORK_CURVE_H

#include "profiles/calibration.h"

/* Whether `bytes` lies in the measured range. */
bool lf_curve_covers(const lf_curve *curve, double bytes);
/* Pooled over the launches. Outside the measured range the curve is continued, and the interval
 * widens with the distance. */
lf_estimate lf_curve_estimate(const lf_curve *curve, double bytes);
double lf_curve_seconds(const lf_curve *curve, double bytes);
/* One launch's own fit. NaN where that launch did not measure around this size. */
double lf_curve_launch_seconds(const lf_curve *curve, int launch, double bytes);

/* "all_reduce, 16 ranks as 1x8x2, isolated, ring, 4 at once". */
char *lf_curve_label(const lf_curve *curve);

#endif
