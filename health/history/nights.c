/* Finds the nights in what the user named, and puts them in order. */
#include "health/history/nights.h"

#include "core/file.h"
#include "core/stats.h"
#include "health/drift/drift.h"
#include "runs/run_file.h"

#include <math.h>

static bool may_be_a_night(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    return g_file_test(path, G_FILE_TEST_IS_DIR)
               ? !g_str_equal(name, LF_LATEST_FOLDER)
               : g_regex_match_simple("\\.(csv|tsv|json|log|txt|out)$", name,
                                      G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

/* A folder that `calibrate` left stands for its run. */
static void add_path(GPtrArray *paths, const char *path)
{
    g_autofree char *run = g_build_filename(path, "run.csv", NULL);
    g_ptr_array_add(paths, g_strdup(g_file_test(run, G_FILE_TEST_EXISTS) ? run : path));
}

/* A folder is one night where it holds run.csv or has a date for its name. */
static void list_nights(const char *operand, GPtrArray *paths)
{
    g_autofree char *name = g_path_get_basename(operand);
    g_autofree char *run = g_build_filename(operand, "run.csv", NULL);
    double day;
    if (!g_file_test(operand, G_FILE_TEST_IS_DIR) || g_file_test(run, G_FILE_TEST_EXISTS) ||
        (g_ascii_isdigit(name[0]) && lf_parse_day(name, &day))) {
        add_path(paths, operand);
        return;
    }
    g_autoptr(GPtrArray) entries = lf_list_folder(operand);
    for (guint i = 0; i < entries->len; i++) {
        if (may_be_a_night(entries->pdata[i])) {
            add_path(paths, entries->pdata[i]);
        }
    }
}

/* Gives NULL and no error for what has no curve to follow, such as a scan of pairs. */
static lf_night *open_night(const char *path, const lf_night_sources *sources,
                            const lf_nights *known, GError **error)
{
    const lf_night *first = known->nights->len > 0 ? known->nights->pdata[0] : known->baseline;
    const lf_side_source source = {.name = path, .more = (const char *const[]){NULL}};
    lf_side_context context = {.base = sources->base,
                               .hints = &sources->hints,
                               .like = first ? first->profile : NULL,
                               .warnings = known->warnings};
    g_autoptr(lf_profile) profile = lf_open_side(&source, &context, error);
    if (context.is_scan) {
        g_clear_error(error);
    }
    return profile && lf_drift_launches(profile) > 0 ? lf_night_new(path, profile) : NULL;
}

static void add_night(lf_nights *nights, const char *path, const lf_night_sources *sources)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(lf_night) night = open_night(path, sources, nights, &failure);
    g_autofree char *name = g_path_get_basename(path);
    double day;
    if (failure && lf_parse_day(name, &day) && day < sources->since_day) {
        return;
    }
    if (failure) {
        lf_note(nights->unreadable, "%s", failure->message);
    } else if (!night) {
        g_ptr_array_add(nights->scans, g_strdup(path));
    } else if (!(night->day < sources->since_day)) {
        g_ptr_array_add(nights->nights, g_steal_pointer(&night));
    }
}

static int by_day(const void *a, const void *b)
{
    return LF_ORDER((*(lf_night *const *)a)->day, (*(lf_night *const *)b)->day);
}

/* As a run and its own fit would be: the same launches would count twice. */
static bool is_copy(const lf_night *night, const lf_night *other)
{
    const lf_calibration *own = night->profile->calibration;
    const lf_calibration *others = other->profile->calibration;
    bool same = night->day == other->day && own->samples == others->samples &&
                own->curves->len == others->curves->len;
    for (guint i = 0; same && i < own->curves->len; i++) {
        same =
            lf_calibration_curve(own, i)->seconds[0] == lf_calibration_curve(others, i)->seconds[0];
    }
    return same;
}

static bool put_in_order(lf_nights *nights, GError **error)
{
    GPtrArray *all = nights->nights;
    for (guint i = 0; i < all->len; i++) {
        lf_night *night = all->pdata[i];
        const lf_night *first = all->pdata[0];
        if (!night->date.text[0] != !first->date.text[0]) {
            return lf_refuse_at(error, night->date.text[0] ? first->path : night->path, 0,
                                "this night has no date, and others have; put one such as "
                                "2026-03-04 into its name, or into a line \"# date:\" of the run");
        }
        night->day = night->date.text[0] ? night->day : i;
    }
    g_ptr_array_sort(all, by_day);
    for (guint i = all->len; i-- > 1;) {
        const lf_night *night = all->pdata[i];
        const lf_night *before = all->pdata[i - 1];
        if (is_copy(night, before)) {
            lf_note(nights->warnings, "%s repeats %s, and is read once", night->path, before->path);
            /* Of a run and its fit, the run has the samples. */
            g_ptr_array_remove_index(all, lf_is_profile_operand(before->path) ? i - 1 : i);
        }
    }
    return true;
}

lf_nights *lf_nights_new(void)
{
    lf_nights *nights = g_new(lf_nights, 1);
    *nights = (lf_nights){.nights = g_ptr_array_new_with_free_func((GDestroyNotify)lf_night_free),
                          .scans = lf_notes_new(),
                          .unreadable = lf_notes_new(),
                          .warnings = lf_notes_new()};
    return nights;
}

static bool open_baseline(lf_nights *nights, const lf_night_sources *sources, GError **error)
{
    g_autoptr(GError) failure = NULL;
    nights->baseline = open_night(sources->baseline, sources, nights, &failure);
    if (failure) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    return nights->baseline || lf_refuse_at(error, sources->baseline, 0,
                                            "a baseline must hold a measured sweep of sizes");
}

lf_nights *lf_load_nights(const lf_night_sources *sources, GError **error)
{
    g_autoptr(lf_nights) nights = lf_nights_new();
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *const *operand = sources->paths; *operand; operand++) {
        list_nights(*operand, paths);
    }
    if (paths->len > LF_MAX_NIGHTS) {
        lf_refuse(error, "there are %u nights, and the limit is %d; move the oldest away",
                  paths->len, LF_MAX_NIGHTS);
        return NULL;
    }
    if (sources->baseline && !open_baseline(nights, sources, error)) {
        return NULL;
    }
    for (guint i = 0; i < paths->len; i++) {
        add_night(nights, paths->pdata[i], sources);
    }
    return put_in_order(nights, error) ? g_steal_pointer(&nights) : NULL;
}

