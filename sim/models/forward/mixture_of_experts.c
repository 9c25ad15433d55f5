#include "sim/models/forward/experts.h"
#include "sim/models/forward/layer.h"
#include "sim/models/forward/operators.h"

void lf_top_k(const lf_pass *pass, const lf_routes *routes)
{
    lf_move(pass, "router.top_k", lf_fp32(routes->tokens * pass->model->experts.routed),
            lf_fp32(routes->sent_rows) + lf_int64(routes->sent_rows));
}

static void choose_experts(const lf_pass *pass, const lf_routes *routes)
{
    double weights = lf_fp32(routes->sent_rows);
    double sums = lf_fp32(routes->tokens);
    pass->model->experts.router(pass, routes);
    if (pass->model->experts.normalised) {
        lf_move(pass, "router.sum_weights", weights, sums);
        lf_move(pass, "router.normalise", weights + sums, weights);
    }
    lf_move(pass, "router.to_fp16", weights, lf_fp16(routes->sent_rows));
}

static bool fuses(const lf_pass *pass, const lf_routes *routes, bool measured)
{
    enum { MOST_FUSED_TOKENS = 512 }; /* of a rank: the limit of aclnnMoeDistributeDispatchV2 */
    lf_expert_exchange exchange = pass->execution->expert_exchange;
    return pass->expert_parallel.size > 1 &&
           (exchange == LF_EXCHANGE_FUSED || (exchange == LF_EXCHANGE_MEASURED && measured) ||
            (exchange == LF_EXCHANGE_ENGINE && routes->tokens <= MOST_FUSED_TOKENS));
}

static void fused_exchange(const lf_pass *pass, const lf_routes *routes, lf_op op, double sent,
                           double received)
{
    lf_experts_shape shape = lf_routed_shape(pass, routes);
    lf_kernel_call kernel = {.kind = op == LF_OP_DISPATCH ? LF_KERNEL_DISPATCH : LF_KERNEL_COMBINE,
                             .precision = op == LF_OP_DISPATCH && pass->quantized
                                              ? LF_PRECISION_INT8
                                              : LF_PRECISION_BF16,
                             .shape.experts = &shape,
                             .parts = &(lf_work){.name = lf_op_names[op], .bytes = sent + received},
                             .part_count = 1};
    lf_all_to_all(pass, &kernel, op, sent, received);
}

static void dispatch(const lf_pass *pass, const lf_routes *routes)
{
    double sent = lf_fp16(routes->sent_rows * pass->hidden);
    double received = lf_fp16(routes->received_rows * pass->hidden);
    if (fuses(pass, routes, pass->observer->fused_dispatch)) {
        fused_exchange(pass, routes, LF_OP_DISPATCH, sent, received);
        return;
    }
    lf_move(pass, "routing.sort",
            lf_fp16(routes->tokens * pass->hidden) + lf_int64(routes->sent_rows), sent);
    lf_all_to_all(pass, NULL, LF_OP_ALL_TO_ALL, sent, received);
}

/* Rows arrive in the order of their senders; each expert needs its own together. */
static void arrange_by_expert(lf_pass *pass, const lf_routes *routes)
{
    double received = lf_fp16(routes->received_rows * pass->hidden);
    for (int i = 0; !pass->compiled && i < LF_EXPERT_LOADS; i++) {
        double rows = lf_fp16(routes->loads[i].rows * pass->hidden);
        pass->calls = routes->loads[i].experts;
        if (pass->calls > 0) {
            lf_move(pass, "routing.collect", rows, rows);
        }
    }
    pass->calls = 1;
    bool some_idle = pass->expert_parallel.size > 1 && routes->active_experts < pass->local_experts;
    if (!pass->compiled || some_idle) {
        lf_move(pass, "routing.join", received, received);
    }
}

static void combine(const lf_pass *pass, const lf_routes *routes)
{
    double computed = lf_fp16(routes->received_rows * pass->hidden);
    double returned = lf_fp16(routes->sent_rows * pass->hidden);
    if (!pass->compiled || pass->local_experts > 1) {
        lf_move(pass, "routing.join", computed, computed);
    }
    if (fuses(pass, routes, pass->observer->fused_combine)) {
        fused_exchange(pass, routes, LF_OP_COMBINE, computed, returned);
        return;
    }
    lf_all_to_all(pass, NULL, LF_OP_ALL_TO_ALL, computed, returned);
    lf_move(pass, "routing.unsort", returned + lf_int64(routes->sent_rows), returned);
    lf_move(pass, "routing.weight", returned + lf_fp16(routes->sent_rows), returned);
    lf_move(pass, "routing.sum", returned, lf_fp16(routes->tokens * pass->hidden));
}

/* Every rank holds them whole. */
static void shared_experts(const lf_pass *pass, const lf_routes *routes)
{
    const lf_expert_shape *experts = &pass->model->experts;
    lf_swiglu_mlp(pass, (lf_mlp){.gate_up_name = "shared_gate_up_proj",
                                 .down_name = "shared_down_proj",
                                 .rows = routes->tokens,
                                 .width = (double)experts->shared * experts->width,
                                 .ranks = {.size = 1}});
    lf_add(pass, "shared_add", routes->tokens * pass->hidden);
}

/* From the router to the weighted sum of the experts' outputs. */
static void run(lf_pass *pass)
{
    lf_routes routes = lf_route(pass);
    double input = lf_fp16(pass->tokens * pass->hidden);
    double slice = lf_fp16(routes.tokens * pass->hidden);

    if (pass->expert_parallel.size == 1) {
        lf_all_gather(pass, pass->data_parallel, input);
    }
    if (routes.padded) {
        lf_move(pass, "routing.pad", input, slice * pass->tensor_parallel.size);
    }
    choose_experts(pass, &routes);
    dispatch(pass, &routes);
    arrange_by_expert(pass, &routes);
    lf_local_experts(pass, &routes);
    combine(pass, &routes);
    if (pass->model->experts.shared > 0) {
        shared_experts(pass, &routes);
    }
    if (routes.sliced) {
        lf_all_gather(pass, pass->tensor_parallel, slice);
    }
}

const lf_feed_forward lf_experts = {.layer_name = "expert layer", .run = run};
