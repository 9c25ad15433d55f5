/* A mixture of experts in the place of a layer's MLP. */
#ifndef LINKFIT_SIM_MODELS_FORWARD_EXPERTS_H
#define LINKFIT_SIM_MODELS_FORWARD_EXPERTS_H

#include "sim/models/forward/routing.h"

/* The MLPs of this rank's own experts, on the rows that reached them. */
void lf_local_experts(lf_pass *pass, const lf_routes *routes);
/* For routers: picks each token's experts and their weights from fp32 scores. */
void lf_top_k(const lf_pass *pass, const lf_routes *routes);

#endif
