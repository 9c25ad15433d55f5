/* Drafting as an engine does it. A draft layer first sees all the tokens of the step, to fill its
 * cache. Each further draft token takes one more pass, on one token of each sequence. */
#include "sim/models/forward/drafting.h"

#include "sim/models/forward/layer.h"
#include "sim/models/mixers/mixer.h"

enum {
    EAGLE3_VOCABULARY = 32000, /* the draft_vocab_size of published drafters */
    EAGLE3_TAPPED_LAYERS = 3,  /* of the main model, whose hidden states it takes in */
};

static bool is_eagle3(const lf_execution *execution)
{
    return execution->draft == LF_DRAFT_EAGLE3;
}

static bool drafts_as_engine(const lf_execution *execution)
{
    return is_eagle3(execution) || execution->corrects[LF_CORRECT_DRAFTS];
}

/* One Llama layer with the main model's sizes. For a mixture of experts its MLP is twice as wide,
 * as in SpecForge's drafters for Qwen3 and, within 10%, for DeepSeek-V3. */
static lf_model eagle3_model(const lf_model *target)
{
    const lf_expert_shape *experts = &target->experts;
    int head_dim = target->head_dim ? target->head_dim : target->latent.value_dim;
    double width =
        target->mlp_width ? target->mlp_width : (double)experts->per_token * experts->width;
    return (lf_model){
        .draft = {1, &lf_grouped_query_attention, &lf_dense_mlp},
        .hidden = target->hidden,
        .mlp_width = (int)MIN(experts->routed ? 2 * width : width, G_MAXINT),
        .vocabulary = MIN(target->vocabulary, EAGLE3_VOCABULARY),
        .heads = target->heads,
        .kv_heads = target->kv_heads,
        .head_dim = head_dim,
        .rotary_dim = head_dim,
        .joins_embedding = true,
    };
}

lf_workload lf_drafter_workload(const lf_workload *workload)
{
    lf_workload drafter = *workload;
    lf_execution *execution = &drafter.execution;
    execution->corrects[LF_CORRECT_SPLIT_NORMS] = false;
    if (is_eagle3(execution)) {
        drafter.model = eagle3_model(&workload->model);
        execution->linear_quantization = LF_LINEAR_DISABLED;
    }
    int *layers = &drafter.model.draft.layers;
    *layers =
        drafts_as_engine(execution) ? MIN(*layers, execution->mtp_tokens) : execution->mtp_tokens;
    return drafter;
}

static void pick_tokens(const lf_pass *pass, double rows)
{
    lf_vector(pass, rows, pass->model->vocabulary,
              &(lf_work){.name = "sampling.argmax",
                         .bytes = lf_fp16(rows * pass->model->vocabulary) + lf_int64(rows)});
}

/* Joins the embedding of the token before to the hidden state. */
static void draft_input(const lf_pass *pass, bool first)
{
    double joined = lf_fp16(pass->tokens * 2 * pass->hidden);
    lf_embed(pass, pass->tokens);
    lf_rms_norm(pass, pass->tokens, pass->hidden);
    lf_move(pass, "draft_join", joined, joined);
    if (!is_eagle3(pass->execution)) {
        lf_rms_norm(pass, pass->tokens, pass->hidden);
        lf_project(pass,
                   (lf_linear){"draft_proj", pass->tokens, 2 * pass->hidden, pass->hidden, false});
    } else if (first) {
        lf_project(pass, (lf_linear){"draft_proj", pass->tokens,
                                     EAGLE3_TAPPED_LAYERS * pass->hidden, pass->hidden, false});
    }
}

/* The drafter uses the main model's embedding, and an MTP layer its lm_head too. */
static void draft_passes(lf_pass *main_pass, const lf_workload *drafter, int passes, bool first)
{
    lf_begin_block(main_pass, "draft layer", passes);
    lf_pass pass = lf_pass_start(drafter, main_pass->observer);
    pass.block = main_pass->block;
    pass.block.reuses_weights = !first;
    pass.borrows_embedding = true;
    pass.borrows_head = !is_eagle3(pass.execution);

    draft_input(&pass, first);
    lf_layer(&pass, &drafter->model.draft);
    lf_final_norm(&pass);
    lf_logits(&pass, 0);
    pick_tokens(&pass, pass.sequences);
}

static void keep_last_tokens(lf_batch *batch)
{
    for (int i = 0; i < batch->part_count; i++) {
        lf_sequences *part = &batch->parts[i];
        *part = (lf_sequences){part->count, 1, part->cached_tokens + part->new_tokens, true};
    }
}

void lf_draft_tokens(lf_pass *pass)
{
    if (!drafts_as_engine(pass->execution)) {
        lf_draft_as_reference(pass);
        return;
    }
    lf_begin_block(pass, "sampling", 1);
    pick_tokens(pass, pass->sequences + lf_verified_drafts(pass));
    if (pass->block.stage > 0) {
        lf_embed(pass, pass->sequences); /* the last stage needs its own copy of the table */
    }
    lf_workload drafter = lf_drafter_workload(pass->workload);
    lf_model *model = &drafter.model;
    draft_passes(pass, &drafter, model->draft.layers, true);
    if (pass->execution->mtp_tokens > model->draft.layers) {
        keep_last_tokens(&drafter.batch);
        model->draft.mixer = model->redraft_mixer ? model->redraft_mixer : model->draft.mixer;
        draft_passes(pass, &drafter, pass->execution->mtp_tokens - model->draft.layers, false);
    }
}
