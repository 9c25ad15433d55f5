#include "sim/models/forward/experts.h"
#include "sim/models/forward/operators.h"

static double score_count(const lf_pass *pass, const lf_routes *routes)
{
    return routes->tokens * pass->model->experts.routed;
}

/* The weight and the index of each token's experts. */
static double choice_bytes(const lf_routes *routes)
{
    return lf_fp32(routes->sent_rows) + lf_int64(routes->sent_rows);
}

static void score(const lf_pass *pass, const lf_routes *routes)
{
    lf_matmul(pass, (lf_linear){"router.scores", routes->tokens, pass->hidden,
                                pass->model->experts.routed, false});
}

static void top_k(const lf_pass *pass, const lf_routes *routes)
{
    lf_move(pass, "router.top_k", lf_fp32(score_count(pass, routes)), choice_bytes(routes));
}

void lf_softmax_router(const lf_pass *pass, const lf_routes *routes)
{
    double scores = lf_fp32(score_count(pass, routes));
    double per_token = lf_fp32(routes->tokens);
    score(pass, routes);
    lf_move(pass, "router.to_fp32", lf_fp16(score_count(pass, routes)), scores);
    if (pass->compiled) {
        /* The compiler takes the softmax apart, and does not fuse it again. */
        lf_move(pass, "router.max", scores, per_token);
        lf_move(pass, "router.subtract", scores + per_token, scores);
        lf_move(pass, "router.exp", scores, scores);
        lf_move(pass, "router.sum", scores, per_token);
        lf_move(pass, "router.divide", scores + per_token, scores);
    } else {
        lf_move(pass, "router.softmax", scores, scores);
    }
    top_k(pass, routes);
}

/* A bias on each expert's score counts for the choice, but not for the weight. */
void lf_sigmoid_router(const lf_pass *pass, const lf_routes *routes)
{
    double scores = lf_fp32(score_count(pass, routes));
    score(pass, routes);
    lf_move(pass, "router.to_fp32", lf_fp16(score_count(pass, routes)), scores);
    lf_move(pass, "router.sigmoid", scores, scores);
    lf_move(pass, "router.add_bias", scores + lf_fp16(pass->model->experts.routed), scores);
    top_k(pass, routes);
    lf_move(pass, "router.gather", scores, choice_bytes(routes));
}

/* It scores in fp32, and before the tokens are sliced. Each expert has a bias on its score. */
void lf_fp32_router(const lf_pass *pass, const lf_routes *routes)
{
    double experts = pass->model->experts.routed;
    double tokens = pass->tokens * routes->sources;
    double inputs = tokens * pass->hidden;
    double weights = experts * pass->hidden;
    lf_move(pass, "router.to_fp32", lf_fp16(inputs), lf_fp32(inputs));
    if (!pass->compiled) {
        lf_move(pass, "router.to_fp32", lf_fp16(weights), lf_fp32(weights));
    }
    lf_fp32_matmul(pass, (lf_linear){"router.scores", tokens, pass->hidden, experts, false},
                   lf_fp16(weights + experts));
    if (routes->padded) {
        lf_move(pass, "router.pad", lf_fp32(tokens * experts),
                lf_fp32(score_count(pass, routes) * routes->slices));
    }
    top_k(pass, routes);
}

/* Each rank scores its own tokens, so the scores take a gather of their own, as in vllm-ascend's
 * PrepareAndFinalizeWithAllGather. */
static void score_at_sources(const lf_pass *pass, const lf_routes *routes)
{
    lf_routes own = *routes;
    own.tokens /= routes->sources;
    score(pass, &own);
    lf_all_gather(pass, lf_stage_ranks(pass->workload, routes->sources, pass->tensor_parallel.size),
                  lf_fp16(score_count(pass, &own)));
}

void lf_choose_experts(const lf_pass *pass, const lf_routes *routes)
{
    const lf_expert_shape *experts = &pass->model->experts;
    if (pass->engine_kernels) {
        score_at_sources(pass, routes);
        lf_vector(pass, routes->tokens, experts->routed,
                  &(lf_work){.name = "moe_gating",
                             .bytes = lf_fp32(score_count(pass, routes)) + choice_bytes(routes)});
        return;
    }
    double weights = lf_fp32(routes->sent_rows);
    double sums = lf_fp32(routes->tokens);
    experts->router(pass, routes);
    if (experts->normalised) {
        lf_move(pass, "router.sum_weights", weights, sums);
        lf_move(pass, "router.normalise", weights + sums, weights);
    }
    lf_move(pass, "router.to_fp16", weights, lf_fp16(routes->sent_rows));
}
