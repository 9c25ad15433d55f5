#include "cli/calibrate/launches.h"
#include "cli/command.h"
#include "cli/options/fit.h"
#include "cli/options/verdict.h"
#include "cli/options/workload.h"
#include "cli/print/common.h"
#include "core/file.h"
#include "health/history/nightly.h"
#include "runs/run_file.h"

#include <glib/gstdio.h>

typedef enum { SCAN_ON_DRIFT, SCAN_ALWAYS, SCAN_NEVER } scan_rule;

/* What a night leaves in the output folder. */
typedef enum {
    RUN_FILE,
    SCAN_FILE,
    MARKDOWN_FILE,
    JUNIT_FILE,
    METRICS_FILE,
    JSON_FILE,
    FILES
} result_file;
static const char *const FILE_NAMES[FILES] = {LF_LATEST_RUN, LF_LATEST_SCAN, "check.md",
                                              "check.xml",   "check.prom",   "check.json"};

static const lf_option options[] = {
    {.name = "history",
     .kind = LF_OPTION_TEXT,
     .value_name = "DIR",
     .required = true,
     .help = "the folder of earlier nights, to which this one is added"},
    {.name = "output",
     .alias = "-o",
     .kind = LF_OPTION_TEXT,
     .value_name = "DIR",
     .help = "the folder for this night's run and results (default: " LF_LATEST_FOLDER
             " in the history)"},
    {.name = "launches",
     .kind = LF_OPTION_COUNT,
     .value_name = "N",
     .fallback = "5",
     .help = "launches in a round; a night has one round, or up to four while the verdict is open"},
    {.name = "budget",
     .kind = LF_OPTION_DURATION,
     .value_name = "TIME",
     .fallback = "5m",
     .help = "the most measuring time of the night; each round and the scan take a fifth"},
    {.name = "scan",
     .kind = LF_OPTION_CHOICE,
     .value_name = "drift|always|never",
     .fallback = "drift",
     .help = "when to time all pairs and name the slow port"},
    {0},
};

typedef struct {
    const lf_arguments *arguments;
    lf_launcher *launcher;
    char *folder;
    char *paths[FILES];
    double round_s;
} night_job;

