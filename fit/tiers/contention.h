/* Oversubscription and the cross-rail penalty, from streams between nodes. */
#ifndef LINKFIT_FIT_TIERS_CONTENTION_H
#define LINKFIT_FIT_TIERS_CONTENTION_H

#include "profiles/calibration.h"
#include "runs/run.h"

/* Smaller effects come from the hosts as easily as from the network, and move no purchase. */
#define LF_LEAST_SHARING_SLOWDOWN 0.10

/* Reads the contention rows of `run`, which is placed on the profile's grid. Sets what they reveal
 * of each network tier's oversubscription, rails and cross-rail figures, and nothing else, and adds
 * to `advice` what they cannot. `advice` may be NULL. */
void lf_fit_contention(const lf_run *run, lf_profile *profile, GPtrArray *advice);

#endif
