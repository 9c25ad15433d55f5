#include "reports/json/drift.h"
#include "cli/command.h"
#include "cli/options/fit.h"
#include "cli/options/import.h"
#include "cli/options/verdict.h"
#include "cli/options/workload.h"
#include "cli/print/common.h"

static const lf_option options[] = {
    {.name = "add-baseline",
     .kind = LF_OPTION_REPEATED,
     .value_name = "FILE",
     .help = "a run or log with more launches of the baseline"},
    {.name = "add-current",
     .kind = LF_OPTION_REPEATED,
     .value_name = "FILE",
     .help = "a run or log with more launches of the current side"},
    {0},
};

static bool open_sides(const lf_arguments *arguments, lf_profile **baseline, lf_profile **current,
                       GError **error)
{
    const char *const *operands = lf_arguments_operands(arguments);
    const lf_side_source sides[] = {
        {operands[0], lf_argument_list(arguments, "add-baseline"), "add-baseline"},
        {operands[1], lf_argument_list(arguments, "add-current"), "add-current"}};
    lf_import_hints hints;
    g_autoptr(GPtrArray) warnings = lf_notes_new();
    lf_side_context context = {
        .base = lf_read_base_choice(arguments), .hints = &hints, .warnings = warnings};
    bool opened = lf_read_import_hints(arguments, &hints, error) &&
                  lf_open_sides(sides, &context, baseline, current, error);
    lf_warn_all(warnings);
    return opened;
}

static lf_status run(const lf_arguments *arguments, GError **error)
{
    lf_drift_settings settings;
    lf_model model;
    g_autoptr(lf_profile) baseline = NULL;
    g_autoptr(lf_profile) current = NULL;
    if (!lf_read_drift_settings(arguments, &settings, error) ||
        !lf_read_model(arguments, &model, error) ||
        !open_sides(arguments, &baseline, &current, error)) {
        return LF_BAD_INPUT;
    }
    g_autoptr(lf_drift) drift = lf_drift_compare(baseline, current, &settings);
    g_autoptr(GArray) effects = lf_drift_effects(drift, baseline, current, &model);
    const char *const *operands = lf_arguments_operands(arguments);
    const lf_drift_report report = {
        {operands[0], baseline}, {operands[1], current}, drift, effects};
    g_autoptr(lf_bulletin) bulletin =
        lf_drift_bulletin(&report, lf_argument_given(arguments, "all"));
    g_autoptr(json_t) json = lf_drift_to_json(&report, bulletin);
    return lf_deliver_verdict(arguments, bulletin, json, error);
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
              .tables = (const lf_option *const[]){lf_verdict_options, options, lf_cluster_options,
                                                   lf_model_option, lf_import_options,
                                                   lf_json_option, NULL}},
    .topic = LF_TOPIC_WATCH,
    .run = run,
};
