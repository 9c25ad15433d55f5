/* Moving a profile to another grid. */
#ifndef LINKFIT_SIM_WHAT_IF_REGRID_H
#define LINKFIT_SIM_WHAT_IF_REGRID_H

#include "profiles/calibration.h"
#include "sim/what_if/derive.h"

/* Grids are matched from the innermost dimension, so tiers are added and removed at the outside.
 * An added tier starts as a copy of the outermost one, assumed. Curves of groups that no longer fit
 * are dropped. */
void lf_regrid(lf_derivation *derivation, const lf_grid *grid);

/* Removes the curve at `index`, whose shape is on `grid`, and records that. */
void lf_drop_curve(lf_derivation *derivation, guint index, const lf_grid *grid);

#endif
