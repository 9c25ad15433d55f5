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

static void add_layers(lf_stage *stage, const lf_layer_group *group, int layers)
{
    for (int i = 0; i < stage->group_count; i++) {
        lf_layer_group *kind = &stage->groups[i];
        if (kind->mixer == group->mixer && kind->feed_forward == group->feed_forward) {
            kind->layers += layers;
            return;
        }
    }
    g_assert(stage->group_count < LF_MAX_LAYER_KINDS);
    stage->groups[stage->group_count++] =
        (lf_layer_group){layers, group->mixer, group->feed_forward};
}

lf_stage lf_pipeline_stage(const lf_workload *workload, int stage)
{
    int start = first_layer(workload, stage);
    int end = first_layer(workload, stage + 1);
    lf_stage held = {0};
    int layer = 0;
    for (const lf_layer_group *group = workload->model.groups; layer < end; group++) {
        int layers = MIN(layer + group->layers, end) - MAX(layer, start);
        if (layers > 0) {
            add_layers(&held, group, layers);
        }
        layer += group->layers;
    }
    return held;
}

static void look_up_inputs(lf_pass *pass)
{
    const lf_model *model = pass->model;
    lf_begin_block(pass, "input", 1);
    if (pass->block.stage == 0) {
        lf_embed(pass, pass->tokens);
    }
    lf_select_rows(pass, "rotary_table.cos", pass->tokens, model->positions, model->rotary_dim,
                   true);
    lf_select_rows(pass, "rotary_table.sin", pass->tokens, model->positions, model->rotary_dim,
                   true);
}

static void send_to_next_stage(lf_pass *pass)
{
    int distance = lf_stage_distance(pass->workload);
    int sender = pass->block.stage * distance;
    lf_begin_block(pass, "transfer", 1);
    lf_send(pass, "pipeline_transfer", sender, sender + distance,
            lf_fp16(pass->kept_tokens * pass->hidden));
}

static void produce_output(lf_pass *pass)
{
    lf_begin_block(pass, "output", 1);
    lf_final_norm(pass);
    pass->borrows_head = pass->model->tied_embeddings && pass->block.stage == 0 &&
                         !pass->quantized_head && lf_corrects(pass, LF_CORRECT_EMBEDDINGS);
    lf_logits(pass, lf_verified_drafts(pass));
    if (pass->execution->mtp_tokens > 0) {
        lf_draft_tokens(pass);
    }
}

void lf_forward(const lf_workload *workload, const lf_observer *observer)
{
    lf_pass pass = lf_pass_start(workload, observer);
    for (int index = 0; index < workload->layout.pp; index++) {
        lf_stage stage = lf_pipeline_stage(workload, index);
        pass.block.stage = index;
        look_up_inputs(&pass);
        for (int i = 0; i < stage.group_count; i++) {
            const lf_layer_group *group = &stage.groups[i];
            lf_begin_block(&pass, group->feed_forward->layer_name, group->layers);
            lf_layer(&pass, group);
        }
        if (index + 1 < workload->layout.pp) {
            send_to_next_stage(&pass);
        }
    }
    produce_output(&pass);
}
