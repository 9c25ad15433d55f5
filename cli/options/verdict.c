#include "cli/options/verdict.h"

#include "cli/options/fit.h"
#include "cli/outputs.h"
#include "cli/print/columns.h"
#include "cli/print/common.h"
#include "core/file.h"
#include "reports/json/history.h"

#include <stdio.h>

typedef enum { FORMAT_TEXT, FORMAT_JSON, FORMAT_MARKDOWN, FORMAT_JUNIT } format;

const lf_option lf_verdict_options[] = {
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
     .help = "the known deviation between launches, where too few launches show it"},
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
    {0},
};

const lf_option lf_cluster_options[] = {
    {.name = "device",
     .kind = LF_OPTION_TEXT,
     .value_name = "BASE",
     .help = "the cluster's profile (default: that of the runs)"},
    {.name = "grid",
     .kind = LF_OPTION_TEXT,
     .value_name = "GRID",
     .help = "the grid of any other cluster, such as 2x8"},
    {0},
};

const lf_option lf_history_options[] = {
    {.name = "baseline",
     .kind = LF_OPTION_TEXT,
     .value_name = "PROFILE",
     .help = "the profile or run that changes count from (default: the history's start)"},
    {.name = "since",
     .kind = LF_OPTION_TEXT,
     .value_name = "DATE",
     .help = "pass over earlier nights, as after a change that was intended"},
    {.name = "prometheus",
     .kind = LF_OPTION_TEXT,
     .value_name = "FILE",
     .help = "also write the result as a Prometheus text file",
     .writes = &lf_prometheus_file},
    {0},
};

bool lf_read_drift_settings(const lf_arguments *arguments, lf_drift_settings *settings,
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

lf_nights *lf_read_nights(const lf_arguments *arguments, const char *const *paths,
                          const lf_import_hints *hints, GError **error)
{
    lf_night_sources sources = {.paths = paths,
                                .baseline = lf_argument_text(arguments, "baseline"),
                                .base = lf_read_base_choice(arguments),
                                .hints = *hints};
    const char *since = lf_argument_text(arguments, "since");
    if (since && !lf_parse_day(since, &sources.since_day)) {
        lf_refuse(error, "--since takes a date such as 2026-03-04, not '%s'", since);
        return NULL;
    }
    lf_nights *nights = lf_load_nights(&sources, error);
    for (guint i = 0; nights && i < nights->scans->len; i++) {
        lf_warn("%s holds no measured sweep of sizes, and is no night",
                (const char *)nights->scans->pdata[i]);
    }
    return nights;
}

static void print_sections(const GArray *sections)
{
    g_autoptr(GString) text = g_string_new(NULL);
    lf_append_sections(text, sections);
    fputs(text->str, stdout);
}

static void print_text(const lf_bulletin *bulletin)
{
    printf("Verdict: %s; %s\n\n", lf_verdict_names[bulletin->verdict], bulletin->headline);
    for (guint i = 0; i < bulletin->inputs->len; i++) {
        puts(bulletin->inputs->pdata[i]);
    }
    print_sections(bulletin->findings);
    g_autoptr(lf_columns) columns = lf_columns_new(LF_BULLETIN_ALIGNMENT);
    for (guint i = 0; i < bulletin->rows->len; i++) {
        g_autofree char *row = g_strjoinv("\t", bulletin->rows->pdata[i]);
        lf_columns_add(columns, "%s", row);
    }
    if (bulletin->rows->len > 1) {
        putchar('\n');
        lf_columns_print(columns);
    }
    print_sections(bulletin->details);
}

static bool save(const lf_arguments *arguments, const char *option, const char *text,
                 GError **error)
{
    const char *path = lf_argument_text(arguments, option);
    return !path || lf_write_file(path, text, error);
}

lf_status lf_deliver_verdict(const lf_arguments *arguments, const lf_bulletin *bulletin,
                             const json_t *json, GError **error)
{
    static const lf_status statuses[] = {[LF_VERDICT_STABLE] = LF_OK,
                                         [LF_VERDICT_INCONCLUSIVE] = LF_INCONCLUSIVE,
                                         [LF_VERDICT_DRIFT] = LF_NEGATIVE_VERDICT};
    g_autofree char *markdown = lf_bulletin_to_markdown(bulletin);
    g_autofree char *junit = lf_bulletin_to_junit(bulletin);
    bool saved =
        save(arguments, "markdown", markdown, error) && save(arguments, "junit", junit, error);
    format chosen = (format)lf_argument_int(arguments, "format");
    if (chosen == FORMAT_JSON || lf_argument_given(arguments, "json")) {
        lf_print_json(json);
    } else if (chosen == FORMAT_TEXT) {
        print_text(bulletin);
    } else {
        fputs(chosen == FORMAT_JUNIT ? junit : markdown, stdout);
    }
    return saved ? statuses[bulletin->verdict] : LF_RUN_FAILED;
}

static bool save_beside(const char *stem, const char *ending, char *text, GError **error)
{
    g_autofree char *taken = text;
    g_autofree char *path = g_strconcat(stem, ending, NULL);
    return lf_write_file(path, taken, error);
}

lf_status lf_deliver_history(const lf_arguments *arguments, const lf_history_report *report,
                             const char *stem, GError **error)
{
    g_autoptr(lf_bulletin) bulletin =
        lf_history_bulletin(report, lf_argument_given(arguments, "all"));
    g_autoptr(json_t) json = lf_history_to_json(report, bulletin);
    g_autofree char *metrics = lf_history_to_prometheus(report);
    if (stem) {
        lf_note(bulletin->inputs, "Results: %s.md, .xml, .prom and .json", stem);
    }
    bool saved = !stem || (save_beside(stem, ".md", lf_bulletin_to_markdown(bulletin), error) &&
                           save_beside(stem, ".xml", lf_bulletin_to_junit(bulletin), error) &&
                           save_beside(stem, ".prom", g_strdup(metrics), error) &&
                           save_beside(stem, ".json", lf_json_format(json), error));
    return saved && save(arguments, "prometheus", metrics, error)
               ? lf_deliver_verdict(arguments, bulletin, json, error)
               : LF_RUN_FAILED;
}
