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

#define RESULT_STEM "check"
/* What a night leaves in the output folder. */
static const char *const RESULT_FILES[] = {LF_LATEST_RUN,
                                           LF_LATEST_SCAN,
                                           RESULT_STEM ".md",
                                           RESULT_STEM ".xml",
                                           RESULT_STEM ".prom",
                                           RESULT_STEM ".json",
                                           NULL};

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
    const lf_launcher *launcher;
    const char *folder;
    double round_s;
} night_job;

/* Nothing of an earlier night may stay, or a failed measurement could pass in its name. */
static bool clear_results(const char *folder, const char *baseline, GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *const *name = RESULT_FILES; *name; name++) {
        g_ptr_array_add(paths, g_build_filename(folder, *name, NULL));
        if (baseline && lf_same_file(baseline, paths->pdata[paths->len - 1])) {
            return lf_refuse_at(
                error, baseline, 0,
                "every night replaces this file, so copy it elsewhere to make it the baseline");
        }
    }
    for (guint i = 0; i < paths->len; i++) {
        g_unlink(paths->pdata[i]);
    }
    return lf_make_folder(folder, error);
}

static lf_profile *measure_round(void *data, int round, GError **error)
{
    const night_job *job = data;
    g_autofree char *path = g_build_filename(job->folder, LF_LATEST_RUN, NULL);
    const lf_launches launches = {.folder = job->folder,
                                  .run_path = path,
                                  .count = lf_argument_int(job->arguments, "launches"),
                                  .budget_s = job->round_s,
                                  .force = round == 0,
                                  .extend = round > 0};
    if (!lf_measure_launches(job->launcher, &launches, error)) {
        return NULL;
    }
    const lf_side_source run = {.name = path, .more = (const char *const[]){NULL}};
    lf_side_context context = {.base = lf_read_base_choice(job->arguments)};
    return lf_open_side(&run, &context, error);
}

/* NULL where none is wanted, or with `error` set. */
static lf_run *scan_pairs(const night_job *job, const lf_history *history, GError **error)
{
    scan_rule rule = (scan_rule)lf_argument_int(job->arguments, "scan");
    bool wanted = rule == SCAN_ALWAYS ||
                  (rule == SCAN_ON_DRIFT && history->drift->verdict == LF_VERDICT_DRIFT);
    g_autofree char *path = g_build_filename(job->folder, LF_LATEST_SCAN, NULL);
    return wanted && lf_measure_pairs(job->launcher, path, job->round_s, error)
               ? lf_run_read(path, error)
               : NULL;
}

static lf_status conclude(const night_job *job, lf_history *history, const lf_model *model,
                          GError **error)
{
    /* Pairs are held against the reference, since a fit of tonight may explain the fault away. */
    const lf_profile *reference = history->reference->profile;
    g_autoptr(GError) failure = NULL;
    g_autoptr(lf_run) scan = scan_pairs(job, history, &failure);
    g_autoptr(lf_diagnosis) diagnosis =
        scan && lf_run_place(scan, &reference->grid, &failure)
            ? lf_diagnose(scan, reference, model, history->drift->settings.threshold, &failure)
            : NULL;
    if (failure) {
        lf_note(history->drift->obstacles, "the scan of all pairs failed: %s", failure->message);
        lf_drift_conclude(history->drift);
    } else if (!scan && history->drift->verdict == LF_VERDICT_STABLE) {
        lf_note(history->drift->notes, "a sweep leaves out some ports, most of them inside the "
                                       "servers; --scan always times them all");
    }
    g_autoptr(GArray) effects =
        lf_drift_effects(history->drift, reference, history->latest->profile, model);
    const lf_history_report report = {"check", history, effects, diagnosis};
    g_autofree char *stem = g_build_filename(job->folder, RESULT_STEM, NULL);
    return lf_deliver_history(job->arguments, &report, stem, error);
}

static lf_status run(const lf_arguments *arguments, GError **error)
{
    const char *kept = lf_argument_text(arguments, "history");
    g_autofree char *folder = lf_results_folder(kept, lf_argument_text(arguments, "output"), error);
    lf_drift_settings settings;
    lf_model model;
    if (!folder || !lf_read_drift_settings(arguments, &settings, error) ||
        !lf_read_model(arguments, &model, error) || !lf_make_folder(kept, error)) {
        return LF_BAD_INPUT;
    }
    g_autoptr(lf_profile) base = lf_open_base(lf_read_base_choice(arguments), NULL, error);
    g_autoptr(lf_nights) nights = base
                                      ? lf_read_nights(arguments, (const char *const[]){kept, NULL},
                                                       &(lf_import_hints){0}, error)
                                      : NULL;
    g_autoptr(lf_launcher) launcher = nights ? lf_launcher_new(arguments, base, error) : NULL;
    if (!launcher || !clear_results(folder, lf_argument_text(arguments, "baseline"), error)) {
        return LF_BAD_INPUT;
    }
    night_job job = {arguments, launcher, folder,
                     lf_argument_number(arguments, "budget") / (LF_LOOKS_A_NIGHT + 1)};
    g_autoptr(lf_history) history = lf_check_tonight(nights, &settings, measure_round, &job, error);
    if (!history || !lf_night_keep(nights->nights->pdata[nights->nights->len - 1], kept, error)) {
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
