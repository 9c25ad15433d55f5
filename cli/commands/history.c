#include "cli/command.h"
#include "cli/options/import.h"
#include "cli/options/verdict.h"
#include "cli/options/workload.h"
#include "cli/print/common.h"

static lf_status run(const lf_arguments *arguments, GError **error)
{
    const char *const *paths = lf_arguments_operands(arguments);
    lf_drift_settings settings;
    lf_import_hints hints;
    lf_model model;
    if (!lf_read_drift_settings(arguments, &settings, error) ||
        !lf_read_import_hints(arguments, &hints, error) ||
        !lf_read_model(arguments, &model, error)) {
        return LF_BAD_INPUT;
    }
    g_autoptr(lf_nights) nights = lf_read_nights(arguments, paths, &hints, error);
    lf_warn_all(nights ? nights->warnings : NULL);
    if (!nights || !lf_require_a_night(nights, paths[0], error)) {
        return LF_BAD_INPUT;
    }
    g_autoptr(lf_history) history = lf_judge_history(nights, &settings);
    g_autoptr(GArray) effects = lf_drift_effects(history->drift, history->reference->profile,
                                                 history->latest->profile, &model);
    const lf_history_report report = {.command = "history", .history = history, .effects = effects};
    return lf_deliver_history(arguments, &report, NULL, error);
}

const lf_command lf_command_history = {
    .usage = {.name = "history",
              .operands = "RUN-OR-FOLDER...",
              .least_operands = 1,
              .most_operands = -1,
              .summary = "find and date the steps and creeps in nightly runs",
              .description =
                  "Learns the noise from dated runs, logs or profiles, and judges the latest night "
                  "with it. Tells a creep from a step, dates each, names the versions and settings "
                  "that changed on that night, and says when a creep will cross the threshold. The "
                  "false-alarm rate holds for a month of nightly looks. Exits with 0 for stable, 1 "
                  "for drift and 4 for inconclusive.",
              .example = "linkfit history nights/ --baseline accepted.json",
              .tables = (const lf_option *const[]){lf_history_options, lf_verdict_options,
                                                   lf_cluster_options, lf_model_option,
                                                   lf_import_options, lf_json_option, NULL}},
    .topic = LF_TOPIC_WATCH,
    .run = run,
};
