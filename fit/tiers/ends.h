/* What the two ends of a curve show: the time for no bytes, and the cost of one more byte. */
#ifndef LINKFIT_FIT_TIERS_ENDS_H
#define LINKFIT_FIT_TIERS_ENDS_H

#include "profiles/calibration.h"

/* Which of a curve's rows of times to read: a launch's number, or one of these. */
typedef int lf_view;
enum { LF_VIEW_POOLED = -1, LF_VIEW_LOW = -2, LF_VIEW_HIGH = -3 };

typedef struct {
    const lf_curve *curve;
    int small_knots; /* those in which the bytes hardly count; 0 where none was measured */
    int slope_knot;  /* the slope is taken from here on */
    int large_knot;  /* the first of the largest sizes */
    bool is_ample;   /* the largest size is past small-message protocols and burst allowances */
    bool shows_rate; /* the largest sizes saturate the link */
} lf_ends;

lf_ends lf_find_ends(const lf_curve *curve);
const double *lf_view_seconds(const lf_curve *curve, lf_view view);
/* Both are NaN where the view does not show them. */
double lf_empty_seconds(const lf_ends *ends, lf_view view);
double lf_seconds_per_byte(const lf_ends *ends, lf_view view);

#endif
