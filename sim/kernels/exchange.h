/* Fused dispatch and combine. On a tier where they were swept, their own curve times them. Anywhere
 * else they are the network's all-to-all of the bytes on the wire, plus the kernel's fixed cost. */
#ifndef LINKFIT_SIM_KERNELS_EXCHANGE_H
#define LINKFIT_SIM_KERNELS_EXCHANGE_H

#include "runs/kernel_case.h"
#include "sim/network/predict/predict.h"

/* Of lf_expert_exchange_bytes, for ranks whose outermost tier this is. */
double lf_share_on_wire(const lf_profile *profile, int tier, lf_op op, lf_precision precision);
const lf_parameter *lf_expert_exchange_cost(const lf_profile *profile, lf_op op);
/* Of such an all-to-all and that cost together: never measured, as the kernel itself was not. */
lf_source lf_expert_exchange_source(lf_source of_wire, const lf_parameter *cost);

/* The all-to-all alone. */
bool lf_predict_expert_wire(const lf_profile *profile, lf_transfer transfer, lf_precision precision,
                            lf_prediction *prediction, GError **error);
bool lf_predict_expert_exchange(const lf_profile *profile, const lf_transfer *transfer,
                                lf_precision precision, lf_prediction *prediction, GError **error);

#endif
