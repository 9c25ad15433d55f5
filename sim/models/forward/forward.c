#include "sim/models/forward/forward.h"

#include "sim/models/forward/drafting.h"
#include "sim/models/forward/layer.h"
#include "sim/models/forward/operators.h"

/* Spare layers go one each to the stages before the last, from the back. */
static int first_layer(const lf_workload *workload, int stage)
{
    int stages = workload->layout.pp;
    int spare = workload->model.layers % stages;
    int first_longer_stage = stages - 1 - spare;
    return stage * (workload->model.layers / stages) + CLAMP(stage - first_longer_stage, 0, spare);
}

lf_stage lf_pipeline_stage(const lf_workload *workload, int stage)
{
    const lf_model *model = &workload->model;
    int start = first_layer(workload, stage);
    int end = first_layer(workload, stage + 1);
    int first_expert_layer =
        model->experts.routed ? CLAMP(model->experts.dense_layers, start, end) : end;
    return (lf_stage){
        .dense_layers = first_expert_layer - start,
        .expert_layers = end - first_expert_layer,
        .first = stage == 0,
        .last = stage == workload->layout.pp - 1,
    };
}

static void look_up_inputs(lf_pass *pass, const lf_stage *stage)
{
    const lf_model *model = pass->model;
    lf_begin_block(pass, "input", 1);
    if (stage->first) {
        lf_embed(pass, pass->tokens);
    }
    lf_select_rows(pass, "rotary_table.cos", pass->tokens, model->positions, model->rotary_dim);
    lf_select_rows(pass, "rotary_table.sin", pass->tokens, model->positions, model->rotary_dim);
}

static void send_to_next_stage(lf_pass *pass)
{
    const lf_layout *layout = &pass->workload->layout;
    int distance =
        lf_corrects(pass, LF_CORRECT_STAGE_PLACEMENT) ? layout->devices / layout->pp : layout->tp;
    int sender = pass->block.stage * distance;
    lf_begin_block(pass, "transfer", 1);
    lf_send(pass, "pipeline_transfer", sender, sender + distance,
            lf_fp16(pass->tokens * pass->hidden));
}

static void produce_output(lf_pass *pass)
{
    int drafts = pass->workload->mtp_tokens;
    lf_begin_block(pass, "output", 1);
    lf_rms_norm(pass, pass->tokens, pass->hidden);
    lf_logits(pass, lf_logit_rows_of(pass) == LF_LOGITS_OF_DRAFTS ? drafts + 1 : 1);
    if (drafts > 0) {
        lf_draft_tokens(pass);
    }
}

static void run_stage(lf_pass *pass, const lf_stage *stage)
{
    look_up_inputs(pass, stage);
    if (stage->dense_layers > 0) {
        lf_begin_block(pass, "dense layer", stage->dense_layers);
        lf_dense_layer(pass);
    }
    if (stage->expert_layers > 0) {
        lf_begin_block(pass, "expert layer", stage->expert_layers);
        lf_expert_layer(pass);
    }
    if (stage->last) {
        produce_output(pass);
    } else {
        send_to_next_stage(pass);
    }
}

void lf_forward(const lf_workload *workload, const lf_observer *observer)
{
    lf_pass pass = lf_pass_start(workload, observer);
    for (int i = 0; i < workload->layout.pp; i++) {
        lf_stage stage = lf_pipeline_stage(workload, i);
        pass.block.stage = i;
        run_stage(&pass, &stage);
    }
}
