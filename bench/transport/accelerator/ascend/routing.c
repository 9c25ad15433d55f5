/* Dispatch and combine on an Atlas A3, without shared experts or tensor parallelism. The limits and
 * the buffer rules are those of CANN's ops-transformer. Nothing here has run on an NPU. */
#include "bench/transport/accelerator/ascend/call.h"

#include <math.h>

enum {
    INT8_QUANTISATION = 2,
    PLAIN_COUNTS = 1,
    COMMUNICATOR_NAME_BYTES = 128,
    DIES_PER_SERVER = 16,
    LEAST_HIDDEN = 1024,
    MOST_TOP_K = 16,
};

typedef struct {
    double ranks, experts, own_experts, tokens, hidden;
} limits;

static const limits WITHIN_A_POD = {
    .ranks = 768, .experts = 1024, .own_experts = 1024, .tokens = 512, .hidden = 8192};
/* Only the algorithm "hierarchy" leaves a super pod. */
static const limits ACROSS_ROCE = {
    .ranks = 256, .experts = 512, .own_experts = 24, .tokens = 256, .hidden = 7168};

static const lf_library library = {
    .toolkit = &lf_cann_toolkit,
    .files = (const char *const[]){"libopapi.so", "libopapi_transformer.so", NULL},
    .symbols = (const lf_symbol[]){LF_ROUTING_CALLS(LF_SYMBOL){0}},
};

static double round_up(double count, double unit)
{
    return ceil(count / unit) * unit;
}

double lf_routing_buffer_bytes(const lf_kernel_shape *shape, bool across_roce)
{
    enum {
        ROW_ALIGNMENT = 512,
        BLOCK_BYTES = 32,
        ROW_HEADER_BYTES = 64,
        LISTS = 3,
        ROCE_WINDOW_MIB = 404
    };
    double tokens = shape->of[LF_DIM_TOKENS];
    double top_k = shape->of[LF_DIM_TOP_K];
    double slots = shape->of[LF_DIM_EXPERTS] * tokens;
    double row_bytes = shape->of[LF_DIM_HIDDEN] * sizeof(uint16_t);
    if (across_roce) {
        /* The last block covers the operator's own rounding of the three lists. */
        double lists_bytes = LISTS * (round_up(top_k * sizeof(int32_t), BLOCK_BYTES) + BLOCK_BYTES);
        return slots * (row_bytes + lists_bytes + ROW_HEADER_BYTES) + ldexp(ROCE_WINDOW_MIB, 20);
    }
    double sent_bytes =
        round_up(round_up(row_bytes, BLOCK_BYTES) + ROW_HEADER_BYTES, ROW_ALIGNMENT);
    return 2 * (slots * sent_bytes + top_k * tokens * round_up(row_bytes, ROW_ALIGNMENT));
}

static bool bind_operators(lf_ascend *ascend, GError **error)
{
    if (!ascend->hccl.HcclGetCommName) {
        return lf_fail(error, LF_RUN_FAILED, "this HCCL has no HcclGetCommName");
    }
    return ascend->routing.aclnnMoeDistributeCombineV2 ||
           lf_library_bind(&library, &ascend->routing, error);
}

static bool check_limits(const double *of, bool across_roce, GError **error)
{
    const limits *most = across_roce ? &ACROSS_ROCE : &WITHIN_A_POD;
    double own_experts = of[LF_DIM_EXPERTS] / of[LF_DIM_RANKS];
    const char *where = across_roce ? "across RoCE" : "within a super pod";
    if (of[LF_DIM_RANKS] > most->ranks ||
        (across_roce && fmod(of[LF_DIM_RANKS], DIES_PER_SERVER) != 0)) {
        return lf_refuse(error, "%s it takes %s%g dies at most", where,
                         across_roce ? "whole servers, and " : "", most->ranks);
    }
    if (of[LF_DIM_EXPERTS] > most->experts || own_experts > most->own_experts ||
        own_experts != floor(own_experts) || of[LF_DIM_TOP_K] > MOST_TOP_K) {
        return lf_refuse(error,
                         "%s it takes %g experts at most, equally many and at most %g on each die, "
                         "and %d for each token",
                         where, most->experts, most->own_experts, MOST_TOP_K);
    }
    return (of[LF_DIM_TOKENS] <= most->tokens && of[LF_DIM_HIDDEN] >= LEAST_HIDDEN &&
            of[LF_DIM_HIDDEN] <= most->hidden) ||
           lf_refuse(error, "%s it takes %g tokens at most, with a hidden size from %d to %g",
                     where, most->tokens, LEAST_HIDDEN, most->hidden);
}

bool lf_aclnn_can_route(void *state, const lf_kernel_probe *probe, GError **error)
{
    lf_ascend *ascend = state;
    bool across_roce = probe->between_hosts && ascend->uses_roce;
    if (!lf_ascend_is_a3(ascend)) {
        return lf_refuse(error, "the bench knows this kernel's rules only for an Atlas A3");
    }
    if (across_roce && lf_hccl_avoids_hccs()) {
        return lf_refuse(
            error,
            "across RoCE it needs a super pod id for each server: unset " LF_FORCE_ROCE_VARIABLE);
    }
    return bind_operators(ascend, error) &&
           check_limits(probe->kernel.shape.of, across_roce, error) &&
           (lf_routing_buffer_bytes(&probe->kernel.shape, across_roce) <=
                (double)lf_hccl_buffer_bytes() ||
            lf_refuse(error,
                      "HCCL_BUFFSIZE, %s, is too small for the larger batches; where it is unset, "
                      "the bench raises it up to 8 GiB",
                      lf_format_bytes((double)lf_hccl_buffer_bytes()).text));
}

