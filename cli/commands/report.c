#include "reports/page/report.h"
#include "cli/command.h"
#include "cli/options/fit.h"
#include "cli/options/import.h"
#include "cli/options/workload.h"
#include "cli/print/common.h"
#include "reports/json/receipts.h"
#include "reports/page/nights.h"

#include <stdio.h>

static const lf_option options[] = {
    {.name = "output",
     .alias = "-o",
     .kind = LF_OPTION_TEXT,
     .value_name = "DIR",
     .required = true,
     .help = "the folder for index.html and its figures",
     .writes = &lf_report_folder},
    {.name = "plan",
     .kind = LF_OPTION_TEXT,
     .value_name = "FILE",
     .help = "the output of `linkfit plan --json`, to show the servers needed"},
    {0},
};

/* A calibrated profile is drawn as it is, and a nominal one is fitted to the run first. */
static lf_profile *profile_for(lf_run *run, const lf_arguments *arguments, GPtrArray *warnings,
                               GError **error)
{
    g_autoptr(lf_profile) given = lf_open_named_or_base(lf_read_base_choice(arguments), run, error);
    if (!given) {
        return NULL;
    }
    if (!given->calibration && lf_run_has_sweep(run)) {
        return lf_fit_from_arguments(run, arguments, error);
    }
    if (!lf_run_place(run, &given->grid, error)) {
        return NULL;
    }
    lf_note_mismatch(given, run, warnings);
    return g_steal_pointer(&given);
}

static lf_run *load_run(const lf_arguments *arguments, const lf_nights *nights,
                        const lf_history *history, GError **error)
{
    if (!nights) {
        return lf_load_measurements(arguments, lf_arguments_operands(arguments), error);
    }
    g_autoptr(GPtrArray) paths = lf_report_runs(nights, history, error);
    return paths ? lf_load_measurements(arguments, (const char *const *)paths->pdata, error) : NULL;
}

static void print_result(const lf_arguments *arguments, const lf_profile *profile, const char *page,
                         const GPtrArray *warnings)
{
    lf_warn_all(warnings);
    if (lf_argument_given(arguments, "json")) {
        g_autoptr(json_t) json = lf_report_to_json(profile, page, warnings);
        lf_print_json(json);
    } else {
        printf("Report: %s\n", page);
        lf_print_origin("Profile", profile);
    }
}

static lf_status run_report(const lf_arguments *arguments, GError **error)
{
    lf_model model;
    lf_night_sources sources = {.paths = lf_arguments_operands(arguments),
                                .base = lf_read_base_choice(arguments)};
    if (!lf_read_model(arguments, &model, error) ||
        !lf_read_import_hints(arguments, &sources.hints, error)) {
        return LF_BAD_INPUT;
    }
    const char *plan_path = lf_argument_text(arguments, "plan");
    g_autoptr(lf_document) plan_file = plan_path ? lf_document_load(plan_path, error) : NULL;
    lf_saved_plan plan;
    if (plan_path && !(plan_file && lf_read_saved_plan(plan_file, &plan, error))) {
        return LF_BAD_INPUT;
    }
    g_autoptr(GPtrArray) warnings = lf_notes_new();
    g_autoptr(lf_nights) nights = lf_report_nights(&sources, warnings);
    g_autoptr(lf_history) history = nights ? lf_report_history(nights) : NULL;
    g_autoptr(lf_run) run = load_run(arguments, nights, history, error);
    g_autoptr(lf_profile) profile = run ? profile_for(run, arguments, warnings, error) : NULL;
    if (!profile) {
        return LF_BAD_INPUT;
    }
    g_autoptr(lf_step_effect) effect = lf_step_effect_new(profile, &model, NULL, warnings);
    lf_report report = {.profile = profile,
                        .run = run,
                        .effect = effect,
                        .history = history,
                        .plan = plan_path ? &plan : NULL,
                        .warnings = warnings};
    g_autofree char *page =
        lf_report_write(&report, lf_argument_text(arguments, "output"), warnings, error);
    if (!page) {
        return LF_RUN_FAILED;
    }
    print_result(arguments, profile, page, warnings);
    return LF_OK;
}

const lf_command lf_command_report = {
    .usage =
        {.name = "report",
         .operands = "RUN-OR-FOLDER...",
         .least_operands = 1,
         .most_operands = -1,
         .summary = "draw runs and their fit as one HTML page",
         .description =
             "Writes DIR/index.html, which opens offline and can be sent alone, "
             "with its gnuplot scripts and data beside it. The runs are drawn against --device if "
             "that is calibrated, and are else fitted on it first. Runs of one date are drawn "
             "together. Of several nights, or the folder that `linkfit check` keeps, the page "
             "shows the latest, and the trend of all.",
         .example = "linkfit report run.csv --device profile.json -o report",
         .tables = (const lf_option *const[]){options, lf_fit_options, lf_model_option,
                                              lf_import_options, lf_json_option, NULL}},
    .topic = LF_TOPIC_CALIBRATE,
    .run = run_report,
};
