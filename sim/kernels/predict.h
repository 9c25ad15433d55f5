/* The time of one kernel that is known by its shape. */
#ifndef LINKFIT_SIM_KERNELS_PREDICT_H
#define LINKFIT_SIM_KERNELS_PREDICT_H

#include "runs/group.h"
#include "sim/kernels/model.h"

typedef struct {
    lf_estimate time_s;
    double formula_s; /* without the correction */
    lf_source source;
    const char *basis; /* a constant phrase */
    lf_bound bound;
} lf_kernel_prediction;

/* Of any kernel but dispatch and combine, which exchange.h has. `group` holds the ranks of fused
 * experts; NULL stands for the first ones. It leaves the model without a lean. */
bool lf_predict_kernel(lf_kernel_model *model, const lf_kernel_case *kernel, lf_mode mode,
                       const lf_group *group, lf_kernel_prediction *prediction, GError **error);

#endif
