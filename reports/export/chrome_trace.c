/* Each lane of the timeline is a process of the trace, and each pipeline stage a thread in it. */
#include "reports/export/chrome_trace.h"

#include "core/file.h"
#include "core/json.h"
#include "sim/step/timeline.h"

static const double MICROSECONDS = 1e6;

/* Events go to text one by one: as a tree, an eager pass would take tens of megabytes. */
static void append_event(GString *text, json_t *stolen_event)
{
    g_autoptr(json_t) event = stolen_event;
    g_autofree char *line = json_dumps(event, JSON_COMPACT);
    g_string_append_printf(text, "%s%s", text->len ? ",\n" : "", line);
}

static json_t *interval_event(const char *name, const char *category, lf_lane lane, int stage,
                              double start_s, double seconds)
{
    return json_pack("{s:s, s:s, s:s, s:i, s:i, s:f, s:f}", "name", name, "cat", category, "ph",
                     "X", "pid", (int)lane, "tid", stage, "dur", seconds * MICROSECONDS, "ts",
                     start_s * MICROSECONDS);
}

static json_t *details(const lf_profile *profile, const lf_span *span)
{
    json_t *args = json_pack("{s:i, s:s}", "calls", span->calls, "source",
                             lf_source_names[span->timing.source]);
    if (span->work.name) {
        json_object_set_new(args, "bytes", lf_json_number(span->work.bytes));
        json_object_set_new(args, "matrix_ops", lf_json_number(span->work.matrix_ops));
    }
    if (span->exchange.ranks.size > 0) {
        json_object_set_new(args, "ranks", json_integer(span->exchange.ranks.size));
        json_object_set_new(args, "message_bytes", lf_json_number(span->exchange.bytes));
    }
    if (span->lane == LF_LANE_COMMUNICATION) {
        json_object_set_new(args, "tier", lf_json_text(profile->tiers[span->timing.tier].name));
    }
    return args;
}

static void append_block(GString *text, const lf_profile *profile, const lf_timed_block *timed)
{
    const lf_block *block = &timed->block;
    for (int repeat = 0; repeat < block->repeats; repeat++) {
        double start_s = timed->start_s + repeat * timed->repeat_s;
        append_event(text, interval_event(block->name, "block", LF_LANE_COMPUTE, block->stage,
                                          start_s, timed->repeat_s));
        for (guint i = 0; i < timed->spans->len; i++) {
            const lf_span *span = &g_array_index(timed->spans, lf_span, i);
            json_t *event = interval_event(span->name, lf_bound_names[span->timing.bound],
                                           span->lane, block->stage, start_s + span->start_s,
                                           span->timing.seconds * span->calls);
            json_object_set_new(event, "args", details(profile, span));
            append_event(text, event);
        }
    }
}

static void append_name(GString *text, const char *kind, int lane, int stage, const char *name)
{
    append_event(text, json_pack("{s:s, s:s, s:i, s:i, s:{s:o}}", "name", kind, "ph", "M", "pid",
                                 lane, "tid", stage, "args", "name", lf_json_text(name)));
}

static void append_names(GString *text, const lf_profile *profile, const lf_workload *workload)
{
    g_autofree char *origin = lf_profile_origin(profile);
    g_autofree char *description = lf_workload_describe(workload);
    g_autofree char *title =
        g_strdup_printf("%s; simulated on %s, %s", description, profile->name, origin);
    for (int lane = 0; lane < LF_LANE_COUNT; lane++) {
        append_name(text, "process_name", lane, 0,
                    lane == LF_LANE_COMPUTE ? title : "its communication");
        for (int stage = 0; stage < workload->layout.pp; stage++) {
            g_autofree char *name = g_strdup_printf("stage %d", stage);
            append_name(text, "thread_name", lane, stage, name);
        }
    }
}

bool lf_write_chrome_trace(const lf_profile *profile, const lf_workload *workload, const char *path,
                           GError **error)
{
    g_autoptr(lf_timer) timer = lf_timer_new(profile, error);
    if (!timer) {
        return false;
    }
    g_auto(lf_timeline) timeline = lf_lay_out_pass(timer, workload);
    g_autoptr(GString) text = g_string_new(NULL);
    append_names(text, profile, workload);
    for (guint i = 0; i < timeline.blocks->len; i++) {
        append_block(text, profile, &g_array_index(timeline.blocks, lf_timed_block, i));
    }
    g_string_prepend(text, "{\"traceEvents\": [\n");
    g_string_append(text, "\n]}\n");
    return lf_timer_check(timer, error) && lf_write_file(path, text->str, error);
}
