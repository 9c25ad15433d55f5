/* Dispatch and combine, with the rules that CANN documents for an Atlas A3. */
#include "tests/doubles/ascend/tensor.h"
#include "tests/doubles/communicator.h"

#include <math.h>

enum { INT8_MODE = 2, PLAIN_COUNTS = 1, ASSIST_INTS = 128, MIB = 1 << 20 };

/* Where a row came from, which is all that the double keeps of its 128 numbers. */
typedef struct {
    int32_t member, token, choice;
} origin;

typedef struct {
    communicator *comm;
    bool combines, quantised;
    uint64_t tokens, hidden, top_k, own_experts;
    void *values; /* dispatch's input, or combine's output */
    void *ids, *weights, *rows, *assist, *expert_counts, *sender_counts;
} routing;

static void *contents(const void *memory)
{
    return memory_contents(memory);
}

/* Quantised rows are counted, and not filled. */
static void dispatch(const routing *job)
{
    const communicator *comm = job->comm;
    uint64_t choices = job->tokens * job->top_k;
    uint64_t row_bytes = 2 * job->hidden;
    g_autofree int32_t *ids = g_new0(int32_t, choices * (uint64_t)comm->size);
    for (int peer = 0; peer < comm->size; peer++) {
        communicator_read(comm, peer, comm->meeting->members[peer].list_offset,
                          ids + (uint64_t)peer * choices, choices * sizeof *ids);
    }
    uint64_t row = 0;
    for (uint64_t expert = 0; expert < job->own_experts; expert++) {
        uint64_t first = row;
        for (uint64_t i = 0; i < choices * (uint64_t)comm->size; i++) {
            if ((uint64_t)ids[i] != (uint64_t)comm->rank * job->own_experts + expert) {
                continue;
            }
            origin from = {(int32_t)(i / choices), (int32_t)(i % choices / job->top_k),
                           (int32_t)(i % choices)};
            if (!job->quantised) {
                communicator_pull(comm, from.member,
                                  comm->meeting->members[from.member].send_offset +
                                      (uint64_t)from.token * row_bytes,
                                  memory_contents(job->rows) + row * row_bytes, row_bytes);
            }
            ((origin *)contents(job->assist))[row++] = from;
        }
        ((uint64_t *)contents(job->expert_counts))[expert] = row - first;
    }
    *(int32_t *)contents(job->sender_counts) = (int32_t)row;
}

static void combine(const routing *job)
{
    const communicator *comm = job->comm;
    g_autofree float *sums = g_new0(float, job->tokens * job->hidden);
    g_autofree uint16_t *values = g_new0(uint16_t, job->hidden);
    for (int peer = 0; peer < comm->size; peer++) {
        const member *holder = &comm->meeting->members[peer];
        g_autofree origin *origins = g_new0(origin, holder->list_length + 1);
        communicator_read(comm, peer, holder->list_offset, origins,
                          holder->list_length * sizeof *origins);
        for (uint64_t row = 0; row < holder->list_length; row++) {
            if (origins[row].member != comm->rank) {
                continue;
            }
            communicator_read(comm, peer, holder->send_offset + row * 2 * job->hidden, values,
                              2 * job->hidden);
            float weight = ((const float *)contents(job->weights))[origins[row].choice];
            for (uint64_t i = 0; i < job->hidden; i++) {
                sums[(uint64_t)origins[row].token * job->hidden + i] +=
                    weight * from_bf16(values[i]);
            }
        }
    }
    for (uint64_t i = 0; i < job->tokens * job->hidden; i++) {
        ((uint16_t *)contents(job->values))[i] = to_bf16(sums[i]);
    }
}

