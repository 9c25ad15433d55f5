/* The fused kernels that send tokens to their experts and bring the results back. They run as a
 * pair, on a communicator that carries nothing else. */
#include "bench/transport/accelerator/kernels.h"

#include "bench/transport/accelerator/operands.h"

#include <math.h>

/* Combine weighs and adds in fp32, and rounds once to bf16. */
static const double TOLERANCE = 0.02;
/* Each member's tokens start this much further into the pattern. */
enum { MEMBER_OFFSET_BYTES = 512, BOOKKEEPING_INTS_PER_ROW = 128 };

/* Before the scratch memory is large enough, only its length means anything. */
static char *carve(const lf_region *scratch, uint64_t *end, uint64_t bytes)
{
    uint64_t offset = lf_take_room(end, bytes);
    return *end <= scratch->bytes ? scratch->memory + offset : NULL;
}

static lf_routing_call lay_out(const lf_accelerator *accelerator, const lf_team *team,
                               const lf_kernel_probe *probe, uint64_t *end)
{
    lf_routing_call call = {.team = team,
                            .tokens = lf_dimension(probe, LF_DIM_TOKENS),
                            .hidden = lf_dimension(probe, LF_DIM_HIDDEN),
                            .top_k = lf_dimension(probe, LF_DIM_TOP_K),
                            .experts = lf_dimension(probe, LF_DIM_EXPERTS),
                            .quantised = probe->kernel.precision != LF_PRECISION_BF16,
                            .between_hosts = probe->between_hosts};
    uint64_t own_experts = call.experts / (uint64_t)team->size;
    uint64_t choices = call.tokens * call.top_k;
    const lf_region *scratch = &accelerator->scratch;
    call.most_rows = call.tokens * (uint64_t)team->size * MIN(own_experts, call.top_k);
    call.bookkeeping_ints = call.most_rows * BOOKKEEPING_INTS_PER_ROW;
    call.input = accelerator->inputs.memory + (size_t)team->index * MEMBER_OFFSET_BYTES;
    call.expert_ids = carve(scratch, end, choices * sizeof(int32_t));
    call.expert_weights = carve(scratch, end, choices * sizeof(float));
    call.rows = carve(scratch, end, call.most_rows * call.hidden * sizeof(uint16_t));
    call.quantised_rows = carve(scratch, end, call.most_rows * call.hidden);
    call.row_scales = carve(scratch, end, call.most_rows * sizeof(float));
    call.row_weights = carve(scratch, end, call.most_rows * sizeof(float));
    call.bookkeeping = carve(scratch, end, call.bookkeeping_ints * sizeof(int32_t));
    call.rows_by_expert = carve(scratch, end, own_experts * sizeof(int64_t));
    call.rows_by_sender = carve(scratch, end, call.experts * sizeof(int32_t));
    call.unused_count = carve(scratch, end, sizeof(int32_t));
    call.output = carve(scratch, end, call.tokens * call.hidden * sizeof(uint16_t));
    return call;
}

/* Each token's experts are distinct and drawn evenly. Any rank can draw any member's. */
static int32_t *draw_experts(const lf_routing_call *call, int member)
{
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)member);
    g_autofree int32_t *deck = g_new0(int32_t, call->experts);
    for (uint64_t i = 0; i < call->experts; i++) {
        deck[i] = (int32_t)i;
    }
    int32_t *ids = g_new0(int32_t, call->tokens * call->top_k);
    for (uint64_t i = 0; i < call->tokens * call->top_k; i++) {
        uint64_t drawn = i % call->top_k;
        uint64_t card = drawn + g_rand_int(random) % (call->experts - drawn);
        ids[i] = deck[card];
        deck[card] = deck[drawn];
        deck[drawn] = ids[i];
    }
    return ids;
}

static bool upload_choices(lf_accelerator *accelerator, const lf_routing_call *call, GError **error)
{
    uint64_t choices = call->tokens * call->top_k;
    g_autofree int32_t *ids = draw_experts(call, call->team->index);
    float weight = 1 / (float)call->top_k;
    return lf_accelerator_upload(accelerator, call->expert_ids, ids, choices * sizeof *ids,
                                 error) &&
           lf_upload_repeated(accelerator, call->expert_weights, &weight, sizeof weight, choices,
                              error);
}

static bool enqueue_pair(lf_accelerator *accelerator, const lf_routing_call *call, GError **error)
{
    const lf_operator_binding *operators = accelerator->vendor->operators;
    return operators->dispatch(accelerator->state, call, error) &&
           operators->combine(accelerator->state, call, error);
}

