/* The kernel model's own error, on shapes that it did not see. */
#ifndef LINKFIT_FIT_KERNELS_HELD_OUT_H
#define LINKFIT_FIT_KERNELS_HELD_OUT_H

#include "fit/kernels/terms.h"

/* Fits formula and correction four times, each time without a quarter of the weight and head
 * shapes at all their batch sizes. Sets `errors[op]` where enough shapes were measured. */
void lf_hold_out_kernels(const GPtrArray *cases, const lf_term_fit *fit, lf_kernel_errors *errors);

#endif
