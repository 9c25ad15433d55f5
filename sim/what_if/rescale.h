/* Carrying measured curves over to links that were not measured. */
#ifndef LINKFIT_SIM_WHAT_IF_RESCALE_H
#define LINKFIT_SIM_WHAT_IF_RESCALE_H

#include "profiles/calibration.h"

typedef enum { LF_CURVE_KEPT, LF_CURVE_RESCALED, LF_CURVE_DROPPED } lf_curve_fate;

/* Moves `curve` from the links of `before` to those of `after`, which has the same grid. A curve
 * that cannot be moved is left for the caller to drop. */
lf_curve_fate lf_rescale_curve(lf_curve *curve, const lf_profile *before, const lf_profile *after);

#endif
