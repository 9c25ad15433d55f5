#include "sim/models/forward/experts.h"

#include <gsl/gsl_cdf.h>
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

static void spread_rows(lf_routes *routes, double rows, double experts)
{
    double share = floor(rows / experts);
    int heavy = (int)CLAMP(rows - share * experts, 0, experts);
    set_loads(routes, (lf_expert_load){heavy, share + 1},
              (lf_expert_load){(int)experts - heavy, share});
}

/* All ranks' rows spread evenly over all experts; rank 0 stands for the busiest. */
static void deal_evenly(const lf_pass *pass, lf_routes *routes)
{
    const lf_expert_shape *experts = &pass->model->experts;
    double senders = pass->expert_parallel.size;
    double even = senders * routes->sent_rows * pass->local_experts / experts->routed;
    /* No token goes to one expert twice. */
    double most = senders * routes->tokens * MIN(experts->per_token, pass->local_experts);
    spread_rows(routes, fmin(ceil(even * pass->execution->routing_skew), most),
                pass->local_experts);
}

/* How many standard deviations the largest of `count` normal values lies above their mean, by
 * Blom's approximation. */
static double expected_maximum(int count)
{
    const double blom_offset = 0.375;
    return gsl_cdf_ugaussian_Pinv((count - blom_offset) / (count + 1 - 2 * blom_offset));
}

/* The rows and the active experts of a rank are binomial, and a layer waits for the largest. The
 * tokens that pad a slice are masked out, and go to no expert. */
static void deal_at_random(const lf_pass *pass, lf_routes *routes)
{
    const lf_expert_shape *experts = &pass->model->experts;
    int ranks = pass->expert_parallel.size;
    double local = pass->local_experts;
    double tokens = MIN(pass->stage_tokens, ranks * routes->tokens);
    double skew = pass->execution->routing_skew;
    double skewed_tokens = tokens * (ranks > 1 ? skew : MIN(skew, 1));
    double chosen = (double)experts->per_token / experts->routed; /* an expert, by one token */
    double deviations = expected_maximum(ranks) * sqrt(1 - local / experts->routed);

    double mean_rows = skewed_tokens * chosen * local;
    double rows = CLAMP(mean_rows + deviations * sqrt(mean_rows * (1 - chosen)), 1,
                        tokens * MIN(experts->per_token, local));
    double idle = pow(1 - chosen, skewed_tokens);
    double active = local * (1 - idle) + deviations * sqrt(local * idle * (1 - idle));
    active = CLAMP(active, 1, MIN(local, rows));

    spread_rows(routes, round(rows), round(active));
    routes->received_rows = rows;
    routes->active_experts = active;
}

/* The ranks over which an expert is split must all route the same tokens. msmodeling knows the
 * three usual layouts, and slices the tokens of any other as if the experts were whole. */
static lf_routes choose_tokens(const lf_pass *pass)
{
    int tp = pass->tensor_parallel.size;
    int split = pass->expert_tensor_parallel.size;
    bool usual = split == 1 || split == tp || pass->expert_parallel.size == 1;
    if (!usual && !lf_corrects(pass, LF_CORRECT_SPLIT_EXPERTS)) {
        split = 1;
    }
    lf_routes routes = {.slices = MAX(tp / split, 1), .sources = (split - 1) / tp + 1};
    double slice = ceil(pass->tokens / routes.slices);
    routes.padded = slice * routes.slices > pass->tokens;
    routes.tokens = slice * routes.sources;
    return routes;
}

lf_routes lf_route(const lf_pass *pass)
{
    lf_routes routes = choose_tokens(pass);
    routes.sent_rows = routes.tokens * pass->model->experts.per_token;
    if (pass->execution->routing == LF_ROUTING_RANDOM) {
        deal_at_random(pass, &routes);
    } else if (pass->execution->routing == LF_ROUTING_BALANCED) {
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
