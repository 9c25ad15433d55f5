#include "runs/import/load.h"

#include "core/file.h"
#include "runs/import/importer.h"

#include <string.h>

static bool lacks_nodes(const lf_run *run)
{
    const char *nodes = lf_facts_get(run->facts, LF_FACT_NODES);
    return nodes && strstr(nodes, LF_NODES_UNKNOWN);
}

/* Ranks 0 and 1 are the two dies of one chip, where a pair of servers must never land. */
static bool settle_nodes(lf_run *run, const char *path, const lf_import_hints *hints,
                         GError **error)
{
    for (size_t i = 0; i < run->samples->len; i++) {
        lf_sample *sample = lf_run_sample(run, i);
        bool is_pair = lf_op_is_point_to_point(sample->op);
        if (sample->nodes > 0 || hints->one_tier) {
            continue;
        }
        if (hints->nodes > 0) {
            sample->nodes = MIN(hints->nodes, sample->group->size);
        } else if (is_pair) {
            return lf_refuse_at(error, path, sample->line,
                                "nothing says whether this %s stayed inside a server or crossed "
                                "the network; give --nodes 1 or --nodes 2",
                                lf_op_names[sample->op]);
        } else {
            lf_note(run->warnings,
                    "%s: the ranks are taken to fill one server before the next; give --nodes if "
                    "they were spread wider",
                    path);
        }
    }
    lf_facts_set(run->facts, LF_FACT_NODES, hints->nodes > 0 ? "given" : "filled in order");
    return true;
}

static void split_directions(lf_run *run)
{
    const char *both = lf_run_keep_text(run, LF_VARIANT_BOTH_DIRECTIONS);
    for (size_t i = 0; i < run->samples->len; i++) {
        lf_sample *sample = lf_run_sample(run, i);
        if (sample->variant == both) {
            sample->seconds *= 2;
            sample->variant = lf_run_keep_text(run, LF_VARIANT_DUPLEX);
        }
    }
}

static bool check_hints(const lf_import_hints *hints, GError **error)
{
    if (hints->has_op && lf_op_is_compute(hints->op)) {
        return lf_refuse(error, "--op %s: logs hold transfers and collectives only",
                         lf_op_names[hints->op]);
    }
    if (hints->ranks > 0 && hints->nodes > hints->ranks) {
        return lf_refuse(error, "--nodes %d is more than --ranks %d", hints->nodes, hints->ranks);
    }
    return true;
}

bool lf_is_repeated_input(const char *const *paths, const char *const *path, GPtrArray *warnings)
{
    while (paths < path && !lf_same_file(*paths, *path)) {
        paths++;
    }
    if (paths < path) {
        lf_note(warnings, "%s is named twice, and is read once", *path);
    }
    return paths < path;
}

static bool add_folder(const char *folder, GPtrArray *files, GError **error)
{
    g_autofree char *run = g_build_filename(folder, "run.csv", NULL);
    if (g_file_test(run, G_FILE_TEST_IS_REGULAR)) {
        g_ptr_array_add(files, g_steal_pointer(&run));
        return true;
    }
    guint first = files->len;
    g_autoptr(GPtrArray) entries = lf_list_folder(folder);
    for (guint i = 0; i < entries->len; i++) {
        if (g_file_test(entries->pdata[i], G_FILE_TEST_IS_REGULAR)) {
            g_ptr_array_add(files, g_strdup(entries->pdata[i]));
        }
    }
    return files->len > first ||
           lf_refuse_at(error, folder, 0, "the folder has no run or log to read");
}

static char **list_files(const char *const *paths, GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    for (; *paths; paths++) {
        if (!g_file_test(*paths, G_FILE_TEST_IS_DIR)) {
            g_ptr_array_add(files, g_strdup(*paths));
        } else if (!add_folder(*paths, files, error)) {
            return NULL;
        }
    }
    g_ptr_array_add(files, NULL);
    return (char **)g_ptr_array_free(g_steal_pointer(&files), false);
}

typedef struct {
    lf_hint_use use;
    bool settles_nodes;
    lf_run *all;
    GPtrArray *warnings;
    GPtrArray *left_out; /* the names of the files */
    GError *first_failure;
    int read;
    int bad_logs;
    bool any_open;    /* a log that does not say where its ranks ran */
    bool any_on_grid; /* a run of linkfit's own */
} loader;

