/* The compute probes to a profile's compute and memory efficiency and its two launch costs. */
#ifndef LINKFIT_FIT_KERNELS_COMPUTE_H
#define LINKFIT_FIT_KERNELS_COMPUTE_H

#include "profiles/profile.h"
#include "runs/run.h"

/* Sets the figures that the matmul, memory and launch rows determine, and adds warnings and advice
 * to the profile's calibration. Refuses a row that does not say what was run. */
bool lf_fit_compute(const lf_run *run, lf_profile *profile, GError **error);

#endif
