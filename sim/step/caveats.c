#include "sim/step/caveats.h"

#include "sim/kernels/exchange.h"
#include "sim/step/step.h"

#include <math.h>

static const double NOTABLE_CHANGE = 0.05;

static const char *const corrected_quirks[LF_CORRECTION_COUNT] = {
    [LF_CORRECT_STAGE_PLACEMENT] = "does not place the ranks of pipeline stages as an engine does",
    [LF_CORRECT_LM_HEAD] = "leaves lm_head in fp16 in spite of --quantize-lmhead",
    [LF_CORRECT_PADDING] = "runs a layer's experts one by one as soon as one needs padding",
    [LF_CORRECT_LOOKUPS] = "charges a compiled lookup for its whole table",
    [LF_CORRECT_W4_UNPACKING] = "charges an fp32 operation for each 4-bit weight",
    [LF_CORRECT_W8A16] = "multiplies W8A16 at the int8 rate",
    [LF_CORRECT_LATENT_CONTEXT] = "does not expand the cached context in a latent prefill",
    [LF_CORRECT_SPLIT_EXPERTS] =
        "all-reduces split experts row by row, and omits the gather of their tokens",
    [LF_CORRECT_SPLIT_NORMS] =
        "has every tensor-parallel rank normalise all tokens of a large batch",
    [LF_CORRECT_KV_PAGES] = "lets sequences share the pages of the KV cache",
    [LF_CORRECT_EMBEDDINGS] = "keeps the whole embedding on every rank, and a tied one twice",
    [LF_CORRECT_FP8] = "multiplies FP8 at the int8 rate",
    [LF_CORRECT_DRAFTS] = "gives each draft token a layer of its own, and runs it on all tokens",
    [LF_CORRECT_ENGINE_KERNELS] = "runs PyTorch's small operators where an engine has one kernel",
};

typedef struct {
    const lf_profile *profile;
    lf_timer *timer;
    double total_s;
    double held_bytes;
    bool refused; /* without one of the quirks */
    GPtrArray *notes;
} quirk_check;

static bool is_notable(double ratio)
{
    return fabs(ratio - 1) > NOTABLE_CHANGE;
}

static double held_bytes(const lf_profile *profile, const lf_workload *workload)
{
    lf_memory memory = lf_workload_memory(workload, NULL, profile);
    return lf_memory_held_bytes(&memory);
}

/* `corrected` is the workload with `option`. The note opens with `cause`. */
static void note_change(quirk_check *check, const lf_workload *corrected, const char *cause,
                        const char *option, bool may_move_memory)
{
    g_autoptr(GError) refusal = NULL;
    double seconds = lf_time_pass(check->timer, corrected).total_s;
    if (!lf_timer_check(check->timer, &refusal)) {
        lf_note(check->notes, "%s. With %s the step is refused: %s.", cause, option,
                refusal->message);
        check->refused = true;
        return;
    }
    if (is_notable(check->total_s / seconds)) {
        lf_note(check->notes, "%s. With %s the step takes %s (%+.0f%%).", cause, option,
                lf_format_seconds(seconds).text, 100 * (seconds / check->total_s - 1));
    }
    double bytes = may_move_memory ? held_bytes(check->profile, corrected) : check->held_bytes;
    if (is_notable(check->held_bytes / bytes)) {
        lf_note(check->notes, "%s. With %s a device holds %.2f GiB (%+.0f%%).", cause, option,
                bytes / LF_GIBIBYTE, 100 * (bytes / check->held_bytes - 1));
    }
}

static void note_correction(quirk_check *check, const lf_workload *workload,
                            lf_correction correction)
{
    lf_workload corrected = *workload;
    corrected.execution.corrects[correction] = true;
    g_autofree char *cause =
        g_strconcat("Like msmodeling, this ", corrected_quirks[correction], NULL);
    g_autofree char *option = g_strconcat("--correct ", lf_correction_names[correction], NULL);
    note_change(check, &corrected, cause, option,
                correction == LF_CORRECT_KV_PAGES || correction == LF_CORRECT_EMBEDDINGS ||
                    correction == LF_CORRECT_DRAFTS);
}

static void note_settings(quirk_check *check, const lf_workload *workload)
{
    const lf_execution *execution = &workload->execution;
    lf_workload corrected = *workload;
    if (workload->model.experts.routed && workload->layout.ep > 1 &&
        execution->routing == LF_ROUTING_REFERENCE) {
        corrected.execution.routing = LF_ROUTING_BALANCED;
        note_change(
            check, &corrected,
            "Like msmodeling, this gives rank 0's experts every routing remainder, and pads them",
            "--routing balanced", false);
    }
    corrected = *workload;
    corrected.execution.causal_attention = true;
    note_change(
        check, &corrected,
        "Like msmodeling, this charges attention for all pairs of tokens, later ones included",
        "--causal-attention", false);
    if (execution->algorithm == LF_ALGORITHM_LIBRARY && !check->profile->calibration) {
        corrected = *workload;
        corrected.execution.algorithm = LF_ALGORITHM_AUTO;
        note_change(
            check, &corrected,
            "Like msmodeling, this times a whole collective on its slowest tier, and in few steps",
            "--algorithm auto", false);
    }
}

