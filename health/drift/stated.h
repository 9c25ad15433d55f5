/* Curves for a profile that was not measured, so that it can be compared like one that was. */
#ifndef LINKFIT_HEALTH_DRIFT_STATED_H
#define LINKFIT_HEALTH_DRIFT_STATED_H

#include "profiles/calibration.h"

/* What `profile` predicts for the kinds and sizes of the curves in `like`, or for a standard set
 * on each tier where that is NULL. Leaves out what the profile cannot predict. */
lf_calibration *lf_stated_curves(const lf_profile *profile, const lf_calibration *like);

#endif
