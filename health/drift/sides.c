#include "health/drift/sides.h"

#include "fit/fit.h"
#include "profiles/calibration.h"
#include "profiles/registry.h"

static int by_name(const void *a, const void *b)
{
    return g_strcmp0(*(char *const *)a, *(char *const *)b);
}

/* A folder that `calibrate` left stands for its run, and any other for all the files in it. */
static bool list_folder(const char *folder, GPtrArray *paths, GError **error)
{
    g_autofree char *run = g_build_filename(folder, "run.csv", NULL);
    if (g_file_test(run, G_FILE_TEST_IS_REGULAR)) {
        g_ptr_array_add(paths, g_steal_pointer(&run));
        return true;
    }
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (name[0] != '.' && g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
            g_ptr_array_add(paths, g_steal_pointer(&path));
        }
    }
    g_ptr_array_sort(paths, by_name);
    return paths->len > 0 || lf_refuse_at(error, folder, 0, "the folder has no run or log to read");
}

static lf_run *load_side(const lf_side_source *side, const lf_import_hints *hints, GPtrArray *files,
                         GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    if (!g_file_test(side->name, G_FILE_TEST_IS_DIR)) {
        g_ptr_array_add(paths, g_strdup(side->name));
    } else if (!list_folder(side->name, paths, error)) {
        return NULL;
    }
    for (const char *const *more = side->more; *more; more++) {
        g_ptr_array_add(paths, g_strdup(*more));
    }
    for (guint i = 0; i < paths->len; i++) {
        g_ptr_array_add(files, g_strdup(paths->pdata[i]));
    }
    g_ptr_array_add(paths, NULL);
    return lf_load_runs((const char *const *)paths->pdata, hints, error);
}

/* A typed run may name its transport in a column alone, and a profile keeps only facts. */
static void state_transport(lf_run *run)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < run->samples->len; i++) {
        const char *name = lf_run_sample(run, i)->transport;
        if (name && *name && !g_ptr_array_find(names, name, NULL)) {
            g_ptr_array_add(names, (gpointer)name);
        }
    }
    if (names->len > 0 && !lf_facts_get(run->facts, LF_FACT_TRANSPORT)) {
        g_ptr_array_sort(names, by_name);
        g_ptr_array_add(names, NULL);
        g_autofree char *all = g_strjoinv("; ", (char **)names->pdata);
        lf_facts_set(run->facts, LF_FACT_TRANSPORT, all);
    }
}

/* A run that says nothing of its grid is taken to be of the same cluster as the other side. */
static lf_profile *fit_side(lf_base_choice choice, lf_run *run, const lf_profile *other,
                            GError **error)
{
    bool chosen = choice.device || choice.grid;
    const char *grid = lf_facts_get(run->facts, LF_FACT_GRID);
    bool like_other =
        other && !chosen && (!grid || g_str_equal(grid, lf_grid_label(&other->grid).text));
    g_autoptr(lf_profile) base =
        like_other ? lf_profile_copy(other) : lf_open_base(choice, run, error);
    state_transport(run);
    /* Parameters far above the nominal ones are a change to report, not input to refuse. */
    const lf_fit_settings settings = {.allow_fast = true};
    return base ? lf_fit(run, base, &settings, error) : NULL;
}

static void add_warnings(GPtrArray *to, const char *side, const GPtrArray *from, guint first)
{
    for (guint i = first; i < from->len; i++) {
        g_ptr_array_add(to, g_strconcat(side ? side : "", side ? ": " : "", from->pdata[i], NULL));
    }
}

static bool open_profile(const lf_side_source *side, lf_profile **profile, GPtrArray *files,
                         GError **error)
{
    *profile = lf_profile_open(side->name, error);
    g_ptr_array_add(files, g_strdup(side->name));
    if (*profile && side->more[0]) {
        return lf_refuse(error, "--%s adds launches to a run, but %s is a profile",
                         side->more_option, side->name);
    }
    return *profile != NULL;
}

bool lf_load_drift_sides(const lf_drift_sources *sources, lf_drift_sides *sides, GError **error)
{
    *sides = (lf_drift_sides){.files = g_ptr_array_new_with_free_func(g_free),
                              .warnings = lf_notes_new()};
    const lf_side_source *const given[] = {&sources->baseline, &sources->current};
    lf_profile **const profiles[] = {&sides->baseline, &sides->current};
    for (size_t i = 0; i < G_N_ELEMENTS(given); i++) {
        if (!g_file_test(given[i]->name, G_FILE_TEST_IS_DIR) &&
            lf_is_profile_operand(given[i]->name) &&
            !open_profile(given[i], profiles[i], sides->files, error)) {
            return false;
        }
    }
    for (size_t i = 0; i < G_N_ELEMENTS(given); i++) {
        if (*profiles[i]) {
            continue;
        }
        g_autoptr(lf_run) run = load_side(given[i], &sources->hints, sides->files, error);
        if (!run) {
            return false;
        }
        add_warnings(sides->warnings, NULL, run->warnings, 0);
        *profiles[i] = fit_side(sources->base, run, *profiles[1 - i], error);
        if (!*profiles[i]) {
            g_prefix_error(error, "cannot fit %s: ", given[i]->name);
            return false;
        }
        /* The fit's warnings start with the run's own. */
        add_warnings(sides->warnings, given[i]->name, (*profiles[i])->calibration->warnings,
                     run->warnings->len);
    }
    return true;
}

void lf_drift_sides_clear(lf_drift_sides *sides)
{
    g_clear_pointer(&sides->baseline, lf_profile_free);
    g_clear_pointer(&sides->current, lf_profile_free);
    g_clear_pointer(&sides->files, g_ptr_array_unref);
    g_clear_pointer(&sides->warnings, g_ptr_array_unref);
}
