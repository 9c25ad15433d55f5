/* A kernel's time on one profile: the formula times the correction, with its source. */
#ifndef LINKFIT_SIM_KERNELS_MODEL_H
#define LINKFIT_SIM_KERNELS_MODEL_H

#include "sim/kernels/correction.h"

/* What timing kernels needs of a profile, worked out once. The profile must outlive it. */
typedef struct {
    lf_kernel_rates rates;
    lf_source sources[LF_TERM_COUNT];
    lf_measured_shapes *shapes; /* NULL where the profile has none */

    lf_lean lean;
    double misfit_share;
    lf_kernel_rates leaning_rates;
} lf_kernel_model;

lf_kernel_model lf_kernel_model_of(const lf_profile *profile);
void lf_kernel_model_clear(lf_kernel_model *model);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lf_kernel_model, lf_kernel_model_clear)
/* From now on times lie at that end of their 95% interval. Each kernel's error on held-out shapes
 * counts by `misfit_share`, since the errors of several kernels partly cancel. */
void lf_kernel_model_lean(lf_kernel_model *model, lf_lean lean, double misfit_share);

/* Gives each part of a step's kernel its time. Refuses a data type for which the device has no
 * rate. */
bool lf_time_kernel(const lf_kernel_model *model, const lf_kernel_call *kernel, lf_mode mode,
                    lf_timing *timings, GError **error);
/* The same in any setting, corrected by the timings of `op`. `exchanges_s` is the time that a
 * fused kernel spends on the network, and goes to its first part. */
bool lf_time_kernel_as(const lf_kernel_model *model, lf_op op, const lf_kernel_call *kernel,
                       lf_kernel_setting setting, double exchanges_s, lf_timing *timings,
                       GError **error);

#endif
