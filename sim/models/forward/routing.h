/* Which tokens a rank routes, and how many rows its own experts get. */
#ifndef LINKFIT_SIM_MODELS_FORWARD_ROUTING_H
#define LINKFIT_SIM_MODELS_FORWARD_ROUTING_H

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

#endif