/* What both operators take. */
typedef struct {
    char communicator[COMMUNICATOR_NAME_BYTES];
    const char *algorithm;
    void *expert_ids, *expert_weights, *bookkeeping, *rows_by_sender, *unused_count, *row_weights;
} common;

static bool describe(lf_aclnn_call *call, const lf_routing_call *routing, common *both,
                     GError **error)
{
    lf_ascend *ascend = call->ascend;
    if (!bind_operators(ascend, error)) {
        return false;
    }
    *both = (common){
        .algorithm = routing->between_hosts && ascend->uses_roce ? "hierarchy" : "",
        .expert_ids = lf_aclnn_tensor(
            call,
            (lf_tensor){routing->expert_ids, ACL_INT32, {routing->tokens, routing->top_k}, false}),
        .expert_weights = lf_aclnn_tensor(call, (lf_tensor){routing->expert_weights,
                                                            ACL_FLOAT,
                                                            {routing->tokens, routing->top_k},
                                                            false}),
        .bookkeeping = lf_aclnn_tensor(
            call, (lf_tensor){routing->bookkeeping, ACL_INT32, {routing->bookkeeping_ints}, false}),
        .rows_by_sender = lf_aclnn_tensor(
            call, (lf_tensor){routing->rows_by_sender, ACL_INT32, {routing->experts}, false}),
        .unused_count =
            lf_aclnn_tensor(call, (lf_tensor){routing->unused_count, ACL_INT32, {1}, false}),
        .row_weights = lf_aclnn_tensor(
            call, (lf_tensor){routing->row_weights, ACL_FLOAT, {routing->most_rows}, false}),
    };
    return lf_acl_check(ascend, "HcclGetCommName",
                        ascend->hccl.HcclGetCommName(routing->team->state, both->communicator),
                        error);
}

/* The communicator, its size, this rank and the experts; then a tensor-parallel group of one; then
 * no shared experts. */
#define GROUPS(both, routing)                                                                      \
    (both).communicator, (routing)->team->size, (routing)->team->index,                            \
        (int64_t)(routing)->experts, "", 1, 0, 0, 0, 0

bool lf_aclnn_dispatch(void *state, const lf_routing_call *routing, GError **error)
{
    g_auto(lf_aclnn_call) call = {.ascend = state};
    common both;
    if (!describe(&call, routing, &both, error)) {
        return false;
    }
    lf_tensor arrivals = {routing->quantised ? routing->quantised_rows : routing->rows,
                          routing->quantised ? ACL_INT8 : ACL_BF16,
                          {routing->most_rows, routing->hidden},
                          false};
    uint64_t own_experts = routing->experts / (uint64_t)routing->team->size;
    void *tokens = lf_aclnn_tensor(
        &call, (lf_tensor){routing->input, ACL_BF16, {routing->tokens, routing->hidden}, false});
    void *rows = lf_aclnn_tensor(&call, arrivals);
    void *scales = lf_aclnn_tensor(
        &call, (lf_tensor){routing->row_scales, ACL_FLOAT, {routing->most_rows}, false});
    void *counts = lf_aclnn_tensor(
        &call, (lf_tensor){routing->rows_by_expert, ACL_INT64, {own_experts}, false});
    return LF_ACLNN_RUN(&call, routing, aclnnMoeDistributeDispatchV2, tokens, both.expert_ids, NULL,
                        NULL, *both.algorithm ? both.expert_weights : NULL, GROUPS(both, routing),
                        routing->quantised ? INT8_QUANTISATION : 0, 0, PLAIN_COUNTS, both.algorithm,
                        rows, scales, both.bookkeeping, counts, both.rows_by_sender,
                        both.unused_count, both.row_weights);
}

bool lf_aclnn_combine(void *state, const lf_routing_call *routing, GError **error)
{
    g_auto(lf_aclnn_call) call = {.ascend = state};
    common both;
    if (!describe(&call, routing, &both, error)) {
        return false;
    }
    void *rows = lf_aclnn_tensor(
        &call, (lf_tensor){routing->rows, ACL_BF16, {routing->most_rows, routing->hidden}, false});
    void *output = lf_aclnn_tensor(
        &call, (lf_tensor){routing->output, ACL_BF16, {routing->tokens, routing->hidden}, false});
    return LF_ACLNN_RUN(&call, routing, aclnnMoeDistributeCombineV2, rows, both.expert_ids,
                        both.bookkeeping, both.rows_by_sender, both.expert_weights,
                        both.unused_count, NULL, NULL, NULL, NULL,
                        *both.algorithm ? both.row_weights : NULL, NULL, GROUPS(both, routing), 0,
                        0, 0, 0, both.algorithm, output);
}
