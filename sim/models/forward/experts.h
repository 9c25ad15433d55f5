/* A mixture of experts: which tokens a rank routes, and the rows that its own experts get. */
#ifndef LINKFIT_SIM_MODELS_FORWARD_EXPERTS_H
#define LINKFIT_SIM_MODELS_FORWARD_EXPERTS_H

#include "sim/models/forward/pass.h"

typedef struct {
    int experts;
    double rows; /* of each */
} lf_expert_load;

enum { LF_EXPERT_LOADS = 2 };

struct lf_routes {
    bool sliced; /* each tensor-parallel rank routes its own slice of the tokens */
    bool padded; /* so that the slices are equal */
    double tokens;
    double sent_rows; /* a row is one token for one of its experts */
    double received_rows;
    /* The local experts that get rows: those with one share more, and the rest. */
    lf_expert_load loads[LF_EXPERT_LOADS];
    int active_experts;
};

lf_routes lf_route(const lf_pass *pass);
lf_experts_shape lf_routed_shape(const lf_pass *pass, const lf_routes *routes);
/* The MLPs of this rank's own experts, on the rows that reached them. */
void lf_local_experts(lf_pass *pass, const lf_routes *routes);
/* For routers: picks each token's experts and their weights from fp32 scores. */
void lf_top_k(const lf_pass *pass, const lf_routes *routes);

#endif
