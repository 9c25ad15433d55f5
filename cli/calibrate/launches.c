#include "cli/calibrate/launches.h"

#include "cli/calibrate/process.h"
#include "core/file.h"
#include "runs/run_file.h"

#include <glib/gstdio.h>
#include <stdio.h>

#define FLAGS_FILE "launch-flags.txt"
#define CALLS_FILE "launch-calls.csv"

/* Kernels differ little between launches, and each launch takes the cluster time to set up. */
enum { MOST_KERNEL_LAUNCHES = 3 };

static const char LINKS[] = "links";
static const char KERNELS[] = "kernels";

/* Absolute, since rank 0 may start in another folder. */
static char *path_in(const lf_launches *launches, const char *name)
{
    g_autofree char *path = g_build_filename(launches->folder, name, NULL);
    return g_canonicalize_filename(path, NULL);
}

static char *launch_path(const lf_launches *launches, const char *part, int launch)
{
    g_autofree char *name =
        g_strdup_printf("launch-%s%d.csv", part == KERNELS ? "kernels-" : "", launch);
    return path_in(launches, name);
}

static int count_launch_files(const lf_launches *launches, const char *part)
{
    for (int count = 0;; count++) {
        g_autofree char *path = launch_path(launches, part, count);
        if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
            return count;
        }
    }
}

static void remove_file(char *path)
{
    g_unlink(path);
    g_free(path);
}

static void remove_launch_files(const lf_launches *launches)
{
    for (int launch = count_launch_files(launches, KERNELS) - 1; launch >= 0; launch--) {
        remove_file(launch_path(launches, KERNELS, launch));
    }
    for (int launch = count_launch_files(launches, LINKS) - 1; launch >= 0; launch--) {
        remove_file(launch_path(launches, LINKS, launch));
    }
    remove_file(path_in(launches, FLAGS_FILE));
    remove_file(path_in(launches, CALLS_FILE));
}

/* One line for each. */
static char *list_flags(const lf_launcher *launcher, const lf_launches *launches)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "--launches=%d\n--budget=%ss\n", launches->count,
                    lf_format_exact(launches->budget_s).text);
    for (guint i = 0; i < launcher->flags->len; i++) {
        g_string_append_printf(text, "%s\n", (const char *)launcher->flags->pdata[i]);
    }
    return g_string_free(text, false);
}

/* The lines of `flags` that `others` lacks, in words. */
static char *list_missing(const char *flags, const char *others)
{
    g_auto(GStrv) lines = g_strsplit(flags, "\n", -1);
    g_auto(GStrv) other_lines = g_strsplit(others, "\n", -1);
    g_autoptr(GString) missing = g_string_new(NULL);
    for (char **line = lines; *line; line++) {
        if (!g_strv_contains((const char *const *)other_lines, *line)) {
            g_string_append_printf(missing, " %s", *line);
        }
    }
    return g_strdup(missing->len ? missing->str + 1 : "no such flag");
}

/* Launches that measured different things would pass for the spread of one measurement. */
static bool check_flags(const char *path, const char *flags, const char *folder, GError **error)
{
    g_autofree char *earlier = NULL;
    if (!g_file_get_contents(path, &earlier, NULL, NULL) || g_str_equal(earlier, flags)) {
        return true;
    }
    g_autofree char *before = list_missing(earlier, flags);
    g_autofree char *now = list_missing(flags, earlier);
    return lf_refuse_at(
        error, folder, 0,
        "cannot resume: the calibration was started with %s, and this command has "
        "%s; repeat the first command with --resume, or give --force to start again",
        before, now);
}

static bool has_calls(const lf_launches *launches)
{
    return launches->calls && launches->calls->samples->len > 0;
}

