#include "reports/page/report.h"
#include "cli/command.h"
#include "cli/options/fit.h"
#include "cli/options/import.h"
#include "cli/options/workload.h"
#include "cli/print/common.h"
#include "health/history/history.h"
#include "reports/json/receipts.h"

#include <stdio.h>

static const lf_option options[] = {
    {.name = "output",
     .alias = "-o",
     .kind = LF_OPTION_TEXT,
     .value_name = "DIR",
     .required = true,
     .help = "the folder for index.html and its figures",
     .writes = &lf_report_folder},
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

static void print_result(const lf_arguments *arguments, const lf_profile *profile, const char *page,
                         const GPtrArray *warnings)
{
    lf_warn_all(warnings);
    if (lf_argument_given(arguments, "json")) {
        g_autoptr(json_t) json = lf_report_to_json(profile, page, warnings);
        lf_print_json(json);
    } else {
        lf_print_origin("Profile", profile);
        printf("Report: %s\n", page);
    }
}

static lf_status run_report(const lf_arguments *arguments, GError **error)
{
    lf_model model;
    g_autoptr(lf_run) run =
        lf_read_model(arguments, &model, error)
            ? lf_load_measurements(arguments, lf_arguments_operands(arguments), error)
            : NULL;
    g_autoptr(GPtrArray) warnings = lf_notes_new();
    g_autoptr(lf_profile) profile = run ? profile_for(run, arguments, warnings, error) : NULL;
    if (!profile) {
        return LF_BAD_INPUT;
    }
    g_autoptr(lf_step_effect) effect = lf_step_effect_new(profile, &model, NULL, warnings);
    g_autoptr(GPtrArray) history = g_ptr_array_new_with_free_func((GDestroyNotify)lf_profile_free);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    const char *const *paths = lf_arguments_operands(arguments);
    lf_import_hints hints;
    if (paths[1] && lf_read_import_hints(arguments, &hints, NULL)) {
        lf_fit_each_run(paths, &hints, profile, history, names);
    }
    lf_report report = {.profile = profile,
                        .run = run,
                        .effect = effect,
                        .history = history,
                        .history_names = names,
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
         .operands = "RUN...",
         .least_operands = 1,
         .most_operands = -1,
         .summary = "draw runs and their fit as one HTML page",
         .description =
             "Writes DIR/index.html, which opens offline and can be sent alone, "
             "with its gnuplot scripts and data beside it. The runs are drawn against --device if "
             "that is calibrated, and are else fitted on it first. Several runs are drawn "
             "together, and each is also compared with the first.",
         .example = "linkfit report run.csv --device profile.json -o report",
         .tables = (const lf_option *const[]){options, lf_fit_options, lf_model_option,
                                              lf_import_options, lf_json_option, NULL}},
    .topic = LF_TOPIC_CALIBRATE,
    .run = run_report,
};
