#include "sim/step/timeline.h"

typedef struct {
    lf_timer *timer;
    lf_algorithm algorithm;
    lf_timeline timeline; /* it has no blocks where only its time is wanted */
    int stage;
    double stage_s;
} layout_in_time;

static lf_timed_block *current_block(lf_timeline *timeline, const lf_block *block)
{
    GArray *blocks = timeline->blocks;
    if ((int)blocks->len < block->number) {
        lf_timed_block fresh = {.block = *block,
                                .start_s = timeline->time.total_s,
                                .spans = g_array_new(FALSE, FALSE, sizeof(lf_span))};
        g_array_append_val(blocks, fresh);
    }
    return &g_array_index(blocks, lf_timed_block, blocks->len - 1);
}

/* `work` is NULL for an exchange alone. */
static void record(lf_timeline *timeline, const lf_operator *call, const lf_work *work,
                   const lf_timing *timing, bool hidden)
{
    lf_timed_block *block = current_block(timeline, call->block);
    bool exchanges = timing->bound == LF_BOUND_COMMUNICATION;
    lf_span span = {.name = work ? work->name : call->exchange_name,
                    .lane = exchanges ? LF_LANE_COMMUNICATION : LF_LANE_COMPUTE,
                    .start_s = block->repeat_s,
                    .calls = call->calls,
                    .timing = *timing,
                    .hidden = hidden,
                    .work = work ? *work : (lf_work){0},
                    .exchange = call->exchange ? *call->exchange : (lf_exchange){0}};
    g_array_append_val(block->spans, span);
    block->repeat_s += hidden ? 0 : timing->seconds * call->calls;
}

static void advance(layout_in_time *state, const lf_operator *call, const lf_work *work,
                    const lf_timing *timing)
{
    if (state->timeline.blocks) {
        record(&state->timeline, call, work, timing, false);
    }
    double seconds = timing->seconds * call->calls * call->block->repeats;
    state->timeline.time.total_s += seconds;
    state->stage_s += seconds;
}

static void end_stage(layout_in_time *state)
{
    lf_pass_time *time = &state->timeline.time;
    time->slowest_stage_s = MAX(time->slowest_stage_s, state->stage_s);
    state->stage_s = 0;
    state->stage++;
}

static void add_operator(void *context, const lf_operator *call)
{
    layout_in_time *state = context;
    const lf_kernel_call *kernel = call->kernel;
    if (call->block->stage != state->stage) {
        end_stage(state);
    }
    lf_timing parts[LF_MAX_KERNEL_PARTS];
    if (kernel) {
        lf_time_parts(state->timer, kernel, parts);
    }
    if (!call->exchange) {
        for (int i = 0; kernel && i < kernel->part_count; i++) {
            advance(state, call, &kernel->parts[i], &parts[i]);
        }
        return;
    }
    lf_timing exchange =
        kernel && lf_ops[call->exchange->op].fused
            ? lf_time_expert_exchange(state->timer, call->exchange, kernel->precision)
            : lf_time_exchange(state->timer, call->exchange, state->algorithm);
    if (!kernel) {
        advance(state, call, NULL, &exchange);
        return;
    }
    bool computes_longer = parts[0].seconds > exchange.seconds;
    const lf_timing *shorter = computes_longer ? &exchange : &parts[0];
    if (state->timeline.blocks && shorter->seconds > 0) {
        record(&state->timeline, call, kernel->parts, shorter, true);
    }
    advance(state, call, kernel->parts, computes_longer ? &parts[0] : &exchange);
}

/* The host's time holds up every stage. */
static void add_overhead(layout_in_time *state)
{
    lf_timeline *timeline = &state->timeline;
    lf_timing overhead = lf_time_step_overhead(state->timer);
    if (overhead.seconds > 0) {
        lf_block block = {.name = "host",
                          .number = timeline->blocks ? (int)timeline->blocks->len + 1 : 0,
                          .stage = state->stage - 1,
                          .repeats = 1};
        advance(state, &(lf_operator){.block = &block, .calls = 1},
                &(lf_work){.name = "step_overhead"}, &overhead);
        timeline->time.slowest_stage_s += overhead.seconds;
    }
}

static lf_timeline lay_out(lf_timer *timer, const lf_workload *workload, GArray *blocks)
{
    lf_ranks experts = lf_expert_parallel_ranks(workload);
    layout_in_time state = {
        .timer = timer, .algorithm = workload->execution.algorithm, .timeline.blocks = blocks};
    lf_observer observer = {
        .see = add_operator,
        .context = &state,
        .fused_dispatch = lf_timer_has_curve(timer, LF_OP_DISPATCH, experts),
        .fused_combine = lf_timer_has_curve(timer, LF_OP_COMBINE, experts),
    };
    lf_timer_set_mode(timer, workload->execution.compile ? LF_MODE_GRAPH : LF_MODE_EAGER);
    lf_forward(workload, &observer);
    end_stage(&state);
    add_overhead(&state);
    return state.timeline;
}

lf_timeline lf_lay_out_pass(lf_timer *timer, const lf_workload *workload)
{
    return lay_out(timer, workload, g_array_new(FALSE, FALSE, sizeof(lf_timed_block)));
}

lf_pass_time lf_time_pass(lf_timer *timer, const lf_workload *workload)
{
    return lay_out(timer, workload, NULL).time;
}

void lf_timeline_clear(lf_timeline *timeline)
{
    for (guint i = 0; i < timeline->blocks->len; i++) {
        g_array_unref(g_array_index(timeline->blocks, lf_timed_block, i).spans);
    }
    g_array_unref(timeline->blocks);
}
