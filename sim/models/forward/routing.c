#include "sim/models/forward/experts.h"

#include <math.h>

static void set_loads(lf_routes *routes, lf_expert_load heavy, lf_expert_load light)
{
    if (light.rows <= 0) {
        light.experts = 0;
    }
    routes->loads[0] = heavy;
    routes->loads[1] = light;
    routes->active_experts = heavy.experts + light.experts;
    routes->received_rows = heavy.experts * heavy.rows + light.experts * light.rows;
}

/* Every rank deals its rows out from expert 0 on, so rank 0 gets all the remainders. */
static void deal_from_first_expert(const lf_pass *pass, lf_routes *routes)
{
    double senders = pass->expert_parallel.size;
    double all_experts = pass->model->experts.routed;
    double share = floor(routes->sent_rows / all_experts);
    int heavy = (int)CLAMP(routes->sent_rows - share * all_experts, 0, pass->local_experts);
    set_loads(routes, (lf_expert_load){heavy, senders * (share + 1)},
              (lf_expert_load){(int)pass->local_experts - heavy, senders * share});
}

/* All ranks' rows spread evenly over all experts; rank 0 stands for the busiest. */
static void deal_evenly(const lf_pass *pass, lf_routes *routes)
{
    const lf_expert_shape *experts = &pass->model->experts;
    double senders = pass->expert_parallel.size;
    double even = senders * routes->sent_rows * pass->local_experts / experts->routed;
    /* No token goes to one expert twice. */
    double most = senders * routes->tokens * MIN(experts->per_token, pass->local_experts);
    double rows = fmin(ceil(even * pass->execution->routing_skew), most);
    double share = floor(rows / pass->local_experts);
    int heavy = (int)CLAMP(rows - share * pass->local_experts, 0, pass->local_experts);
    set_loads(routes, (lf_expert_load){heavy, share + 1},
              (lf_expert_load){(int)pass->local_experts - heavy, share});
}

lf_routes lf_route(const lf_pass *pass)
{
    int ep = pass->expert_parallel.size;
    int tp = pass->tensor_parallel.size;
    int dp = pass->data_parallel.size;
    lf_routes routes = {.sliced = ep > 1 && ep != dp, .tokens = pass->tokens};
    if (routes.sliced) {
        routes.tokens = ceil(pass->tokens / tp);
        routes.padded = routes.tokens * tp > pass->tokens;
    } else if (ep == 1) {
        routes.tokens = pass->tokens * dp;
    }
    routes.sent_rows = routes.tokens * pass->model->experts.per_token;
    if (pass->execution->routing != LF_ROUTING_REFERENCE) {
        deal_evenly(pass, &routes);
    } else {
        deal_from_first_expert(pass, &routes);
    }
    return routes;
}

lf_experts_shape lf_routed_shape(const lf_pass *pass, const lf_routes *routes)
{
    return (lf_experts_shape){.tokens = routes->tokens,
                              .hidden = pass->hidden,
                              .width = pass->expert_width,
                              .rows = routes->received_rows,
                              .active = routes->active_experts,
                              .experts = pass->model->experts.routed,
                              .top_k = pass->model->experts.per_token,
                              .ranks = pass->expert_parallel.size};
}
