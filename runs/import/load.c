#include "runs/import/load.h"

#include "core/file.h"
#include "runs/import/importer.h"
#include "runs/import/text.h"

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

static bool add_run(lf_run **all, lf_run *run, const char *path, GError **error)
{
    if (!*all) {
        *all = run;
        return true;
    }
    bool added = lf_run_append(*all, run, error);
    if (!added) {
        g_prefix_error(error, "%s: ", path);
    }
    lf_run_free(run);
    return added;
}

/* Unknown nodes can stay open only among logs: beside a run's rows they could not be told apart. */
static lf_run *read_all(const char *const *paths, lf_hint_use *use, bool settle, bool *mixed,
                        GError **error)
{
    g_autoptr(lf_run) all = NULL;
    bool any_open = false;
    bool any_on_grid = false;
    for (const char *const *path = paths; *path; path++) {
        if (all && lf_is_repeated_input(paths, path, all->warnings)) {
            continue;
        }
        g_autoptr(lf_run) run = lf_import_file(*path, use, error);
        if (!run || (lacks_nodes(run) && (settle || use->given.nodes > 0) &&
                     !settle_nodes(run, *path, &use->given, error))) {
            return NULL;
        }
        any_open |= lacks_nodes(run);
        any_on_grid |= !lf_facts_get(run->facts, LF_FACT_TOOL);
        if (!add_run(&all, g_steal_pointer(&run), *path, error)) {
            return NULL;
        }
    }
    *mixed = any_open && any_on_grid;
    return g_steal_pointer(&all);
}

static lf_run *read_runs(const char *const *paths, const lf_import_hints *hints, bool settle,
                         GError **error)
{
    g_auto(lf_hint_use) use = {.given = hints ? *hints : (lf_import_hints){0}};
    bool mixed = false;
    if (!*paths) {
        lf_refuse(error, "no run or log to read");
        return NULL;
    }
    g_autoptr(lf_run) run =
        check_hints(&use.given, error) ? read_all(paths, &use, settle, &mixed, error) : NULL;
    if (!run || !lf_judge_hints(&use, run->warnings, error)) {
        return NULL;
    }
    if (mixed) {
        lf_refuse(error, "a log that does not list its hosts can join a run only with --nodes");
        return NULL;
    }
    if (run->samples->len == 0) {
        lf_refuse_at(error, paths[0], 0, "no measurements");
        return NULL;
    }
    for (size_t i = 0; i < run->samples->len; i++) {
        lf_sample *sample = lf_run_sample(run, i);
        sample->mode = sample->mode ? sample->mode : use.given.mode;
    }
    lf_run_number_launches(run);
    return g_steal_pointer(&run);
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
    g_autoptr(lf_lines) lines = lf_lines_open(name_or_path, LF_MAX_JSON_FILE_BYTES, NULL);
    for (char *line; lines && (line = lf_lines_next(lines, NULL));) {
        g_strchug(line);
        if (*line && !g_str_has_prefix(line, "//")) {
            g_autofree char *collected = lf_unwrap_json(line);
            return *line == '{' && !collected;
        }
    }
    return g_str_has_suffix(name_or_path, ".json");
}
