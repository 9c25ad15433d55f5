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
/* The least time at this size or any larger one, which never falls with size. */
double lf_curve_least_seconds(const lf_curve *curve, double bytes);
/* Past the largest size. The less the bytes counted there, the more `expected_s_per_byte` takes the
 * place of the curve's own slope. It may be NaN. */
double lf_curve_seconds_beyond(const lf_curve *curve, double bytes, double expected_s_per_byte);
/* Whether the fixed cost takes most of the time at the smallest size. */
bool lf_curve_shows_fixed_cost(const lf_curve *curve);
/* The time for no bytes. Where no size was small enough to show it, `expected_s`, which may be NaN.
 */
double lf_curve_fixed_seconds(const lf_curve *curve, double expected_s);
/* One launch's own fit. NaN where that launch did not measure around this size. */
double lf_curve_launch_seconds(const lf_curve *curve, int launch, double bytes);

/* "all_reduce, 16 ranks in one server (1x8x2), isolated, ring, 4 at once". */
char *lf_curve_label(const lf_curve *curve, const lf_grid *grid);
/* The time of a small message in the tier's fastest ping-pong; NaN where none shows it. */
double lf_measured_one_way_seconds(const lf_profile *profile, int tier);

#endif