static void clear_job(night_job *job)
{
    lf_launcher_free(job->launcher);
    g_free(job->folder);
    for (result_file file = 0; file < FILES; file++) {
        g_free(job->paths[file]);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(night_job, clear_job)

/* Nothing of an earlier night may stay, or a failed measurement could pass in its name. */
static bool prepare_folders(night_job *job, GError **error)
{
    const char *history = lf_argument_text(job->arguments, "history");
    const char *output = lf_argument_text(job->arguments, "output");
    job->folder = output ? g_strdup(output) : g_build_filename(history, LF_LATEST_FOLDER, NULL);
    if (!lf_check_results_folder(history, job->folder, error) || !lf_make_folder(history, error) ||
        !lf_make_folder(job->folder, error)) {
        return false;
    }
    const char *baseline = lf_argument_text(job->arguments, "baseline");
    for (result_file file = 0; file < FILES; file++) {
        job->paths[file] = g_build_filename(job->folder, FILE_NAMES[file], NULL);
        if (baseline && lf_same_file(baseline, job->paths[file])) {
            return lf_refuse_at(
                error, baseline, 0,
                "every night replaces this file, so copy it elsewhere to make it the baseline");
        }
    }
    return true;
}

static lf_profile *measure_round(void *data, int round, GError **error)
{
    const night_job *job = data;
    const lf_launches launches = {.folder = job->folder,
                                  .run_path = job->paths[RUN_FILE],
                                  .count = lf_argument_int(job->arguments, "launches"),
                                  .budget_s = job->round_s,
                                  .force = round == 0,
                                  .extend = round > 0};
    if (!lf_measure_launches(job->launcher, &launches, error)) {
        return NULL;
    }
    const lf_side_source run = {.name = launches.run_path, .more = (const char *const[]){NULL}};
    lf_side_context context = {.base = lf_read_base_choice(job->arguments)};
    return lf_open_side(&run, &context, error);
}

static bool wants_scan(const night_job *job, const lf_history *history)
{
    scan_rule rule = (scan_rule)lf_argument_int(job->arguments, "scan");
    return rule == SCAN_ALWAYS ||
           (rule == SCAN_ON_DRIFT && history->drift->verdict == LF_VERDICT_DRIFT);
}

static bool save_results(const night_job *job, const lf_history_outputs *outputs, GError **error)
{
    g_autofree char *markdown = lf_bulletin_to_markdown(outputs->bulletin);
    g_autofree char *junit = lf_bulletin_to_junit(outputs->bulletin);
    g_autofree char *json = lf_json_format(outputs->json);
    return lf_write_file(job->paths[MARKDOWN_FILE], markdown, error) &&
           lf_write_file(job->paths[JUNIT_FILE], junit, error) &&
           lf_write_file(job->paths[METRICS_FILE], outputs->metrics, error) &&
           lf_write_file(job->paths[JSON_FILE], json, error);
}

static lf_status conclude(const night_job *job, lf_history *history, const lf_model *model,
                          GError **error)
{
    /* Pairs are held against the reference, since a fit of tonight may explain the fault away. */
    const lf_profile *reference = history->reference->profile;
    g_autoptr(GError) failure = NULL;
    g_autoptr(lf_run) scan = NULL;
    g_autoptr(lf_diagnosis) diagnosis = NULL;
    if (wants_scan(job, history) &&
        lf_measure_pairs(job->launcher, job->paths[SCAN_FILE], job->round_s, &failure)) {
        scan = lf_run_read(job->paths[SCAN_FILE], &failure);
    }
    if (scan && lf_run_place(scan, &reference->grid, &failure)) {
        diagnosis =
            lf_diagnose(scan, reference, model, history->drift->settings.threshold, &failure);
    }
    if (failure) {
        lf_note(history->drift->obstacles, "the scan of all pairs failed: %s", failure->message);
        lf_drift_conclude(history->drift);
    }
    g_autoptr(GArray) effects =
        lf_drift_effects(history->drift, reference, history->latest->profile, model);
    const lf_history_report report = {"check", history, effects, diagnosis};
    g_auto(lf_history_outputs) outputs = lf_render_history(job->arguments, &report);
    lf_note(outputs.bulletin->inputs, "Results: %s", job->folder);
    return save_results(job, &outputs, error) ? lf_deliver_history(job->arguments, &outputs, error)
                                              : LF_RUN_FAILED;
}

static lf_status run(const lf_arguments *arguments, GError **error)
{
    const char *const folders[] = {lf_argument_text(arguments, "history"), NULL};
    g_auto(night_job) job = {.arguments = arguments,
                             .round_s =
                                 lf_argument_number(arguments, "budget") / (LF_LOOKS_A_NIGHT + 1)};
    lf_drift_settings settings;
    lf_model model;
    if (!lf_read_drift_settings(arguments, &settings, error) ||
        !lf_read_model(arguments, &model, error) || !prepare_folders(&job, error)) {
        return LF_BAD_INPUT;
    }
    for (result_file file = 0; file < FILES; file++) {
        g_unlink(job.paths[file]);
    }
    g_autoptr(lf_profile) base = lf_open_base(lf_read_base_choice(arguments), NULL, error);
    g_autoptr(lf_nights) nights =
        base ? lf_read_nights(arguments, folders, &(lf_import_hints){0}, error) : NULL;
    job.launcher = nights ? lf_launcher_new(arguments, base, error) : NULL;
    g_autoptr(lf_history) history =
        job.launcher ? lf_check_tonight(nights, &settings, measure_round, &job, error) : NULL;
    if (!history ||
        !lf_night_keep(nights->nights->pdata[nights->nights->len - 1], folders[0], error)) {
        return LF_RUN_FAILED;
    }
    lf_warn_all(history->latest->profile->calibration->warnings);
    return conclude(&job, history, &model, error);
}

const lf_command lf_command_check = {
    .usage =
        {.name = "check",
         .passes = "MPIRUN-ARGS",
         .summary = "the nightly job: measure, judge by the history, and name the slow port",
         .description =
             "Measures the cluster, adds the night to the history, and judges it as `linkfit "
             "history` does. While the verdict is open it adds launches, which the false-alarm "
             "rate allows for. On drift it times all pairs and names the host, NPU and port. The "
             "output folder gets check.md, check.xml (JUnit), check.prom (Prometheus) and "
             "check.json. Exits with 0 for stable, 1 for drift, 3 for a failed measurement and 4 "
             "for inconclusive, as on the first night without --baseline.",
         .example = "linkfit check --history nights -np 32 -- --host a3-0:16,a3-1:16",
         .tables =
             (const lf_option *const[]){options, lf_history_options, lf_verdict_options,
                                        lf_cluster_options, lf_model_option, lf_launcher_options,
                                        lf_sweep_options, lf_json_option, NULL}},
    .topic = LF_TOPIC_WATCH,
    .run = run,
};
