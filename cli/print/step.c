#include "cli/print/step.h"

#include "cli/print/columns.h"
#include "cli/print/common.h"

#include <math.h>
#include <stdio.h>

/* Operators below this share of the step are summed in one row. */
static const double LISTED_SHARE = 0.005;
enum { MOST_SIDES = 2 };

typedef struct {
    const lf_workload *workload;
    const lf_step *step;
} subject;

G_GNUC_PRINTF(1, 2) static lf_label label(const char *format, ...)
{
    lf_label result;
    va_list values;
    va_start(values, format);
    g_vsnprintf(result.text, sizeof result.text, format, values);
    va_end(values);
    return result;
}

static lf_label step_time(subject of)
{
    return label("%.6f s", of.step->total_s.value);
}

static lf_label interval(subject of)
{
    return of.step->total_s.high > of.step->total_s.low
               ? label("%.6f to %.6f s", of.step->total_s.low, of.step->total_s.high)
               : label("none");
}

static lf_label nominal_share(subject of)
{
    return lf_format_percent(of.step->nominal_share);
}

static lf_label communication(subject of)
{
    return label("%s (%s)", lf_format_seconds(of.step->comm_s + of.step->fused_comm_s).text,
                 lf_format_percent(lf_step_comm_share(of.step)).text);
}

static lf_label throughput(subject of)
{
    return label("%.0f (%.1f per device)", of.step->tokens_ps,
                 of.step->tokens_ps / of.workload->layout.devices);
}

static void print_answer(const lf_simulation *simulations, int count)
{
    double first_s = simulations[0].step->total_s.value;
    bool fits = simulations[0].step->memory.fits && simulations[count - 1].step->memory.fits;
    printf("The simulated step takes %s", lf_format_seconds(first_s).text);
    if (count > 1) {
        double second_s = simulations[1].step->total_s.value;
        printf(" on A and %s on B, which is %.3f times as long", lf_format_seconds(second_s).text,
               second_s / first_s);
    }
    puts(fits ? "." : ". It needs more memory than a device has.");
}

static void print_summary(const lf_workload *workload, const lf_simulation *simulations, int count)
{
    static const struct {
        const char *name;
        lf_label (*value)(subject);
    } rows[] = {
        {"Step time, simulated", step_time},
        {"  95% interval, of measured figures alone", interval},
        {"  resting on nominal or assumed figures", nominal_share},
        {"  communication", communication},
        {"Tokens per second", throughput},
    };
    g_autoptr(lf_columns) columns = lf_columns_new("lll");
    if (count > 1) {
        lf_columns_add(columns, "\t%s\t%s", simulations[0].side, simulations[1].side);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        lf_label cells[MOST_SIDES] = {0};
        for (int side = 0; side < count; side++) {
            cells[side] = rows[i].value((subject){workload, simulations[side].step});
        }
        lf_columns_add(columns, "%s\t%s\t%s", rows[i].name, cells[0].text, cells[1].text);
    }
    lf_columns_print(columns);
}

/* The operators that matter on either side, the first side's longest first. */
static GPtrArray *listed_operators(const lf_simulation *simulations, int count)
{
    GPtrArray *names = g_ptr_array_new();
    for (int side = 0; side < count; side++) {
        const lf_step *step = simulations[side].step;
        for (guint i = 0; i < step->operators->len; i++) {
            const lf_operator_time *time = &g_array_index(step->operators, lf_operator_time, i);
            if (time->seconds >= LISTED_SHARE * step->total_s.value &&
                !g_ptr_array_find_with_equal_func(names, time->name, g_str_equal, NULL)) {
                g_ptr_array_add(names, (gpointer)time->name);
            }
        }
    }
    return names;
}

static void append_time(GString *row, const lf_operator_time *time, const lf_step *step)
{
    g_string_append_printf(row, "\t%s\t%s\t%s\t%s", lf_format_seconds(time->seconds).text,
                           lf_format_percent(time->seconds / step->total_s.value).text,
                           time->calls ? lf_bound_names[time->bound] : "",
                           time->calls ? lf_source_names[time->source] : "");
}

