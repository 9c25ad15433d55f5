#include "health/drift/sides.h"

#include "fit/fit.h"
#include "profiles/calibration.h"
#include "profiles/registry.h"

static int by_name(const void *a, const void *b)
{
    return g_strcmp0(*(char *const *)a, *(char *const *)b);
}

GPtrArray *lf_list_folder(const char *folder)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        if (name[0] != '.') {
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
        }
    }
    g_ptr_array_sort(paths, by_name);
    return paths;
}

/* A folder that `calibrate` left stands for its run, and any other for all the files in it. */
static bool add_folder(const char *folder, GPtrArray *paths, GError **error)
{
    g_autofree char *run = g_build_filename(folder, "run.csv", NULL);
    if (g_file_test(run, G_FILE_TEST_IS_REGULAR)) {
        g_ptr_array_add(paths, g_steal_pointer(&run));
        return true;
    }
    g_autoptr(GPtrArray) entries = lf_list_folder(folder);
    for (guint i = 0; i < entries->len; i++) {
        if (g_file_test(entries->pdata[i], G_FILE_TEST_IS_REGULAR)) {
            g_ptr_array_add(paths, g_strdup(entries->pdata[i]));
        }
    }
    return paths->len > 0 || lf_refuse_at(error, folder, 0, "the folder has no run or log to read");
}

static lf_run *load_side(const lf_side_source *side, const lf_import_hints *hints, GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    if (!g_file_test(side->name, G_FILE_TEST_IS_DIR)) {
        g_ptr_array_add(paths, g_strdup(side->name));
    } else if (!add_folder(side->name, paths, error)) {
        return NULL;
    }
    for (const char *const *more = side->more; *more; more++) {
        g_ptr_array_add(paths, g_strdup(*more));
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

static void add_warnings(GPtrArray *to, const GPtrArray *from)
{
    for (guint i = 0; i < from->len; i++) {
        lf_note(to, "%s", (const char *)from->pdata[i]);
    }
}

static bool is_profile(const lf_side_source *side)
{
    return !g_file_test(side->name, G_FILE_TEST_IS_DIR) && lf_is_profile_operand(side->name);
}

lf_profile *lf_open_side(const lf_side_source *side, lf_side_context *context, GError **error)
{
    if (is_profile(side)) {
        g_autoptr(lf_profile) profile = lf_profile_open(side->name, error);
        if (profile && side->more[0]) {
            lf_refuse(error, "--%s adds launches to a run, but %s is a profile", side->more_option,
                      side->name);
            return NULL;
        }
        return g_steal_pointer(&profile);
    }
    g_autoptr(lf_run) run = load_side(side, context->hints, error);
    if (!run) {
        return NULL;
    }
    lf_profile *profile = fit_side(context->base, run, context->like, error);
    add_warnings(context->warnings, profile ? profile->calibration->warnings : run->warnings);
    if (!profile) {
        context->is_scan = !lf_run_has_sweep(run);
        g_prefix_error(error, "cannot fit %s: ", side->name);
    }
    return profile;
}

bool lf_open_sides(const lf_side_source sides[2], lf_side_context *context, lf_profile **baseline,
                   lf_profile **current, GError **error)
{
    lf_profile **const profiles[] = {baseline, current};
    int first = !is_profile(&sides[0]) && is_profile(&sides[1]);
    context->like = *profiles[first] = lf_open_side(&sides[first], context, error);
    *profiles[1 - first] = context->like ? lf_open_side(&sides[1 - first], context, error) : NULL;
    return *baseline && *current;
}
