#include "cli/calibrate/readiness.h"

#include "runs/run_file.h"

#include <glib/gstdio.h>

static bool check_kernels(const lf_launcher *launcher, const lf_run *calls, bool json,
                          GError **error)
{
    g_autofree char *folder = g_dir_make_tmp("linkfit-XXXXXX", error);
    if (!folder) {
        return false;
    }
    g_autofree char *path = g_build_filename(folder, "calls.csv", NULL);
    const char *words[] = {"--check", "--only=kernels", calls->samples->len > 0 ? "--first" : NULL,
                           path, NULL};
    lf_bench_start start = {.words = words, .sweeps = true, .is_result = !json};
    bool passed = lf_run_save(calls, path, true, error) && lf_launcher_run(launcher, &start, error);
    g_unlink(path);
    g_rmdir(folder);
    return passed;
}

bool lf_check_readiness(const lf_launcher *launcher, const lf_run *calls, bool json, GError **error)
{
    const char *words[] = {"--check", "--only=links", json ? "--json" : NULL, NULL};
    lf_bench_start start = {.words = words, .sweeps = true, .is_result = true};
    if (!lf_launcher_run(launcher, &start, error)) {
        g_prefix_error(error, "the check failed: ");
        return false;
    }
    if (!check_kernels(launcher, calls, json, error)) {
        g_prefix_error(error, "the links can be measured, but the check of the kernels failed: ");
        return false;
    }
    return true;
}
