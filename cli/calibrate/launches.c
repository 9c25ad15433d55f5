#include "cli/calibrate/launches.h"

#include "core/file.h"
#include "runs/run_file.h"

#include <glib/gstdio.h>
#include <stdio.h>

/* Absolute, since rank 0 may start in another folder. */
static char *launch_path(const lf_launches *launches, int launch)
{
    g_autofree char *name = g_strdup_printf("launch-%d.csv", launch);
    g_autofree char *path = g_build_filename(launches->folder, name, NULL);
    return g_canonicalize_filename(path, NULL);
}

static int count_launch_files(const lf_launches *launches)
{
    for (int count = 0;; count++) {
        g_autofree char *path = launch_path(launches, count);
        if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
            return count;
        }
    }
}

static void remove_launch_files(const lf_launches *launches)
{
    for (int launch = count_launch_files(launches) - 1; launch >= 0; launch--) {
        g_autofree char *path = launch_path(launches, launch);
        g_unlink(path);
    }
}

static bool prepare_folder(const lf_launches *launches, GError **error)
{
    bool begun = count_launch_files(launches) > 0;
    if (begun && !launches->resume && !launches->force) {
        return lf_refuse_at(error, launches->folder, 0,
                            "holds an unfinished calibration; give --resume to go on with it, or "
                            "--force to start again");
    }
    if (!begun && !launches->force && g_file_test(launches->run_path, G_FILE_TEST_EXISTS)) {
        return lf_refuse_at(error, launches->run_path, 0,
                            "this file exists; give --force to overwrite it");
    }
    if (!launches->resume) {
        remove_launch_files(launches);
    }
    return lf_make_folder(launches->folder, error);
}

static bool is_finished(const char *path)
{
    g_autoptr(lf_run) run = lf_run_read(path, NULL);
    return run && g_strcmp0(lf_facts_get(run->facts, LF_FACT_FINISHED), "yes") == 0;
}

static bool measure_launch(const lf_launcher *launcher, const lf_launches *launches, int launch,
                           GError **error)
{
    g_autofree char *path = launch_path(launches, launch);
    if (is_finished(path)) {
        return true;
    }
    lf_label budget = lf_format_exact(launches->budget_s / launches->count);
    g_autofree char *number = g_strdup_printf("%d", launch);
    g_autofree char *seed = g_strdup_printf("%d", launch + 1);
    const char *resume = g_file_test(path, G_FILE_TEST_EXISTS) ? "--resume" : NULL;
    const char *more[] = {"--budget", budget.text, "--launch", number, "--seed",
                          seed,       "-o",        path,       resume, NULL};
    fprintf(stderr, "Launch %d of %d\n", launch + 1, launches->count);
    if (!lf_launcher_run(launcher, more, error)) {
        g_prefix_error(error, "launch %d of %d: ", launch + 1, launches->count);
        return false;
    }
    return is_finished(path) ||
           lf_fail(error, LF_RUN_FAILED,
                   "%s is missing or unfinished; rank 0 must run on this host, or on one that "
                   "shares this folder",
                   path);
}

/* Gives how many rows there are, or -1. With none, an earlier run file stays. */
static int merge_launches(const lf_launches *launches, bool finished, GError **error)
{
    g_autoptr(lf_run) merged = lf_run_new();
    int files = count_launch_files(launches);
    for (int launch = 0; launch < files; launch++) {
        g_autofree char *path = launch_path(launches, launch);
        g_autoptr(lf_run) run = lf_run_read(path, error);
        if (!run || !lf_run_append(merged, run, error)) {
            return -1;
        }
    }
    if (!finished) {
        lf_facts_set(merged->facts, LF_FACT_FINISHED, "no");
    }
    bool saved = merged->samples->len == 0 || lf_run_save(merged, launches->run_path, true, error);
    return saved ? (int)merged->samples->len : -1;
}

bool lf_measure_launches(const lf_launcher *launcher, const lf_launches *launches, GError **error)
{
    if (!prepare_folder(launches, error)) {
        return false;
    }
    for (int launch = 0; launch < launches->count; launch++) {
        if (!measure_launch(launcher, launches, launch, error)) {
            int rows = merge_launches(launches, false, NULL);
            if (rows > 0) {
                fprintf(stderr,
                        "The %d rows so far are in %s. `linkfit fit` takes them as they are, and "
                        "the same command with --resume goes on.\n",
                        rows, launches->run_path);
            }
            return false;
        }
    }
    if (merge_launches(launches, true, error) < 0) {
        return false;
    }
    remove_launch_files(launches);
    return true;
}
