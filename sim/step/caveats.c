#include "sim/step/caveats.h"

#include "sim/step/step.h"

#include <math.h>

static const double NOTABLE_CHANGE = 0.05;

static const char *const corrected_quirks[LF_CORRECTION_COUNT] = {
    [LF_CORRECT_STAGE_PLACEMENT] =
        "sends between pipeline stages as if they lay only --tp-size ranks apart",
    [LF_CORRECT_LM_HEAD] = "leaves lm_head in fp16 in spite of --quantize-lmhead",
    [LF_CORRECT_PADDING] = "runs a layer's experts one by one as soon as one needs padding",
    [LF_CORRECT_LOOKUPS] = "charges a compiled lookup for its whole table",
    [LF_CORRECT_W4_UNPACKING] = "charges an fp32 operation for each 4-bit weight",
    [LF_CORRECT_W8A16] = "multiplies W8A16 at the int8 rate",
    [LF_CORRECT_LATENT_CONTEXT] = "does not expand the cached context in a latent prefill",
    [LF_CORRECT_SPLIT_EXPERTS] =
        "reduces each row of a split expert before the rows are summed, and does not gather them",
    [LF_CORRECT_SPLIT_NORMS] =
        "has every tensor-parallel rank norm all the tokens of a large batch",
    [LF_CORRECT_KV_PAGES] = "lets sequences share the pages of the KV cache",
    [LF_CORRECT_EMBEDDINGS] = "keeps the whole embedding on every rank, apart from a tied lm_head",
    [LF_CORRECT_FP8] = "multiplies FP8 at the int8 rate",
    [LF_CORRECT_DRAFTS] = "gives each draft token a layer of its own, and runs it on all tokens",
    [LF_CORRECT_ENGINE_KERNELS] = "runs PyTorch's small operators where an engine has one kernel",
};

typedef struct {
    const lf_profile *profile;
    double total_s;
    GPtrArray *notes;
} quirk_check;

static void note_change(const quirk_check *check, const lf_workload *mended, const char *quirk,
                        const char *flag, const char *value)
{
    double seconds = 0;
    if (lf_step_seconds(check->profile, mended, &seconds, NULL) &&
        fabs(check->total_s / seconds - 1) > NOTABLE_CHANGE) {
        lf_note(check->notes, "Like msmodeling, this %s. With %s%s the step takes %s (%+.0f%%).",
                quirk, flag, value, lf_format_seconds(seconds).text,
                100 * (seconds / check->total_s - 1));
    }
}

void lf_note_quirks(const lf_profile *profile, const lf_workload *workload, GPtrArray *notes)
{
    quirk_check check = {.profile = profile, .notes = notes};
    if (!lf_step_seconds(profile, workload, &check.total_s, NULL)) {
        return;
    }
    lf_workload mended = *workload;
    if (workload->model.experts.routed && workload->layout.ep > 1) {
        mended.execution.routing = LF_ROUTING_BALANCED;
        note_change(&check, &mended,
                    "gives rank 0's experts every routing remainder, and pads them", "--routing ",
                    "balanced");
    }
    mended = *workload;
    mended.execution.causal_attention = true;
    note_change(&check, &mended, "charges attention for all pairs of tokens, later ones included",
                "--causal-attention", "");
    if (workload->execution.algorithm == LF_ALGORITHM_LIBRARY && !profile->calibration) {
        mended = *workload;
        mended.execution.algorithm = LF_ALGORITHM_AUTO;
        note_change(&check, &mended,
                    "prices a whole collective on its slowest tier, and in few steps",
                    "--algorithm ", "auto");
    }
    for (int i = 0; i < LF_CORRECTION_COUNT; i++) {
        mended = *workload;
        mended.execution.corrects[i] = true;
        note_change(&check, &mended, corrected_quirks[i], "--correct ", lf_correction_names[i]);
    }
}

static void note_plain_exchange(const lf_profile *profile, const lf_workload *workload,
                                GPtrArray *notes)
{
    g_autoptr(lf_timer) timer = lf_timer_new(profile, NULL);
    lf_ranks ranks = lf_expert_parallel_ranks(workload);
    if (!timer || ranks.size == 1 || !workload->model.experts.routed) {
        return;
    }
    bool dispatch = lf_timer_has_curve(timer, LF_OP_DISPATCH, ranks);
    bool combine = lf_timer_has_curve(timer, LF_OP_COMBINE, ranks);
    if (!dispatch || !combine) {
        int tier = lf_grid_tier(&profile->grid, 0, lf_rank_at(ranks, ranks.size - 1));
        lf_note(notes,
                "The profile has no timings of %s on %s, so a plain all-to-all stands in for "
                "vllm-ascend's fused expert kernels.",
                dispatch ? "combine" : (combine ? "dispatch" : "dispatch or combine"),
                profile->tiers[tier].name);
    }
}

void lf_note_limits(const lf_profile *profile, const lf_workload *workload, GPtrArray *notes)
{
    const lf_model *model = &workload->model;
    const lf_execution *execution = &workload->execution;
    note_plain_exchange(profile, workload, notes);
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