static bool check_counts(lf_accelerator *accelerator, const lf_routing_call *call, GError **error)
{
    uint64_t own_experts = call->experts / (uint64_t)call->team->size;
    g_autofree int64_t *expected = g_new0(int64_t, call->experts);
    for (int member = 0; member < call->team->size; member++) {
        g_autofree int32_t *ids = draw_experts(call, member);
        for (uint64_t i = 0; i < call->tokens * call->top_k; i++) {
            expected[ids[i]]++;
        }
    }
    g_autofree int64_t *got = g_new0(int64_t, own_experts);
    bool right = lf_accelerator_download(accelerator, got, call->rows_by_expert,
                                         own_experts * sizeof *got, error);
    for (uint64_t i = 0; right && i < own_experts; i++) {
        uint64_t expert = (uint64_t)call->team->index * own_experts + i;
        right =
            got[i] == expected[expert] ||
            lf_fail(error, LF_RUN_FAILED, "wrong result: expert %d got %d tokens and should get %d",
                    (int)expert, (int)got[i], (int)expected[expert]);
    }
    return right;
}

/* The experts changed nothing and their weights add up to 1, so every token comes back as it was.
 */
static bool check_tokens(lf_accelerator *accelerator, const lf_routing_call *call, GError **error)
{
    uint64_t count = call->tokens * call->hidden;
    g_autofree uint16_t *got = g_new0(uint16_t, count);
    bool right =
        lf_accelerator_download(accelerator, got, call->output, count * sizeof *got, error);
    for (uint64_t i = 0; right && i < count; i++) {
        double sent = lf_input_value(accelerator, LF_DTYPE_BF16, call->input + i * sizeof *got);
        double back = lf_element_value(LF_DTYPE_BF16, &got[i]);
        right = fabs(back - sent) <= TOLERANCE * fabs(sent) ||
                lf_fail(error, LF_RUN_FAILED,
                        "wrong result: a value of token %d left as %g and came back as %g",
                        (int)(i / call->hidden), sent, back);
    }
    return right;
}

/* Combine takes bf16 rows, so the tokens' values are checked without quantising, and then their
 * counts as the probe has it. */
bool lf_check_routing(lf_accelerator *accelerator, const lf_team *team,
                      const lf_kernel_probe *probe, GError **error)
{
    uint64_t input_bytes =
        lf_dimension(probe, LF_DIM_TOKENS) * lf_dimension(probe, LF_DIM_HIDDEN) * sizeof(uint16_t);
    uint64_t scratch_bytes = 0;
    if (!lf_prepare_inputs(accelerator, input_bytes + (uint64_t)team->size * MEMBER_OFFSET_BYTES,
                           error)) {
        return false;
    }
    lay_out(accelerator, team, probe, &scratch_bytes);
    if (!lf_prepare_scratch(accelerator, scratch_bytes, error)) {
        return false;
    }
    lf_routing_call call = lay_out(accelerator, team, probe, &(uint64_t){0});
    lf_routing_call plain = call;
    plain.quantised = false;
    return upload_choices(accelerator, &call, error) && enqueue_pair(accelerator, &plain, error) &&
           lf_accelerator_drain(accelerator, team, error) &&
           check_tokens(accelerator, &call, error) && enqueue_pair(accelerator, &call, error) &&
           lf_accelerator_drain(accelerator, team, error) &&
           check_counts(accelerator, &call, error);
}

/* What comes before the first mark lines the members up, as it does in a model. */
bool lf_enqueue_routing(lf_accelerator *accelerator, const lf_team *team,
                        const lf_kernel_probe *probe, GError **error)
{
    const lf_operator_binding *operators = accelerator->vendor->operators;
    const lf_runtime_binding *runtime = accelerator->vendor->runtime;
    void *state = accelerator->state;
    lf_routing_call call = lay_out(accelerator, team, probe, &(uint64_t){0});
    if (probe->kernel.op == LF_OP_DISPATCH) {
        return enqueue_pair(accelerator, &call, error) &&
               runtime->mark(state, LF_MARK_START, error) &&
               operators->dispatch(state, &call, error) &&
               runtime->mark(state, LF_MARK_END, error) && operators->combine(state, &call, error);
    }
    return operators->dispatch(state, &call, error) && runtime->mark(state, LF_MARK_START, error) &&
           operators->combine(state, &call, error) && runtime->mark(state, LF_MARK_END, error);
}
