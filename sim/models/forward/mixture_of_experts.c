#include "sim/models/forward/experts.h"
#include "sim/models/forward/layer.h"
#include "sim/models/forward/operators.h"

#include <math.h>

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

static void dispatch(lf_pass *pass, const lf_routes *routes)
{
    double sent = lf_fp16(routes->sent_rows * pass->hidden);
    double received = lf_fp16(routes->received_rows * pass->hidden);
    if (fuses(pass, routes, pass->observer->fused_dispatch)) {
        fused_exchange(pass, routes, LF_OP_DISPATCH, sent, received);
        return;
    }
    lf_move(pass, "routing.sort",
            lf_fp16(routes->tokens * pass->hidden) + lf_int64(routes->sent_rows), sent);
    if (!pass->engine_kernels) {
        lf_all_to_all(pass, NULL, LF_OP_ALL_TO_ALL, sent, received);
        arrange_by_expert(pass, routes);
    } else if (pass->expert_parallel.size > 1) {
        /* An engine quantises the rows before it sends them. */
        double narrowing = pass->quantized ? lf_int8(1) / lf_fp16(1) : 1;
        lf_all_to_all(pass, NULL, LF_OP_ALL_TO_ALL, narrowing * sent, narrowing * received);
        lf_move(pass, "routing.sort", narrowing * received, narrowing * received);
    }
}

static void combine(const lf_pass *pass, const lf_routes *routes)
{
    double computed = lf_fp16(routes->received_rows * pass->hidden);
    double returned = lf_fp16(routes->sent_rows * pass->hidden);
    double summed = lf_fp16(routes->tokens * pass->hidden);
    if (fuses(pass, routes, pass->observer->fused_combine)) {
        fused_exchange(pass, routes, LF_OP_COMBINE, computed, returned);
        return;
    }
    if (pass->engine_kernels ? pass->expert_parallel.size > 1
                             : !pass->compiled || pass->local_experts > 1) {
        lf_move(pass, "routing.join", computed, computed);
    }
    lf_all_to_all(pass, NULL, LF_OP_ALL_TO_ALL, computed, returned);
    if (!pass->engine_kernels) {
        lf_move(pass, "routing.unsort", returned + lf_int64(routes->sent_rows), returned);
        lf_move(pass, "routing.weight", returned + lf_fp16(routes->sent_rows), returned);
    }
    lf_move(pass, "routing.sum", returned, summed);
}

/* They are split over `ranks`, whose parts are summed together with the routed experts'. */
static void shared_experts(const lf_pass *pass, double tokens, int ranks)
{
    const lf_expert_shape *experts = &pass->model->experts;
    double output = lf_fp16(tokens * pass->hidden);
    if (experts->shared_width == 0) {
        return;
    }
    lf_swiglu_mlp(pass, (lf_mlp){.gate_up_name = "shared_gate_up_proj",
                                 .down_name = "shared_down_proj",
                                 .rows = tokens,
                                 .width = ceil(experts->shared_width / ranks),
                                 .ranks = {.size = 1}});
    if (experts->gates_shared) {
        /* The compiler makes its one column a part of the gate and up projection. */
        if (!pass->compiled || pass->engine_kernels) {
            lf_project(pass, (lf_linear){"shared_gate", tokens, pass->hidden, 1, false});
        }
        lf_move(pass, "shared_gate.sigmoid", lf_fp16(tokens), lf_fp16(tokens));
        lf_move(pass, "shared_gate.multiply", output + lf_fp16(tokens), output);
    }
    lf_add(pass, "shared_add", tokens * pass->hidden);
}

/* From the router to the weighted sum of the experts' outputs. */
static void run(lf_pass *pass)
{
    lf_routes routes = lf_route(pass);
    int tp = pass->tensor_parallel.size;
    lf_ranks same_slice = {.size = tp / routes.slices, .stride = 1};
    lf_ranks slices = {.size = routes.slices, .stride = same_slice.size};
    lf_ranks sources = lf_stage_ranks(pass->workload, routes.sources, tp);
    double own_tokens = routes.tokens / routes.sources;
    double slice = lf_fp16(own_tokens * pass->hidden);

    lf_gather_tokens(pass, same_slice.size);
    lf_all_gather(pass, sources, slice);
    if (routes.padded && !pass->split_norms) {
        lf_move(pass, "routing.pad", lf_fp16(pass->tokens * pass->hidden), slice * routes.slices);
    }
    lf_choose_experts(pass, &routes);
    dispatch(pass, &routes);
    lf_local_experts(pass, &routes);
    combine(pass, &routes);
    if (lf_corrects(pass, LF_CORRECT_SPLIT_EXPERTS)) {
        lf_reduce_scatter(pass, sources, slice * routes.sources);
        shared_experts(pass, own_tokens, same_slice.size);
        lf_sum_tokens(pass, same_slice, slice);
    } else {
        shared_experts(pass, routes.tokens, 1);
    }
    if (!pass->split_norms) {
        lf_all_gather(pass, slices, slice);
    }
}

const lf_feed_forward lf_experts = {.layer_name = "expert layer", .run = run};
