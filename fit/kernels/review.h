/* What a user should know of a fit of kernels. */
#ifndef LINKFIT_FIT_KERNELS_REVIEW_H
#define LINKFIT_FIT_KERNELS_REVIEW_H

#include "fit/kernels/cases.h"

/* Adds warnings and advice to the profile's calibration. */
void lf_review_kernels(const lf_timed_cases *all, const lf_profile *profile);

#endif
