/* The lines that a measured curve is drawn against. */
#ifndef LINKFIT_REPORTS_PAGE_LINES_H
#define LINKFIT_REPORTS_PAGE_LINES_H

#include "profiles/calibration.h"

#define LF_NOMINAL_STYLE "with lines linecolor rgb '#666666' linewidth 1.5 dashtype 2"
#define LF_REFERENCE_STYLE "with lines linecolor rgb '#009E73' linewidth 2 dashtype 4"
#define LF_REFERENCE_TITLE "a published Atlas A3"

/* The built-in profile from published measurements of the same kind of machine, or NULL. */
lf_profile *lf_reference_profile(const lf_profile *profile);
/* What `profile` predicts for the curve's operation and shape. NaN where `profile` is NULL or
 * cannot say, and with `measured_only` also where that was not measured. */
double lf_line_seconds(const lf_profile *profile, const lf_curve *curve, double bytes,
                       bool measured_only);
/* Rising sizes (double) across the curve, its knots among them. */
GArray *lf_line_sizes(const lf_curve *curve);

#endif
