/* The latency, bandwidth and efficiency of each tier, and the static cost that they share. */
#ifndef LINKFIT_FIT_TIERS_FIGURES_H
#define LINKFIT_FIT_TIERS_FIGURES_H

#include "profiles/calibration.h"

/* From the curves of `profile`, whose wiring is already fitted and whose other figures are still
 * nominal. Sets what the curves show, with each launch's own fit, and records the links. */
void lf_fit_tier_figures(lf_profile *profile, int launches);

#endif