void lf_note_quirks(const lf_profile *profile, const lf_workload *workload, GPtrArray *notes)
{
    g_autoptr(lf_timer) timer = lf_timer_new(profile, NULL);
    quirk_check check = {.profile = profile,
                         .timer = timer,
                         .total_s = lf_time_pass(timer, workload).total_s,
                         .held_bytes = held_bytes(profile, workload),
                         .notes = notes};
    note_settings(&check, workload);
    for (lf_correction correction = 0; correction < LF_CORRECTION_COUNT; correction++) {
        if (!workload->execution.corrects[correction]) {
            note_correction(&check, workload, correction);
        }
    }
    if (!check.refused && !lf_is_physical(&workload->execution)) {
        lf_workload physical = *workload;
        lf_make_physical(&physical.execution);
        note_change(&check, &physical, "An engine has none of msmodeling's quirks", "--correct all",
                    false);
    }
}

static void find_fused_exchange(void *context, const lf_operator *call)
{
    bool *found = context;
    *found |= call->exchange && lf_ops[call->exchange->op].fused;
}

/* Whether the step runs dispatch or combine kernels, whatever the profile has measured. */
static bool asks_for_fused_exchange(const lf_workload *workload)
{
    bool found = false;
    lf_forward(workload, &(lf_observer){.see = find_fused_exchange, .context = &found});
    return found;
}

static void note_unmeasured_exchange(const lf_profile *profile, const lf_workload *workload,
                                     GPtrArray *notes)
{
    g_autoptr(lf_timer) timer = lf_timer_new(profile, NULL);
    lf_ranks ranks = lf_expert_parallel_ranks(workload);
    if (!timer || ranks.size == 1 || !workload->model.experts.routed) {
        return;
    }
    bool dispatch = lf_timer_has_curve(timer, LF_OP_DISPATCH, ranks);
    bool combine = lf_timer_has_curve(timer, LF_OP_COMBINE, ranks);
    bool falls_back = workload->execution.expert_exchange == LF_EXCHANGE_MEASURED;
    if ((!dispatch || !combine) && (falls_back || asks_for_fused_exchange(workload))) {
        int tier = lf_grid_tier(&profile->grid, 0, lf_rank_at(ranks, ranks.size - 1));
        lf_note(notes, "The profile has no timings of %s on %s, so %s.",
                dispatch ? "combine" : (combine ? "dispatch" : "dispatch or combine"),
                profile->tiers[tier].name,
                falls_back ? "a plain all-to-all stands in for vllm-ascend's fused expert kernels"
                : lf_expert_exchange_cost(profile, LF_OP_DISPATCH)->estimate.value > 0
                    ? "each fused kernel is taken as an all-to-all plus a fitted fixed cost"
                    : "each fused kernel is taken as an all-to-all");
    }
}

/* Only rank 0's groups are timed, which is right where the others lie on their servers alike. */
static void note_straddling(const lf_profile *profile, const lf_layout *layout, GPtrArray *notes)
{
    int server = lf_grid_ranks_per_node(&profile->grid);
    if (!profile->grid.flat && layout->devices > server && layout->tp < server &&
        server % layout->tp != 0) {
        lf_note(notes,
                "Some tensor-parallel groups of %d span two servers of %d devices, and are slower "
                "than the first group, which is the one that was simulated.",
                layout->tp, server);
    }
}

void lf_note_limits(const lf_profile *profile, const lf_workload *workload, GPtrArray *notes)
{
    const lf_model *model = &workload->model;
    const lf_execution *execution = &workload->execution;
    note_unmeasured_exchange(profile, workload, notes);
    note_straddling(profile, &workload->layout, notes);
    if (profile->kernels && (model->latent.kv_rank > 0 || model->linear.value_heads > 0)) {
        lf_note(notes,
                "Where its source is not measured, the time of %s attention follows from rates "
                "that were fitted to other kernels.",
                model->latent.kv_rank == 0 ? "linear"
                                           : (model->indexer.top_k ? "sparse" : "latent"));
    }
    if (execution->quantize_lm_head && execution->linear_quantization == LF_LINEAR_DISABLED) {
        lf_note(notes, "--quantize-lmhead has no effect, since linear layers are not quantised.");
    } else if (execution->quantize_lm_head && !execution->corrects[LF_CORRECT_LM_HEAD]) {
        lf_note(notes,
                "msmodeling accepts --quantize-lmhead but keeps lm_head in fp16, and so does "
                "this result. Add --correct lm-head to quantise it.");
    }
    if (!lf_workload_prefills(workload) && execution->prefix_cache_hit_rate > 0) {
        lf_note(notes, "--prefix-cache-hit-rate has no effect on a decode step.");
    }
    if (execution->fuse_matmul_all_reduce && !execution->compile) {
        lf_note(notes, "enable_matmul_allreduce has no effect without --compile.");
    }
    if (workload->layout.ep > 1 && !model->experts.routed) {
        lf_note(notes, "--ep-size has no effect: %s has no experts.", model->name);
    }
    if (execution->routing_skew > 1 && !model->experts.routed) {
        lf_note(notes, "--routing-skew has no effect: %s has no experts.", model->name);
    }
    if (execution->draft == LF_DRAFT_EAGLE3 && execution->mtp_tokens == 0) {
        lf_note(notes, "--draft eagle3 has no effect without --num-mtp-tokens.");
    }
    double longest = 0;
    for (int i = 0; i < workload->batch.part_count; i++) {
        const lf_sequences *part = &workload->batch.parts[i];
        longest = MAX(longest, part->cached_tokens + part->new_tokens);
    }
    if (model->positions > 0 && longest > model->positions) {
        lf_note(notes, "The sequences are longer than the %d positions that %s is configured for.",
                model->positions, model->name);
    }
}