static void loader_clear(loader *load)
{
    lf_hint_use_clear(&load->use);
    lf_run_free(load->all);
    g_ptr_array_unref(load->warnings);
    g_ptr_array_unref(load->left_out);
    g_clear_error(&load->first_failure);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(loader, loader_clear)

/* A run file's rows are weighed against --mode as a log's tables are. */
static void fill_modes(lf_hint_use *use, lf_run *run)
{
    for (size_t i = 0; use->given.mode && i < run->samples->len; i++) {
        lf_sample *sample = lf_run_sample(run, i);
        lf_claim stated = {.value = (int)sample->mode,
                           .from = sample->mode ? LF_FROM_TOOL : LF_FROM_NOTHING};
        lf_evidence row = {.of[LF_ASPECT_MODE] = stated};
        sample->mode =
            (lf_mode)lf_weigh_flag(use, &row, LF_ASPECT_MODE,
                                   &(lf_table_place){sample->file ? sample->file : "the run",
                                                     sample->line, run->warnings});
    }
}

/* A bad log is left out, and so is a stray file. A bad run file stops the import, and so does an
 * operand that is no file, or a CSV that lacks a column. */
static bool leave_out(loader *load, const char *path, lf_input_kind kind, bool was_named,
                      const GError *failure, GError **error)
{
    bool is_slip = was_named && kind == LF_INPUT_UNKNOWN &&
                   (!g_file_test(path, G_FILE_TEST_EXISTS) || g_str_has_suffix(path, ".csv"));
    if (kind == LF_INPUT_RUN || is_slip) {
        return lf_pass_on(error, g_error_copy(failure));
    }
    lf_note(load->warnings, "this file is left out: %s", failure->message);
    g_ptr_array_add(load->left_out, g_path_get_basename(path));
    if (kind == LF_INPUT_LOG && load->bad_logs++ == 0) {
        g_clear_error(&load->first_failure);
    }
    if (!load->first_failure) {
        load->first_failure = g_error_copy(failure);
    }
    return true;
}

static bool add_file(loader *load, const char *path, bool was_named, GError **error)
{
    lf_input_kind kind = LF_INPUT_UNKNOWN;
    g_autoptr(GError) failure = NULL;
    g_autoptr(lf_run) run = lf_import_file(path, &load->use, &kind, &failure);
    if (!run) {
        return leave_out(load, path, kind, was_named, failure, error);
    }
    const lf_import_hints *given = &load->use.given;
    if (lacks_nodes(run) && (load->settles_nodes || given->nodes > 0) &&
        !settle_nodes(run, path, given, error)) {
        return false;
    }
    fill_modes(&load->use, run);
    load->any_open |= lacks_nodes(run);
    load->any_on_grid |= !lf_facts_get(run->facts, LF_FACT_TOOL);
    if (load->read++ == 0) {
        load->all = g_steal_pointer(&run);
    } else if (!lf_run_append(load->all, run, error)) {
        g_prefix_error(error, "%s: ", path);
        return false;
    }
    return true;
}

/* Where most logs fail, the cause is the command line. Unknown nodes can stay open only among
 * logs: beside a run's rows they could not be told apart. */
static bool finish(loader *load, const char *first_path, GError **error)
{
    if (load->read == 0 || load->bad_logs > load->read) {
        if (load->bad_logs > 1) {
            g_prefix_error(&load->first_failure, "%d logs cannot be read; the first is ",
                           load->bad_logs);
        }
        return lf_pass_on(error, g_steal_pointer(&load->first_failure));
    }
    lf_run *all = load->all;
    if (!lf_judge_hints(&load->use, load->warnings, error)) {
        return false;
    }
    if (load->any_open && load->any_on_grid) {
        return lf_refuse(error,
                         "a log that does not list its hosts can join a run only with --nodes");
    }
    for (guint i = 0; i < load->warnings->len; i++) {
        lf_note(all->warnings, "%s", (const char *)load->warnings->pdata[i]);
    }
    if (load->left_out->len > 0) {
        g_autofree char *names = lf_join_warnings(load->left_out);
        lf_facts_set(all->facts, LF_FACT_LEFT_OUT, names);
    }
    lf_run_number_launches(all);
    return all->samples->len > 0 || lf_refuse_at(error, first_path, 0, "no measurements");
}

static lf_run *read_runs(const char *const *paths, const lf_import_hints *hints, bool settle,
                         GError **error)
{
    g_auto(loader) load = {.use.given = hints ? *hints : (lf_import_hints){0},
                           .settles_nodes = settle,
                           .warnings = lf_notes_new(),
                           .left_out = lf_notes_new()};
    if (!*paths) {
        lf_refuse(error, "no run or log to read");
        return NULL;
    }
    g_auto(GStrv) listed = check_hints(&load.use.given, error) ? list_files(paths, error) : NULL;
    const char *const *files = (const char *const *)listed;
    bool read = files != NULL;
    load.use.many_files = read && files[1];
    for (const char *const *file = files; read && *file; file++) {
        read = lf_is_repeated_input(files, file, load.warnings) ||
               add_file(&load, *file, g_strv_contains(paths, *file), error);
    }
    return read && finish(&load, paths[0], error) ? g_steal_pointer(&load.all) : NULL;
}

lf_run *lf_import_runs(const char *const *paths, const lf_import_hints *hints, GError **error)
{
    lf_run *run = read_runs(paths, hints, false, error);
    if (run && lacks_nodes(run)) {
        lf_note(run->warnings, "nothing says on how many servers the ranks ran; give --nodes, here "
                               "or to the command that reads this run");
    }
    return run;
}

lf_run *lf_load_runs(const char *const *paths, const lf_import_hints *hints, GError **error)
{
    lf_run *run = read_runs(paths, hints, true, error);
    if (run) {
        split_directions(run);
    }
    return run;
}

bool lf_is_profile_operand(const char *name_or_path)
{
    if (!g_str_equal(name_or_path, "-") && !g_file_test(name_or_path, G_FILE_TEST_EXISTS)) {
        return true;
    }
    g_autofree char *json = lf_read_json_text(name_or_path);
    return json && !lf_json_importer(json);
}
