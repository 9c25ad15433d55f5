/* Carrying a profile to another grid, and its curves to other links. */
#ifndef LINKFIT_SIM_WHAT_IF_REGRID_H
#define LINKFIT_SIM_WHAT_IF_REGRID_H

#include "profiles/calibration.h"
#include "sim/what_if/derive.h"

/* Grids are matched from the innermost dimension, so tiers are added and removed at the outside.
 * An added tier starts as a copy of the outermost one, assumed. Curves of groups that no longer fit
 * are dropped. */
void lf_regrid(lf_derivation *derivation, const lf_grid *grid);

/* Removes the curve at `index`, and records that. */
void lf_drop_curve(lf_derivation *derivation, guint index);

typedef enum { LF_CURVE_KEPT, LF_CURVE_RESCALED, LF_CURVE_DROPPED } lf_curve_fate;

/* Moves `curve` from the links of `before` to those of `after`, which has the same grid. A curve
 * that cannot be moved is left for the caller to drop. */
lf_curve_fate lf_rescale_curve(lf_curve *curve, const lf_profile *before, const lf_profile *after);

#endif