/* The folder may hold an older night's, where later ones had their results elsewhere. */
static void add_kept_runs(GPtrArray *paths, const lf_night *night)
{
    g_autofree char *folder = g_path_get_dirname(night->path);
    const char *const names[] = {LF_LATEST_RUN, LF_LATEST_SCAN};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *path = g_build_filename(folder, LF_LATEST_FOLDER, names[i], NULL);
        g_autoptr(lf_run) run = lf_run_read(path, NULL);
        double day;
        if (run && lf_parse_day(lf_facts_get(run->facts, LF_FACT_DATE), &day) &&
            day >= night->day) {
            lf_note(paths, "%s", path);
        }
    }
}

GPtrArray *lf_latest_runs(const lf_nights *nights, bool whole_date, GError **error)
{
    const lf_night *latest = nights->nights->pdata[nights->nights->len - 1];
    g_autoptr(GPtrArray) paths = lf_notes_new();
    for (guint i = 0; i < nights->nights->len; i++) {
        const lf_night *night = nights->nights->pdata[i];
        if (whole_date ? !g_str_equal(night->date.text, latest->date.text) : night != latest) {
            continue;
        }
        if (lf_is_profile_operand(night->path)) {
            add_kept_runs(paths, night);
        } else {
            lf_note(paths, "%s", night->path);
        }
    }
    if (paths->len == 0) {
        lf_refuse_at(
            error, latest->path, 0,
            "the latest night is a profile, which has no samples to draw; name its run too");
        return NULL;
    }
    for (guint i = 0; i < nights->scans->len; i++) {
        lf_note(paths, "%s", (const char *)nights->scans->pdata[i]);
    }
    g_ptr_array_add(paths, NULL);
    return g_steal_pointer(&paths);
}

bool lf_require_a_night(const lf_nights *nights, const char *name, GError **error)
{
    if (nights->nights->len == 0 && nights->unreadable->len > 0) {
        return lf_refuse(error, "%s", (const char *)nights->unreadable->pdata[0]);
    }
    return nights->nights->len > 0 || lf_refuse_at(error, name, 0, "there is no night to judge");
}

void lf_nights_free(lf_nights *nights)
{
    if (nights) {
        g_ptr_array_unref(nights->nights);
        lf_night_free(nights->baseline);
        g_ptr_array_unref(nights->scans);
        g_ptr_array_unref(nights->unreadable);
        g_ptr_array_unref(nights->warnings);
        g_free(nights);
    }
}
