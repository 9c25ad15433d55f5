#include "sim/step/step.h"

typedef struct {
    lf_operator_time time;
    double bound_s[LF_BOUND_COUNT];
    double source_s[LF_SOURCE_COUNT];
} operator_tally;

static operator_tally *tally_named(GArray *operators, const char *name)
{
    for (guint i = 0; i < operators->len; i++) {
        operator_tally *tally = &g_array_index(operators, operator_tally, i);
        if (g_str_equal(tally->time.name, name)) {
            return tally;
        }
    }
    operator_tally fresh = {.time.name = name};
    g_array_append_val(operators, fresh);
    return &g_array_index(operators, operator_tally, operators->len - 1);
}

static void add_time(GArray *operators, const char *name, int64_t calls, const lf_timing *timing)
{
    operator_tally *tally = tally_named(operators, name);
    double seconds = timing->seconds * (double)calls;
    tally->time.calls += calls;
    tally->time.seconds += seconds;
    tally->bound_s[timing->bound] += seconds;
    if (tally->bound_s[timing->bound] > tally->bound_s[tally->time.bound]) {
        tally->time.bound = timing->bound;
    }
    tally->source_s[timing->source] += seconds;
    if (tally->source_s[timing->source] > tally->source_s[tally->time.source]) {
        tally->time.source = timing->source;
    }
}

static void add_span(lf_step *step, GArray *operators, const lf_span *span, int64_t calls)
{
    const lf_timing *timing = &span->timing;
    double seconds = timing->seconds * (double)calls;
    add_time(operators, span->name, calls, timing);
    if (span->lane == LF_LANE_COMMUNICATION) {
        *(span->work.matrix_ops > 0 ? &step->fused_comm_s : &step->comm_s) += seconds;
        step->comm_by_tier_s[timing->tier] += seconds;
        step->comm_by_source_s[timing->source] += seconds;
        step->comm_by_tier_and_source_s[timing->tier][timing->source] += seconds;
    } else {
        step->compute_by_source_s[timing->source] += seconds;
    }
}

static int longest_first(gconstpointer a, gconstpointer b)
{
    double a_s = ((const lf_operator_time *)a)->seconds;
    double b_s = ((const lf_operator_time *)b)->seconds;
    return (a_s < b_s) - (a_s > b_s);
}

static void break_down(lf_timer *timer, const lf_workload *workload, lf_step *step)
{
    g_autoptr(GArray) operators = g_array_new(FALSE, FALSE, sizeof(operator_tally));
    g_auto(lf_timeline) timeline = lf_lay_out_pass(timer, workload);
    step->total_s.value = timeline.time.total_s;
    double nominal_s = 0;
    for (guint b = 0; b < timeline.blocks->len; b++) {
        const lf_timed_block *timed = &g_array_index(timeline.blocks, lf_timed_block, b);
        for (guint i = 0; i < timed->spans->len; i++) {
            const lf_span *span = &g_array_index(timed->spans, lf_span, i);
            int64_t calls = (int64_t)span->calls * timed->block.repeats;
            if (!span->hidden) {
                add_span(step, operators, span, calls);
                nominal_s += span->timing.nominal_s * (double)calls;
            }
        }
    }
    step->nominal_share = MIN(nominal_s / step->total_s.value, 1);
    for (guint i = 0; i < operators->len; i++) {
        g_array_append_val(step->operators, g_array_index(operators, operator_tally, i).time);
    }
    g_array_sort(step->operators, longest_first);
}

static lf_timer *timer_for(const lf_profile *profile, const lf_workload *workload, GError **error)
{
    g_autoptr(lf_timer) timer = lf_timer_new(profile, error);
    bool ok = timer && lf_workload_check(workload, error) &&
              lf_profile_check_job(profile, workload->layout.devices, error);
    return ok ? g_steal_pointer(&timer) : NULL;
}

static double total_seconds(lf_timer *timer, const void *workload)
{
    return lf_time_pass(timer, workload).total_s;
}

lf_step *lf_simulate(const lf_profile *profile, const lf_workload *workload, GError **error)
{
    g_autoptr(lf_timer) timer = timer_for(profile, workload, error);
    if (!timer) {
        return NULL;
    }
    g_autoptr(lf_step) step = g_new0(lf_step, 1);
    step->totals_by_launch_s = g_array_new(FALSE, FALSE, sizeof(double));
    step->operators = g_array_new(FALSE, FALSE, sizeof(lf_operator_time));
    break_down(timer, workload, step);
    lf_estimate total = lf_timer_estimate(timer, total_seconds, workload, step->totals_by_launch_s);
    step->total_s.low = total.low;
    step->total_s.high = total.high;
    step->tokens_ps = lf_batch_new_tokens(&workload->batch) / step->total_s.value;
    step->memory = lf_workload_memory(workload, NULL, profile);
    return lf_timer_check(timer, error) ? g_steal_pointer(&step) : NULL;
}

void lf_step_free(lf_step *step)
{
    g_array_unref(step->totals_by_launch_s);
    g_array_unref(step->operators);
    g_free(step);
}

lf_operator_time lf_step_operator(const lf_step *step, const char *name)
{
    for (guint i = 0; i < step->operators->len; i++) {
        const lf_operator_time *time = &g_array_index(step->operators, lf_operator_time, i);
        if (g_str_equal(time->name, name)) {
            return *time;
        }
    }
    return (lf_operator_time){.name = name};
}

char *lf_describe_sources(const double *by_source_s, double total_s)
{
    GString *text = g_string_new(NULL);
    for (int source = 0; source < LF_SOURCE_COUNT; source++) {
        if (by_source_s[source] > 0) {
            g_string_append_printf(text, "%s%s %s", text->len ? ", " : "",
                                   lf_format_percent(by_source_s[source] / total_s).text,
                                   lf_source_names[source]);
        }
    }
    return g_string_free(text, FALSE);
}

bool lf_slowed_step_seconds(const lf_profile *profile, const lf_workload *workload, int tier,
                            double factor, double *seconds, GError **error)
{
    g_autoptr(lf_timer) timer = timer_for(profile, workload, error);
    if (!timer) {
        return false;
    }
    lf_timer_slow_tier(timer, tier, factor);
    *seconds = total_seconds(timer, workload);
    return lf_timer_check(timer, error);
}

bool lf_step_seconds(const lf_profile *profile, const lf_workload *workload, double *seconds,
                     GError **error)
{
    return lf_slowed_step_seconds(profile, workload, 0, 1, seconds, error);
}