static void print_operators(const lf_simulation *simulations, int count)
{
    g_autoptr(GPtrArray) names = listed_operators(simulations, count);
    g_autoptr(lf_columns) columns = lf_columns_new("lrrrllrrll");
    g_autoptr(GString) row = g_string_new(NULL);
    double listed_s[MOST_SIDES] = {0};
    lf_columns_add(columns, "operator\tcalls\t%s",
                   count > 1 ? "time on A\tshare\tbound\tsource\ttime on B\tshare\tbound\tsource"
                             : "time\tshare\tbound\tsource");
    for (guint i = 0; i < names->len; i++) {
        int64_t calls = 0;
        g_string_truncate(row, 0);
        for (int side = 0; side < count; side++) {
            lf_operator_time time = lf_step_operator(simulations[side].step, names->pdata[i]);
            append_time(row, &time, simulations[side].step);
            listed_s[side] += time.seconds;
            calls = MAX(calls, time.calls);
        }
        lf_columns_add(columns, "%s\t%" G_GINT64_FORMAT "%s", (const char *)names->pdata[i], calls,
                       row->str);
    }
    g_string_truncate(row, 0);
    for (int side = 0; side < count; side++) {
        const lf_step *step = simulations[side].step;
        lf_operator_time rest = {.seconds = fmax(step->total_s.value - listed_s[side], 0)};
        append_time(row, &rest, step);
    }
    lf_columns_add(columns, "the rest (see --json)\t%s", row->str);
    lf_columns_print(columns);
}

static void print_tiers(const lf_simulation *simulation)
{
    const char *side = simulation->side;
    const lf_step *step = simulation->step;
    g_autoptr(lf_columns) columns = lf_columns_new("lrrrrl");
    lf_columns_add(columns, "tier%s%s\tbandwidth\tlatency\tcommunication\tshare\tof that time",
                   *side ? " of " : "", side);
    for (int t = 0; t < simulation->profile->grid.dimensions; t++) {
        const lf_tier *tier = &simulation->profile->tiers[t];
        double seconds = step->comm_by_tier_s[t];
        g_autofree char *sources = lf_describe_sources(step->comm_by_tier_and_source_s[t], seconds);
        lf_columns_add(columns, "%s\t%s\t%s\t%s\t%s\t%s", tier->name,
                       lf_format_bandwidth(tier->bandwidth_bytes_ps.estimate.value).text,
                       lf_format_seconds(tier->latency_s.estimate.value).text,
                       seconds > 0 ? lf_format_seconds(seconds).text : "none",
                       seconds > 0 ? lf_format_percent(seconds / step->total_s.value).text : "",
                       sources);
    }
    double all_s = step->comm_s + step->fused_comm_s;
    if (all_s > 0) {
        g_autofree char *sources = lf_describe_sources(step->comm_by_source_s, all_s);
        lf_columns_add(columns, "all\t\t\t%s\t%s\t%s", lf_format_seconds(all_s).text,
                       lf_format_percent(lf_step_comm_share(step)).text, sources);
    }
    lf_columns_print(columns);
}

static void print_memory(const lf_memory *memory, const char *side)
{
    double spare_bytes =
        memory->device_bytes - lf_memory_held_bytes(memory) - memory->reserved_bytes;
    lf_label state = memory->state_bytes > 0
                         ? label(", %.2f of recurrent state", memory->state_bytes / LF_GIBIBYTE)
                         : (lf_label){""};
    printf(
        "Memory of one device%s%s: %.2f GiB of weights, %.2f of KV cache%s and %.4g reserved for "
        "activations.\n  It %s in %.4g GiB, %s %.2f GiB%s.\n",
        *side ? " of " : "", side, memory->weight_bytes / LF_GIBIBYTE,
        memory->kv_cache_bytes / LF_GIBIBYTE, state.text, memory->reserved_bytes / LF_GIBIBYTE,
        memory->fits ? "fits" : "DOES NOT FIT", memory->device_bytes / LF_GIBIBYTE,
        memory->fits ? "with" : "by", fabs(spare_bytes) / LF_GIBIBYTE,
        memory->fits ? " to spare" : "");
}

void lf_print_steps(const lf_workload *workload, const lf_simulation *simulations, int count)
{
    count = MIN(count, MOST_SIDES);
    g_autofree char *description = lf_workload_describe(workload);
    print_answer(simulations, count);
    printf("Step: %s\n", description);
    for (int side = 0; side < count; side++) {
        lf_print_origin(count > 1 ? simulations[side].side : "Profile", simulations[side].profile);
    }
    putchar('\n');
    print_summary(workload, simulations, count);
    putchar('\n');
    print_operators(simulations, count);
    for (int side = 0; side < count; side++) {
        putchar('\n');
        print_tiers(&simulations[side]);
    }
    putchar('\n');
    bool alike = count == 1 || simulations[0].step->memory.device_bytes ==
                                   simulations[1].step->memory.device_bytes;
    for (int side = 0; side < (alike ? 1 : count); side++) {
        print_memory(&simulations[side].step->memory, alike ? "" : simulations[side].side);
    }
}

void lf_print_notes(const GPtrArray *notes)
{
    for (guint i = 0; i < notes->len; i++) {
        printf("%sNote: %s\n", i == 0 ? "\n" : "", (const char *)notes->pdata[i]);
    }
}