static double run(void *arguments, double start_s)
{
    const routing *job = arguments;
    const communicator *comm = job->comm;
    member *members = comm->meeting->members;
    members[comm->rank].send_offset = memory_offset(job->combines ? job->rows : job->values);
    members[comm->rank].list_offset = memory_offset(job->combines ? job->assist : job->ids);
    members[comm->rank].list_length = (uint64_t) * (const int32_t *)contents(job->sender_counts);
    members[comm->rank].start_s = start_s;
    communicator_barrier(comm);
    (job->combines ? combine : dispatch)(job);
    for (int peer = 0; peer < comm->size; peer++) {
        start_s = fmax(start_s, members[peer].start_s);
    }
    communicator_barrier(comm);
    double bytes = (double)(job->tokens * job->top_k * job->hidden * (job->quantised ? 1 : 2));
    return start_s + planted_routing_s(communicator_tier(comm), job->combines, bytes);
}

static bool enqueue(const void *arguments)
{
    const routing *job = arguments;
    if (job->combines != job->comm->awaits_combine) {
        g_error("double: dispatch and combine must take turns");
    }
    job->comm->awaits_combine = !job->combines;
    launch_operator(run, job, sizeof *job);
    return true;
}

static uint64_t up(uint64_t count, uint64_t unit)
{
    return (count + unit - 1) / unit * unit;
}

typedef struct {
    const char *name;
    int64_t size, rank, experts;
    const char *algorithm;
    bool has_weights;
} ep_group;

/* Why the call is refused, or NULL. */
static const char *broken_rule(const routing *job, const ep_group *group)
{
    const communicator *comm = job->comm;
    if (!comm || comm->size != group->size || comm->rank != group->rank ||
        group->experts % group->size != 0) {
        return "a bad communicator, rank or number of experts";
    }
    if (comm->has_traffic) {
        return "the communicator carries other operators";
    }
    bool hierarchy = g_strcmp0(group->algorithm, "hierarchy") == 0;
    if (hierarchy != (communicator_tier(comm) == TIER_ROCE) ||
        (hierarchy &&
         (!communicator_spans_pods(comm) || comm->size % 16 != 0 || !group->has_weights))) {
        return "between super pods it takes the algorithm hierarchy, its weights, and a multiple "
               "of 16 ranks";
    }
    if (job->tokens > (hierarchy ? 256U : 512U) || job->hidden < 1024 ||
        job->hidden > (hierarchy ? 7168U : 8192U) || job->top_k > 16) {
        return "the batch, the hidden size or top k is out of range";
    }
    uint64_t slots = (uint64_t)group->experts * job->tokens;
    uint64_t needed = hierarchy
                          ? slots * (2 * job->hidden + 3 * (job->top_k + 7) / 8 * 8 * 4 + 64) +
                                UINT64_C(404) * MIB
                          : 2 * (slots * up(up(2 * job->hidden, 32) + 64, 512) +
                                 job->top_k * job->tokens * up(2 * job->hidden, 512));
    return needed > (uint64_t)comm->buffer_bytes / 2 ? "HCCL_BUFFSIZE is too SMALL" : NULL;
}

static int plan_routing(routing *job, const ep_group *group, const tensor *values,
                        const tensor *ids, const tensor *rows, const tensor *assist,
                        const tensor *sender_counts, uint64_t *workspace_bytes, plan **handle)
{
    if (!values || !ids || !rows || !assist || !sender_counts || group->size < 2) {
        return refuse(NULL_POINTER, "a null tensor");
    }
    job->comm = communicator_named(group->name);
    job->tokens = values->rows;
    job->hidden = values->columns;
    job->top_k = ids->columns;
    job->own_experts = (uint64_t)(group->experts / group->size);
    job->values = values->memory;
    job->ids = ids->memory;
    job->rows = rows->memory;
    job->assist = assist->memory;
    job->sender_counts = sender_counts->memory;
    uint64_t most = job->tokens * (uint64_t)group->size * MIN(job->own_experts, job->top_k);
    if (values->type != TYPE_BF16 || !tensor_is(ids, TYPE_INT32, job->tokens, job->top_k) ||
        !tensor_is(rows, job->quantised ? TYPE_INT8 : TYPE_BF16, most, job->hidden) ||
        !memory_holds(job->rows, most * job->hidden * (job->quantised ? 1 : 2)) ||
        !tensor_is(assist, TYPE_INT32, 0, most * ASSIST_INTS) ||
        !tensor_is(sender_counts, TYPE_INT32, 0, (uint64_t)group->experts)) {
        return refuse(INVALID_PARAMETER, "the types or shapes do not fit");
    }
    const char *rule = broken_rule(job, group);
    return rule ? refuse(TILING_ERROR, rule)
                : make_plan((plan){enqueue, job, MIB}, sizeof *job, workspace_bytes, handle);
}

