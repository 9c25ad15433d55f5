#include "cli/calibrate/launches.h"
#include "cli/calibrate/readiness.h"
#include "cli/command.h"
#include "cli/options/fit.h"
#include "cli/options/workload.h"
#include "cli/print/calibration.h"
#include "cli/print/common.h"
#include "profiles/registry.h"
#include "reports/page/report.h"
#include "runs/run_file.h"
#include "sim/step/calls.h"

#include <stdio.h>
#include <string.h>

static const lf_option options[] = {
    {.name = "output",
     .alias = "-o",
     .kind = LF_OPTION_TEXT,
     .value_name = "DIR",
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
    {.name = "check",
     .help = "check the libraries, devices, ports, TLS, reach and payloads, and stop"},
    {0},
};

/* The deployment that the user has in mind. */
typedef struct {
    lf_model model;
    bool named; /* by --model or a layout; else the model only illustrates the result */
    lf_layout layout;
    bool layout_given;
} deployment;

/* With no sizes it is a layout that people run, on --num-devices or else on the job's ranks. */
static bool read_deployment(const lf_arguments *arguments, const lf_profile *base, int ranks,
                            deployment *wanted, GError **error)
{
    if (!lf_read_model(arguments, &wanted->model, error)) {
        return false;
    }
    wanted->layout_given = lf_any_given(arguments, lf_layout_options);
    wanted->named = wanted->layout_given || lf_argument_given(arguments, "model");
    bool sized = lf_argument_given(arguments, "tp-size") ||
                 lf_argument_given(arguments, "pp-size") ||
                 lf_argument_given(arguments, "dp-size") || lf_argument_given(arguments, "ep-size");
    int devices = wanted->layout_given ? lf_argument_int(arguments, "num-devices") : ranks;
    wanted->layout =
        lf_typical_layout(&wanted->model, devices > 0 ? devices : lf_default_devices(base));
    lf_workload workload = lf_typical_step(&wanted->model, &wanted->layout, LF_TYPICAL_DECODE);
    if (sized && !lf_read_layout(arguments, &workload, error)) {
        return false;
    }
    wanted->layout = workload.layout;
    if (ranks > 0 && wanted->layout.devices > ranks) {
        lf_warn("the deployment has %d devices and the job has %d ranks, so its larger groups will "
                "be extrapolated",
                wanted->layout.devices, ranks);
    }
    return lf_profile_check_job(base, wanted->layout.devices, error);
}

static bool measure(const lf_arguments *arguments, const lf_launcher *launcher, const lf_run *calls,
                    const char *run_path, GError **error)
{
    lf_launches launches = {.folder = lf_argument_text(arguments, "output"),
                            .run_path = run_path,
                            .count = lf_argument_int(arguments, "launches"),
                            .budget_s = lf_argument_number(arguments, "budget"),
                            .force = lf_argument_given(arguments, "force"),
                            .resume = lf_argument_given(arguments, "resume"),
                            .calls = calls};
    return lf_measure_launches(launcher, &launches, error);
}

static char *install_command(const lf_profile *profile, const char *path)
{
    g_autofree char *word = lf_shell_word(path);
    return g_strconcat("linkfit profile install ", profile->stand_in ? "--force " : "",
                       path[0] == '-' ? "-- " : "", word, NULL);
}

static lf_status fit_and_report(const lf_arguments *arguments, const deployment *wanted,
                                const char *run_path, GError **error)
{
    const char *folder = lf_argument_text(arguments, "output");
    g_autoptr(lf_run) run = lf_run_read(run_path, error);
    if (run && !lf_argument_given(arguments, "verbose")) {
        lf_warn_all(run->warnings); /* the launches kept theirs for now */
    }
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
    g_autoptr(lf_step_effect) effect = lf_step_effect_new(
        profile, &wanted->model, wanted->layout_given ? &wanted->layout : NULL, warnings);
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
        lf_print_calibration_result(&done);
    }
    return LF_OK;
}

static lf_status check(const lf_launcher *launcher, const lf_run *calls, bool json, GError **error)
{
    if (!lf_check_readiness(launcher, calls, json, error)) {
        return LF_RUN_FAILED;
    }
    if (!json) {
        puts("Ready: the same command with -o DIR in place of --check calibrates.");
    }
    return LF_OK;
}

static lf_status run_calibrate(const lf_arguments *arguments, GError **error)
{
    bool checking = lf_argument_given(arguments, "check");
    if (!checking && !lf_argument_given(arguments, "output")) {
        lf_refuse(error, "name the folder for the results with -o DIR, or give --check");
        return LF_BAD_INPUT;
    }
    g_autoptr(lf_profile) base = lf_open_base(lf_read_base_choice(arguments), NULL, error);
    g_autoptr(lf_launcher) launcher = base ? lf_launcher_new(arguments, base, error) : NULL;
    deployment wanted;
    if (!launcher || !read_deployment(arguments, base, launcher->ranks, &wanted, error)) {
        return LF_RUN_FAILED;
    }
    g_autoptr(lf_run) calls = wanted.named
                                  ? lf_deployment_calls(&wanted.model, &wanted.layout, &base->grid)
                                  : lf_run_new();
    if (checking) {
        return check(launcher, calls, lf_argument_given(arguments, "json"), error);
    }
    if (wanted.named) {
        lf_note(launcher->flags, "--model=%s (%s)", lf_argument_text(arguments, "model"),
                lf_layout_label(&wanted.layout).text);
    }
    g_autofree char *run_path =
        g_build_filename(lf_argument_text(arguments, "output"), "run.csv", NULL);
    return measure(arguments, launcher, calls, run_path, error)
               ? fit_and_report(arguments, &wanted, run_path, error)
               : LF_RUN_FAILED;
}

const lf_command lf_command_calibrate = {
    .usage = {.name = "calibrate",
              .passes = "MPIRUN-ARGS",
              .summary = "measure, fit, simulate and report in one go",
              .description = "Runs linkfit-bench under mpirun several times, fits the samples and "
                             "simulates a prefill and a decode step with the result. With --model, "
                             "the exchanges and kernels of that deployment are measured first. "
                             "Leaves run.csv, NAME.json and report/index.html in DIR.",
              .example = "linkfit calibrate -np 32 --model Qwen/Qwen3-235B-A22B -o results -- "
                         "--host a3-0:16,a3-1:16",
              .tables = (const lf_option *const[]){options, lf_fit_options, lf_model_option,
                                                   lf_layout_options, lf_launcher_options,
                                                   lf_sweep_options, lf_json_option, NULL}},
    .topic = LF_TOPIC_CALIBRATE,
    .run = run_calibrate,
};
