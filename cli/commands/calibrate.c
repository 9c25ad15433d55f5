#include "cli/calibrate/launches.h"
#include "cli/command.h"
#include "cli/options/fit.h"
#include "cli/options/workload.h"
#include "cli/print/columns.h"
#include "cli/print/common.h"
#include "cli/print/fit.h"
#include "profiles/registry.h"
#include "reports/json/calibration.h"
#include "reports/page/report.h"
#include "runs/run_file.h"

#include <stdio.h>
#include <string.h>

static const lf_option options[] = {
    {.name = "output",
     .alias = "-o",
     .kind = LF_OPTION_TEXT,
     .value_name = "DIR",
     .required = true,
     .help = "the folder for run.csv, the profile and the report"},
    {.name = "launches",
     .kind = LF_OPTION_COUNT,
     .value_name = "N",
     .fallback = "5",
     .help = "separate starts of the bench; the intervals come from their spread"},
    {.name = "budget",
     .kind = LF_OPTION_DURATION,
     .value_name = "TIME",
     .fallback = "60s",
     .help = "measuring time over all launches, set-up aside"},
    {.name = "force", .help = "overwrite an existing run.csv"},
    {.name = "resume", .help = "go on with a calibration that was cut off"},
    {0},
};

static bool measure(const lf_arguments *arguments, const lf_profile *base, const char *run_path,
                    GError **error)
{
    lf_launches launches = {.folder = lf_argument_text(arguments, "output"),
                            .run_path = run_path,
                            .count = lf_argument_int(arguments, "launches"),
                            .budget_s = lf_argument_number(arguments, "budget"),
                            .force = lf_argument_given(arguments, "force"),
                            .resume = lf_argument_given(arguments, "resume")};
    g_autoptr(lf_launcher) launcher = lf_launcher_new(arguments, base, error);
    return launcher && lf_measure_launches(launcher, &launches, error);
}

static char *install_command(const lf_profile *profile, const char *path)
{
    static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-./";
    g_autofree char *word = path[strspn(path, plain)] ? g_shell_quote(path) : g_strdup(path);
    return g_strconcat("linkfit profile install ", profile->stand_in ? "--force " : "",
                       path[0] == '-' ? "-- " : "", word, NULL);
}

static void print_effect(const lf_compared_step *effect)
{
    const lf_step *step = effect->calibrated;
    g_autofree char *basis = lf_compared_step_basis(effect);
    g_autoptr(lf_columns) columns = lf_columns_new("lrl");
    printf("\nSimulated step: %s\n", effect->workload);
    lf_columns_add(columns, "nominal\t%s", lf_format_seconds(effect->nominal->total_s.value).text);
    lf_columns_add(columns, "calibrated\t%s\t%s; 95%% interval %s to %s",
                   lf_format_seconds(step->total_s.value).text,
                   lf_compared_step_change(effect).text, lf_format_seconds(step->total_s.low).text,
                   lf_format_seconds(step->total_s.high).text);
    lf_columns_print(columns);
    printf("  %s\n", basis);
}

static void print_text(const lf_calibration_result *done)
{
    lf_print_fit(done->profile);
    if (done->effect) {
        print_effect(&done->effect->steps[LF_TYPICAL_PREFILL]);
    }
    printf("\nRun:     %s\nProfile: %s\nReport:  %s\n\nTo make its name mean this %s:\n  %s\n",
           done->run_path, done->profile_path, done->page_path,
           done->profile->stand_in ? "stand-in" : "calibration", done->install_command);
}

static lf_status run_calibrate(const lf_arguments *arguments, GError **error)
{
    const char *folder = lf_argument_text(arguments, "output");
    g_autofree char *run_path = g_build_filename(folder, "run.csv", NULL);
    lf_model model;
    g_autoptr(lf_profile) base = lf_read_model(arguments, &model, error)
                                     ? lf_open_base(lf_read_base_choice(arguments), NULL, error)
                                     : NULL;
    if (!base || !measure(arguments, base, run_path, error)) {
        return LF_RUN_FAILED;
    }
    g_autoptr(lf_run) run = lf_run_read(run_path, error);
    g_autoptr(lf_profile) profile = run ? lf_fit_from_arguments(run, arguments, error) : NULL;
    if (!profile) {
        g_prefix_error(error, "the run is kept in %s, but was not fitted: ", run_path);
        return LF_RUN_FAILED;
    }
    g_autofree char *file = lf_profile_file_name(profile->name);
    g_autofree char *profile_path = g_build_filename(folder, file, NULL);
    if (!lf_profile_save(profile, profile_path, error)) {
        return LF_RUN_FAILED;
    }
    g_autoptr(GPtrArray) warnings = lf_notes_new();
    g_autoptr(lf_step_effect) effect = lf_step_effect_new(profile, &model, NULL, warnings);
    g_autofree char *report_folder = g_build_filename(folder, "report", NULL);
    lf_report report = {.profile = profile, .run = run, .effect = effect, .warnings = warnings};
    g_autofree char *page_path = lf_report_write(&report, report_folder, warnings, error);
    if (!page_path) {
        g_prefix_error(error, "the profile is in %s, but the report failed: ", profile_path);
        return LF_RUN_FAILED;
    }
    lf_warn_all(warnings);
    g_autofree char *install = install_command(profile, profile_path);
    lf_calibration_result done = {run_path, profile_path, page_path, profile, effect, install};
    if (lf_argument_given(arguments, "json")) {
        g_autoptr(json_t) json = lf_calibration_result_to_json(&done);
        lf_print_json(json);
    } else {
        print_text(&done);
    }
    return LF_OK;
}

const lf_command lf_command_calibrate = {
    .usage = {.name = "calibrate",
              .passes = "MPIRUN-ARGS",
              .summary = "measure, fit, simulate and report in one go",
              .description = "Runs linkfit-bench under mpirun several times, fits the samples and "
                             "simulates a step with the result. Leaves run.csv, NAME.json and "
                             "report/index.html in DIR.",
              .example = "linkfit calibrate -np 32 -o results -- --host a3-0:16,a3-1:16",
              .tables = (const lf_option *const[]){options, lf_fit_options, lf_model_option,
                                                   lf_launcher_options, lf_sweep_options,
                                                   lf_json_option, NULL}},
    .topic = LF_TOPIC_CALIBRATE,
    .run = run_calibrate,
};