static bool prepare_folder(const lf_launcher *launcher, const lf_launches *launches, GError **error)
{
    bool begun = count_launch_files(launches, LINKS) > 0;
    bool may_replace = launches->force || launches->extend;
    if (begun && !launches->resume && !may_replace) {
        return lf_refuse_at(error, launches->folder, 0,
                            "holds an unfinished calibration; give --resume to go on with it, or "
                            "--force to start again");
    }
    if (!begun && !may_replace && g_file_test(launches->run_path, G_FILE_TEST_EXISTS)) {
        return lf_refuse_at(error, launches->run_path, 0,
                            "this file exists; give --force to overwrite it");
    }
    if (!launches->resume || !begun) {
        remove_launch_files(launches);
    }
    g_autofree char *path = path_in(launches, FLAGS_FILE);
    g_autofree char *flags = list_flags(launcher, launches);
    g_autofree char *calls_path = path_in(launches, CALLS_FILE);
    return check_flags(path, flags, launches->folder, error) && lf_write_file(path, flags, error) &&
           (!has_calls(launches) || lf_run_save(launches->calls, calls_path, true, error));
}

static bool is_finished(const char *path)
{
    g_autoptr(lf_run) run = lf_run_read(path, NULL);
    return run && g_strcmp0(lf_facts_get(run->facts, LF_FACT_FINISHED), "yes") == 0;
}

static bool measure_into(const lf_launcher *launcher, const lf_bench_start *start, const char *path,
                         GError **error)
{
    if (!lf_launcher_run(launcher, start, error)) {
        g_prefix_error(error, "launch %d of %d: ", start->number, start->count);
        return false;
    }
    return is_finished(path) ||
           lf_fail(error, LF_RUN_FAILED,
                   "%s is missing or unfinished; rank 0 must run on this host, or on one that "
                   "shares this folder",
                   path);
}

/* The run had `earlier` launches before these, whose order of cells they must not repeat. */
static bool measure_launch(const lf_launcher *launcher, const lf_launches *launches,
                           const char *part, lf_bench_start start, int earlier, GError **error)
{
    g_autofree char *path = launch_path(launches, part, start.number - 1);
    g_autofree char *calls_path = path_in(launches, CALLS_FILE);
    g_autofree char *number = g_strdup_printf("%d", earlier + start.number - 1);
    g_autofree char *seed = g_strdup_printf("%d", earlier + start.number);
    g_autofree char *only = launches->calls ? g_strconcat("--only=", part, NULL) : g_strdup("");
    g_autofree char *first =
        has_calls(launches) ? g_strconcat("--first=", calls_path, NULL) : g_strdup("");
    lf_label budget = lf_format_exact(launches->budget_s / start.count);
    const char *resume = g_file_test(path, G_FILE_TEST_EXISTS) ? "--resume" : "";
    start.words =
        (const char *const[]){"--budget", budget.text, "--launch", number, "--seed", seed,
                              "-o",       path,        only,       first,  resume,   NULL};
    return is_finished(path) || measure_into(launcher, &start, path, error);
}

static bool measure_part(const lf_launcher *launcher, const lf_launches *launches, const char *part,
                         int count, int earlier, GError **error)
{
    bool measured = true;
    for (int number = 1; number <= count && measured; number++) {
        lf_bench_start start = {.sweeps = true, .number = number, .count = count};
        measured = measure_launch(launcher, launches, part, start, earlier, error);
    }
    return measured;
}

/* Only the bench knows whether its transport has kernels. */
static int count_kernel_launches(const lf_launches *launches)
{
    g_autofree char *path = launch_path(launches, LINKS, 0);
    g_autoptr(lf_run) first = lf_run_read(path, NULL);
    return first && lf_facts_get(first->facts, LF_FACT_KERNELS)
               ? MIN(launches->count, MOST_KERNEL_LAUNCHES)
               : 0;
}

static bool measure_all(const lf_launcher *launcher, const lf_launches *launches, int earlier,
                        GPtrArray *warnings, GError **error)
{
    if (!measure_part(launcher, launches, LINKS, launches->count, earlier, error)) {
        return false;
    }
    g_autoptr(GError) failure = NULL;
    measure_part(launcher, launches, KERNELS, count_kernel_launches(launches), earlier, &failure);
    if (failure && failure->domain == LF_INTERRUPTION) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    if (failure) {
        lf_note(warnings, "a launch of the kernels failed, so some kernels were not measured; the "
                          "links are not affected");
    }
    return true;
}

