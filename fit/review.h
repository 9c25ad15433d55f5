/* Reading a fitted profile as an expert would: what is implausible, and what is missing. */
#ifndef LINKFIT_FIT_REVIEW_H
#define LINKFIT_FIT_REVIEW_H

#include "profiles/calibration.h"

/* Refuses a pair or a collective whose ports carried more than twice their tier's nominal
 * bandwidth. */
bool lf_check_speeds(const lf_profile *profile, GError **error);
/* Adds warnings, and for each figure that is not measured, the measurement that would give it. */
void lf_review_fit(lf_profile *profile);

#endif
