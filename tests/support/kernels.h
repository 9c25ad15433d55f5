/* Shorthand for tests of the kernel model. A failure fails the test. */
#ifndef LINKFIT_TESTS_SUPPORT_KERNELS_H
#define LINKFIT_TESTS_SUPPORT_KERNELS_H

#include "runs/run.h"
#include "sim/kernels/predict.h"

#define NOMINAL_DIE "ATLAS_800_A3_752T_128G_DIE"
#define MEASURED_DIE NOMINAL_DIE "_MEASURED"

/* `like` gives the operation, the variant, the shape and the mode. */
lf_kernel_prediction predict_kernel(const lf_profile *profile, lf_sample like);
lf_sample product_row(const char *variant, const char *shape, double seconds);

#endif
