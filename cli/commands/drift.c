#include "reports/json/drift.h"
#include "cli/command.h"
#include "cli/options/fit.h"
#include "cli/options/import.h"
#include "cli/options/workload.h"
#include "cli/print/columns.h"
#include "cli/print/common.h"
#include "core/file.h"
#include "health/drift/sides.h"

#include <stdio.h>

typedef enum { FORMAT_TEXT, FORMAT_JSON, FORMAT_MARKDOWN, FORMAT_JUNIT } format;

static const lf_option options[] = {
    {.name = "threshold",
     .kind = LF_OPTION_FRACTION,
     .value_name = "PERCENT",
     .fallback = "5%",
     .help = "the smallest change in time that matters"},
    {.name = "false-alarm",
     .kind = LF_OPTION_FRACTION,
     .value_name = "PERCENT",
     .fallback = "1%",
     .help = "how often the whole gate may say drift in error"},
    {.name = "noise",
     .kind = LF_OPTION_FRACTION,
     .value_name = "PERCENT",
     .help = "the known deviation between launches, for a side of fewer than three"},
    {.name = "all", .help = "list every check, not only the worst of each tier and operation"},
    {.name = "format",
     .kind = LF_OPTION_CHOICE,
     .value_name = "text|json|markdown|junit",
     .fallback = "text",
     .help = "what to print"},
    {.name = "markdown",
     .kind = LF_OPTION_TEXT,
     .value_name = "FILE",
     .help = "also write the result as Markdown",
     .writes = &lf_markdown_file},
    {.name = "junit",
     .kind = LF_OPTION_TEXT,
     .value_name = "FILE",
     .help = "also write the result as JUnit XML",
     .writes = &lf_junit_file},
    {.name = "add-baseline",
     .kind = LF_OPTION_REPEATED,
     .value_name = "FILE",
     .help = "a run or log with more launches of the baseline"},
    {.name = "add-current",
     .kind = LF_OPTION_REPEATED,
     .value_name = "FILE",
     .help = "a run or log with more launches of the current side"},
    {.name = "device",
     .kind = LF_OPTION_TEXT,
     .value_name = "BASE",
     .help = "the profile that runs are fitted to (default: their own, or the other side's)"},
    {.name = "grid",
     .kind = LF_OPTION_TEXT,
     .value_name = "GRID",
     .help = "the grid of any other cluster, such as 2x8"},
    {0},
};

static void print_text(const lf_drift_report *report)
{
    g_autofree char *baseline = lf_drift_describe_side(&report->baseline);
    g_autofree char *current = lf_drift_describe_side(&report->current);
    printf("Baseline: %s\nCurrent:  %s\n", baseline, current);

    g_autoptr(GPtrArray) rows = lf_drift_table(report);
    g_autoptr(lf_columns) columns = lf_columns_new(LF_DRIFT_TABLE_ALIGNMENT);
    for (guint i = 0; i < rows->len; i++) {
        g_autofree char *row = g_strjoinv("\t", rows->pdata[i]);
        lf_columns_add(columns, "%s", row);
    }
    if (rows->len > 1) {
        putchar('\n');
        lf_columns_print(columns);
    }
    g_autoptr(GArray) sections = lf_drift_sections(report);
    for (guint i = 0; i < sections->len; i++) {
        const lf_drift_section *section = &g_array_index(sections, lf_drift_section, i);
        printf("\n%s:\n", section->title);
        for (guint line = 0; line < section->lines->len; line++) {
            printf("  %s\n", (const char *)section->lines->pdata[line]);
        }
    }
    g_autofree char *headline = lf_drift_headline(report);
    printf("\nVerdict: %s; %s\n", lf_verdict_names[report->drift->verdict], headline);
}

static void print_report(const lf_drift_report *report, format chosen)
{
    if (chosen == FORMAT_TEXT) {
        print_text(report);
    } else if (chosen == FORMAT_JSON) {
        g_autoptr(json_t) json = lf_drift_to_json(report);
        lf_print_json(json);
    } else {
        g_autofree char *text =
            chosen == FORMAT_JUNIT ? lf_drift_to_junit(report) : lf_drift_to_markdown(report);
        fputs(text, stdout);
    }
}

static bool save(const lf_drift_report *report, const char *path,
                 char *(*render)(const lf_drift_report *), GError **error)
{
    g_autofree char *text = path ? render(report) : NULL;
    return !path || lf_write_file(path, text, error);
}

