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
    int slices;  /* the tensor-parallel ranks cut their tokens into so many, and each routes one */
    bool padded; /* so that the slices are equal */
    int sources; /* the data-parallel ranks whose tokens this rank routes */
    double tokens;
    double sent_rows; /* a row is one token for one of its experts */
    double received_rows;
    /* The local experts that get rows: those with one share more, and the rest. */
    lf_expert_load loads[LF_EXPERT_LOADS];
    double active_experts;
};

lf_routes lf_route(const lf_pass *pass);
lf_experts_shape lf_routed_shape(const lf_pass *pass, const lf_routes *routes);
/* The MLPs of this rank's own experts, on the rows that reached them. */
void lf_local_experts(const lf_pass *pass, const lf_routes *routes);

/* Routers, as a family's own code spells them out. An engine has one kernel for them all. */
void lf_softmax_router(const lf_pass *pass, const lf_routes *routes);
void lf_sigmoid_router(const lf_pass *pass, const lf_routes *routes);
void lf_fp32_router(const lf_pass *pass, const lf_routes *routes);
/* Scores the experts with the model's router, and gives each token its experts' weights. */
void lf_choose_experts(const lf_pass *pass, const lf_routes *routes);

#endif
