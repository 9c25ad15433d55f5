#include "sim/step/memory.h"

#include "sim/models/forward/drafting.h"
#include "sim/models/mixers/mixer.h"

#include <math.h>

static void add_weights(void *context, const lf_operator *call)
{
    double *stage_weights = context;
    for (int i = 0; call->kernel && !call->block->reuses_weights && i < call->kernel->part_count;
         i++) {
        stage_weights[call->block->stage] +=
            call->kernel->parts[i].held_bytes * call->calls * call->block->repeats;
    }
}

double *lf_stage_weights(const lf_workload *workload)
{
    /* In this pass every expert has work, and so shows its weights. */
    lf_workload busy = *workload;
    busy.batch = lf_decode_batch(1, (workload->model.experts.routed + 1.0) * busy.layout.tp, 0);
    busy.execution.routing = LF_ROUTING_BALANCED;
    double *stage_weights = g_new0(double, (gsize)workload->layout.pp);
    lf_forward(&busy, &(lf_observer){.see = add_weights, .context = stage_weights});
    return stage_weights;
}

static void add_state(lf_state *sum, const lf_pass *pass, const lf_mixer *mixer, int layers,
                      double length)
{
    lf_state state = mixer->state(pass, length);
    sum->cache_bytes += layers * state.cache_bytes;
    sum->recurrent_bytes += layers * state.recurrent_bytes;
}

static lf_state stage_state(const lf_pass *pass, int index, double length)
{
    lf_stage stage = lf_pipeline_stage(pass->workload, index);
    lf_state sum = {0};
    for (int i = 0; i < stage.group_count; i++) {
        add_state(&sum, pass, stage.groups[i].mixer, stage.groups[i].layers, length);
    }
    if (index == pass->workload->layout.pp - 1 && pass->execution->mtp_tokens > 0) {
        lf_workload drafter = lf_drafter_workload(pass->workload);
        lf_pass drafting = lf_pass_start(&drafter, NULL);
        add_state(&sum, &drafting, drafter.model.draft.mixer, drafter.model.draft.layers, length);
    }
    return sum;
}

static double whole_pages(double tokens)
{
    return ceil(tokens / LF_CACHE_PAGE_TOKENS) * LF_CACHE_PAGE_TOKENS;
}

/* Each sequence has room for its next token and its drafts. */
static double cache_slots(const lf_pass *pass)
{
    const lf_batch *batch = &pass->workload->batch;
    double slots = 0;
    for (int i = 0; i < batch->part_count; i++) {
        const lf_sequences *part = &batch->parts[i];
        double room = part->cached_tokens + part->new_tokens + pass->execution->mtp_tokens + 1;
        slots += ceil(part->count / pass->data_parallel.size) *
                 (lf_corrects(pass, LF_CORRECT_KV_PAGES) ? whole_pages(room) : room);
    }
    return whole_pages(slots);
}

lf_memory lf_workload_memory(const lf_workload *workload, const double *stage_weights,
                             const lf_profile *profile)
{
    g_autofree double *weighed = stage_weights ? NULL : lf_stage_weights(workload);
    const double *weights = stage_weights ? stage_weights : weighed;
    lf_pass pass = lf_pass_start(workload, NULL);
    double slots = cache_slots(&pass);
    /* A sequence keeps its recurrent state after each draft token, in case the next is rejected. */
    double states = pass.sequences * (pass.execution->mtp_tokens + 1);
    lf_memory most = {0};
    for (int i = 0; i < workload->layout.pp; i++) {
        lf_state state = stage_state(&pass, i, slots);
        lf_memory memory = {.weight_bytes = weights[i],
                            .kv_cache_bytes = state.cache_bytes,
                            .state_bytes = states * state.recurrent_bytes};
        if (lf_memory_held_bytes(&memory) > lf_memory_held_bytes(&most)) {
            most = memory;
        }
    }
    most.reserved_bytes = workload->execution.reserved_bytes;
    most.device_bytes = profile->memory_size_bytes;
    most.fits = lf_memory_held_bytes(&most) + most.reserved_bytes <= most.device_bytes;
    return most;
}

double lf_sequence_bytes(const lf_workload *workload, double length)
{
    lf_pass pass = lf_pass_start(workload, NULL);
    double bytes = 0;
    for (int i = 0; i < workload->layout.pp; i++) {
        lf_state state = stage_state(&pass, i, length);
        bytes += state.cache_bytes + state.recurrent_bytes;
    }
    return bytes * workload->layout.tp;
}