int aclnnMoeDistributeDispatchV2GetWorkspaceSize(
    const tensor *x, const tensor *expert_ids, const tensor *scales, const tensor *mask,
    const tensor *expert_scales, const char *group_ep, int64_t ep_size, int64_t ep_rank,
    int64_t experts, const char *group_tp, int64_t tp_size, int64_t tp_rank, int64_t shard_type,
    int64_t shared_experts, int64_t shared_ranks, int64_t quant_mode, int64_t global_batch,
    int64_t counts_type, const char *algorithm, tensor *expand_x, tensor *dynamic_scales,
    tensor *assist, tensor *expert_counts, tensor *ep_counts, tensor *tp_counts,
    tensor *expand_scales, uint64_t *workspace_bytes, plan **handle)
{
    if (scales || mask || *group_tp || tp_size != 1 || tp_rank || shard_type || shared_experts ||
        shared_ranks || global_batch || counts_type != PLAIN_COUNTS ||
        (quant_mode != 0 && quant_mode != INT8_MODE) || !dynamic_scales || ep_size < 1 ||
        !tensor_is(tp_counts, TYPE_INT32, 0, 1) ||
        !tensor_is(expert_counts, TYPE_INT64, 0, (uint64_t)(experts / ep_size))) {
        return refuse(INVALID_PARAMETER,
                      "the double has no smoothing, masks, shared experts or tensor parallelism");
    }
    routing job = {.quantised = quant_mode == INT8_MODE, .expert_counts = expert_counts->memory};
    ep_group group = {group_ep, ep_size,   ep_rank,
                      experts,  algorithm, expert_scales && expand_scales};
    return plan_routing(&job, &group, x, expert_ids, expand_x, assist, ep_counts, workspace_bytes,
                        handle);
}
LAUNCHER(aclnnMoeDistributeDispatchV2)

int aclnnMoeDistributeCombineV2GetWorkspaceSize(
    const tensor *expand_x, const tensor *expert_ids, const tensor *assist, const tensor *ep_counts,
    const tensor *expert_scales, const tensor *tp_counts, const tensor *mask,
    const tensor *activation_scale, const tensor *weight_scale, const tensor *group_list,
    const tensor *expand_scales, const tensor *shared_x, const char *group_ep, int64_t ep_size,
    int64_t ep_rank, int64_t experts, const char *group_tp, int64_t tp_size, int64_t tp_rank,
    int64_t shard_type, int64_t shared_experts, int64_t shared_ranks, int64_t global_batch,
    int64_t out_type, int64_t quant_mode, int64_t list_type, const char *algorithm, tensor *x_out,
    uint64_t *workspace_bytes, plan **handle)
{
    if (mask || activation_scale || weight_scale || group_list || shared_x || *group_tp ||
        tp_size != 1 || tp_rank || shard_type || shared_experts || shared_ranks || global_batch ||
        out_type || quant_mode || list_type || !tp_counts || !expert_ids ||
        !tensor_is(expert_scales, TYPE_FP32, expert_ids->rows, expert_ids->columns)) {
        return refuse(INVALID_PARAMETER,
                      "the double has no masks, shared experts or tensor parallelism");
    }
    routing job = {.combines = true, .weights = expert_scales->memory};
    ep_group group = {group_ep, ep_size, ep_rank, experts, algorithm, expand_scales != NULL};
    return plan_routing(&job, &group, x_out, expert_ids, expand_x, assist, ep_counts,
                        workspace_bytes, handle);
}
LAUNCHER(aclnnMoeDistributeCombineV2)
