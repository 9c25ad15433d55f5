/* From a run's kernel rows to a profile's kernel model. docs/kernels.md describes the method. */
#ifndef LINKFIT_FIT_KERNELS_KERNELS_H
#define LINKFIT_FIT_KERNELS_KERNELS_H

#include "profiles/profile.h"
#include "runs/run.h"

/* Gives `profile` the kernel formula of `donor`, without its correction, which holds for the
 * donor's own machine. The terms are relative to a device's peaks, and count as extrapolated.
 * Refuses a donor that has no fitted formula. */
bool lf_borrow_kernel_formula(lf_profile *profile, const lf_profile *donor, GError **error);

/* Sets the terms that the rows determine and the measured shapes, and adds warnings and advice to
 * the calibration. The links must be fitted first, since fused kernels use them. Refuses a row
 * that does not say what was run. */
bool lf_fit_kernels(const lf_run *run, lf_profile *profile, GError **error);

#endif
