#include "reports/export/chrome_trace.h"

#include "core/file.h"
#include "sim/step/timer.h"

static const double MICROSECONDS = 1e6;

/* Events go to text one by one: as a tree, an eager pass would take tens of megabytes. */
typedef struct {
    const lf_profile *profile;
    GString *text;
    double now_us;
    lf_block block;
    json_t *block_events; /* of one repeat, as yet without their starts */
    double block_us;
} timeline;

static void append_event(timeline *trace, const json_t *event)
{
    g_autofree char *line = json_dumps(event, JSON_COMPACT);
    g_string_append_printf(trace->text, "%s%s", trace->text->len ? ",\n" : "", line);
}

static json_t *span(const char *name, const char *category, int stage, double duration_us)
{
    return json_pack("{s:s, s:s, s:s, s:i, s:i, s:f}", "name", name, "cat", category, "ph", "X",
                     "pid", 0, "tid", stage, "dur", duration_us);
}

static void append_now(timeline *trace, json_t *event)
{
    json_object_set_new(event, "ts", json_real(trace->now_us));
    append_event(trace, event);
}

static void finish_block(timeline *trace)
{
    for (int repeat = 0; repeat < trace->block.repeats; repeat++) {
        g_autoptr(json_t) whole =
            span(trace->block.name, "block", trace->block.stage, trace->block_us);
        append_now(trace, whole);
        for (size_t i = 0; i < json_array_size(trace->block_events); i++) {
            json_t *event = json_array_get(trace->block_events, i);
            append_now(trace, event);
            trace->now_us += json_real_value(json_object_get(event, "dur"));
        }
    }
    json_array_clear(trace->block_events);
    trace->block_us = 0;
}

static json_t *details(const timeline *trace, const lf_operator *call, const lf_timing *timing)
{
    json_t *args = json_pack("{s:i}", "calls", call->calls);
    if (call->work) {
        json_object_set_new(args, "bytes", lf_json_number(call->work->bytes));
        json_object_set_new(args, "matrix_ops", lf_json_number(call->work->matrix_ops));
    }
    if (call->exchange) {
        json_object_set_new(args, "ranks", json_integer(call->exchange->ranks.size));
        json_object_set_new(args, "message_bytes", lf_json_number(call->exchange->bytes));
    }
    if (timing->bound == LF_BOUND_COMMUNICATION) {
        json_object_set_new(args, "tier", lf_json_text(trace->profile->tiers[timing->tier].name));
        json_object_set_new(args, "source", json_string(lf_source_names[timing->source]));
    }
    return args;
}

static void add_operator(void *context, const lf_operator *call, const lf_timing *timing)
{
    timeline *trace = context;
    if (call->block->number != trace->block.number) {
        finish_block(trace);
        trace->block = *call->block;
    }
    double duration_us = timing->seconds * call->calls * MICROSECONDS;
    json_t *event =
        span(call->name, lf_bound_names[timing->bound], call->block->stage, duration_us);
    json_object_set_new(event, "args", details(trace, call, timing));
    json_array_append_new(trace->block_events, event);
    trace->block_us += duration_us;
}

static void append_name(timeline *trace, const char *kind, int stage, const char *name)
{
    g_autoptr(json_t) event = json_pack("{s:s, s:s, s:i, s:i, s:{s:o}}", "name", kind, "ph", "M",
                                        "pid", 0, "tid", stage, "args", "name", lf_json_text(name));
    append_event(trace, event);
}

static void append_names(timeline *trace, const lf_workload *workload)
{
    g_autofree char *origin = lf_profile_origin(trace->profile);
    g_autofree char *description = lf_workload_describe(workload);
    g_autofree char *title =
        g_strdup_printf("%s; simulated on %s, %s", description, trace->profile->name, origin);
    append_name(trace, "process_name", 0, title);
    for (int stage = 0; stage < workload->layout.pp; stage++) {
        g_autofree char *name = g_strdup_printf("stage %d", stage);
        append_name(trace, "thread_name", stage, name);
    }
}

bool lf_write_chrome_trace(const lf_profile *profile, const lf_workload *workload, const char *path,
                           GError **error)
{
    g_autoptr(lf_timer) timer = lf_timer_new(profile, error);
    if (!timer) {
        return false;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(json_t) block_events = json_array();
    timeline trace = {.profile = profile, .text = text, .block_events = block_events};
    append_names(&trace, workload);
    lf_time_pass(timer, workload, add_operator, &trace);
    finish_block(&trace);
    if (profile->step_overhead_s.estimate.value > 0) {
        g_autoptr(json_t) overhead =
            span("step_overhead", lf_bound_names[LF_BOUND_LAUNCH], trace.block.stage,
                 profile->step_overhead_s.estimate.value * MICROSECONDS);
        append_now(&trace, overhead);
    }
    g_string_prepend(text, "{\"traceEvents\": [\n");
    g_string_append(text, "\n]}\n");
    return lf_timer_check(timer, error) && lf_write_file(path, text->str, error);
}