static bool read_settings(const lf_arguments *arguments, lf_drift_settings *settings,
                          GError **error)
{
    *settings = (lf_drift_settings){.threshold = lf_argument_number(arguments, "threshold"),
                                    .false_alarm = lf_argument_number(arguments, "false-alarm"),
                                    .noise = lf_argument_number(arguments, "noise")};
    if (settings->threshold == 0) {
        return lf_refuse(error, "--threshold must be above 0: no measurement shows no change");
    }
    if (settings->false_alarm == 0 || settings->false_alarm >= 0.5) {
        return lf_refuse(error, "--false-alarm must be above 0 and below 50%%");
    }
    return true;
}

/* The verdict does not rest on the step time, so a failed simulation is only a note. */
static GArray *effect(const lf_drift_sides *sides, const lf_model *model, lf_drift *drift)
{
    if (drift->obstacles->len > 0 && drift->verdict != LF_VERDICT_DRIFT) {
        return NULL;
    }
    g_autoptr(GError) failure = NULL;
    GArray *effects = lf_drift_effect_on(sides->baseline, sides->current, model, &failure);
    if (!effects) {
        lf_note(drift->notes, "no step time: %s", failure->message);
    }
    return effects;
}

static bool load_sides(const lf_arguments *arguments, lf_drift_sides *sides, GError **error)
{
    const char *const *operands = lf_arguments_operands(arguments);
    lf_drift_sources sources = {
        .baseline = {operands[0], lf_argument_list(arguments, "add-baseline"), "add-baseline"},
        .current = {operands[1], lf_argument_list(arguments, "add-current"), "add-current"},
        .base = lf_read_base_choice(arguments),
    };
    bool loaded = lf_read_import_hints(arguments, &sources.hints, error) &&
                  lf_load_drift_sides(&sources, sides, error);
    lf_warn_all(sides->warnings);
    return loaded;
}

static lf_status run(const lf_arguments *arguments, GError **error)
{
    lf_drift_settings settings;
    lf_model model;
    g_auto(lf_drift_sides) sides = {0};
    if (!read_settings(arguments, &settings, error) || !lf_read_model(arguments, &model, error) ||
        !load_sides(arguments, &sides, error)) {
        return LF_BAD_INPUT;
    }
    g_autoptr(lf_drift) drift = lf_drift_compare(sides.baseline, sides.current, &settings);
    g_autoptr(GArray) effects = effect(&sides, &model, drift);
    const char *const *operands = lf_arguments_operands(arguments);
    lf_drift_report report = {.baseline = {operands[0], sides.baseline},
                              .current = {operands[1], sides.current},
                              .drift = drift,
                              .effects = effects,
                              .every_check = lf_argument_given(arguments, "all")};
    print_report(&report, lf_argument_given(arguments, "json")
                              ? FORMAT_JSON
                              : (format)lf_argument_int(arguments, "format"));
    if (!save(&report, lf_argument_text(arguments, "markdown"), lf_drift_to_markdown, error) ||
        !save(&report, lf_argument_text(arguments, "junit"), lf_drift_to_junit, error)) {
        return LF_RUN_FAILED;
    }
    static const lf_status statuses[] = {[LF_VERDICT_STABLE] = LF_OK,
                                         [LF_VERDICT_INCONCLUSIVE] = LF_INCONCLUSIVE,
                                         [LF_VERDICT_DRIFT] = LF_NEGATIVE_VERDICT};
    return statuses[drift->verdict];
}

const lf_command lf_command_drift = {
    .usage = {.name = "drift",
              .operands = "BASELINE CURRENT",
              .least_operands = 2,
              .most_operands = 2,
              .summary = "has the fabric changed? stable, drift or inconclusive",
              .description =
                  "Compares the time of every operation on every tier, at small, middle and large "
                  "sizes, over the launches of both sides. A side is a profile, a run, another "
                  "tool's log, or a folder of runs or logs. Exits with 0 for stable, 1 for drift "
                  "and 4 for inconclusive. What is missing or measured another way never passes.",
              .example = "linkfit drift baseline.json tonight/run.csv --junit drift.xml",
              .tables = (const lf_option *const[]){options, lf_model_option, lf_import_options,
                                                   lf_json_option, NULL}},
    .topic = LF_TOPIC_WATCH,
    .run = run,
};