/* The kernels' rows join the launch of their number, and their facts stay out: these would read as
 * a change in how the links were measured. */
static void add_kernel_rows(const lf_launches *launches, int launch, lf_run *run,
                            GPtrArray *warnings)
{
    g_autofree char *path = launch_path(launches, KERNELS, launch);
    g_autoptr(lf_run) kernels = lf_run_read(path, NULL);
    for (guint i = 0; kernels && i < kernels->samples->len; i++) {
        lf_run_add(run, lf_run_sample(kernels, i));
    }
    lf_split_warnings(kernels ? lf_facts_get(kernels->facts, LF_FACT_WARNINGS) : NULL, warnings);
}

static bool merge_launches(const lf_launches *launches, lf_run *merged, GPtrArray *warnings,
                           GError **error)
{
    int files = count_launch_files(launches, LINKS);
    for (int launch = 0; launch < files; launch++) {
        g_autofree char *path = launch_path(launches, LINKS, launch);
        g_autoptr(lf_run) run = lf_run_read(path, error);
        if (!run) {
            return false;
        }
        add_kernel_rows(launches, launch, run, warnings);
        if (!lf_run_append(merged, run, error)) {
            return false;
        }
    }
    lf_split_warnings(lf_facts_get(merged->facts, LF_FACT_WARNINGS), warnings);
    if (warnings->len > 0) {
        g_autofree char *joined = lf_join_warnings(warnings);
        lf_facts_set(merged->facts, LF_FACT_WARNINGS, joined);
    }
    return true;
}

/* With no rows, an earlier run file stays. */
static void keep_rows_so_far(const lf_launches *launches)
{
    g_autoptr(lf_run) run = lf_run_new();
    g_autoptr(GPtrArray) warnings = lf_notes_new();
    if (!merge_launches(launches, run, warnings, NULL) || run->samples->len == 0) {
        return;
    }
    lf_facts_set(run->facts, LF_FACT_FINISHED, "no");
    if (lf_run_save(run, launches->run_path, true, NULL)) {
        fprintf(stderr,
                "The %u rows so far are in %s. `linkfit fit` takes them as they are, and "
                "the same command with --resume goes on.\n",
                run->samples->len, launches->run_path);
    }
}

bool lf_measure_launches(const lf_launcher *launcher, const lf_launches *launches, GError **error)
{
    if (launches->count > LF_MAX_LAUNCHES) {
        return lf_refuse(error, "--launches: the limit is %d", LF_MAX_LAUNCHES);
    }
    g_autoptr(lf_run) run =
        launches->extend ? lf_run_read(launches->run_path, error) : lf_run_new();
    if (!run || !prepare_folder(launcher, launches, error)) {
        return false;
    }
    g_autoptr(GPtrArray) warnings = lf_notes_new();
    if (!measure_all(launcher, launches, lf_run_number_launches(run), warnings, error)) {
        if (launches->extend || count_launch_files(launches, LINKS) == 0) {
            remove_launch_files(launches);
        }
        keep_rows_so_far(launches);
        return false;
    }
    if (!merge_launches(launches, run, warnings, error) ||
        !lf_run_save(run, launches->run_path, true, error)) {
        return false;
    }
    remove_launch_files(launches);
    return true;
}

bool lf_measure_pairs(const lf_launcher *launcher, const char *run_path, double budget_s,
                      GError **error)
{
    g_autofree char *path = g_canonicalize_filename(run_path, NULL);
    lf_label budget = lf_format_exact(budget_s);
    const char *words[] = {"--all-pairs", "--budget", budget.text, "--force", "-o", path, NULL};
    return measure_into(launcher, &(lf_bench_start){.words = words, .number = 1, .count = 1}, path,
                        error);
}
