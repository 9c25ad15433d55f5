#include "health/history/nightly.h"

static bool is_open(const lf_history *history)
{
    int worst = lf_worst_check(history->drift, LF_ANY_TIER);
    return worst >= 0 &&
           lf_check_at(history->drift->checks, (guint)worst)->verdict == LF_VERDICT_INCONCLUSIVE;
}

/* Tonight is kept under its date, and must then be read back as the latest night. */
static bool comes_last(const GPtrArray *nights, const lf_night *tonight, GError **error)
{
    const lf_night *before = nights->len > 0 ? nights->pdata[nights->len - 1] : NULL;
    if (!tonight->date.text[0]) {
        return lf_fail(error, LF_RUN_FAILED, "the bench gave its run no date");
    }
    return !before || (before->date.text[0] && before->day <= tonight->day) ||
           lf_refuse_at(error, before->path, 0,
                        "this night has no date, or a later one than tonight's, which is %s",
                        tonight->date.text);
}

lf_history *lf_check_tonight(lf_nights *nights, const lf_drift_settings *settings,
                             lf_measure_round measure, void *data, GError **error)
{
    guint earlier = nights->nights->len;
    for (int round = 0;; round++) {
        g_ptr_array_set_size(nights->nights, (int)earlier);
        g_autoptr(lf_profile) profile = measure(data, round, error);
        g_autoptr(lf_night) tonight = profile ? lf_night_new("tonight", profile) : NULL;
        if (!tonight || !comes_last(nights->nights, tonight, error)) {
            return NULL;
        }
        g_ptr_array_add(nights->nights, g_steal_pointer(&tonight));
        g_autoptr(lf_history) history = lf_judge_history(nights, settings);
        if (!is_open(history) || round + 1 == LF_LOOKS_A_NIGHT) {
            return g_steal_pointer(&history);
        }
    }
}

char *lf_results_folder(const char *history, const char *chosen, GError **error)
{
    g_autofree char *usual = g_build_filename(history, LF_LATEST_FOLDER, NULL);
    g_autofree char *whole = g_canonicalize_filename(chosen ? chosen : usual, NULL);
    g_autofree char *parent = g_path_get_dirname(whole);
    g_autofree char *nights = g_canonicalize_filename(history, NULL);
    if (g_str_equal(whole, nights) ||
        (g_str_equal(parent, nights) && !g_str_has_suffix(whole, "/" LF_LATEST_FOLDER))) {
        lf_refuse_at(
            error, chosen, 0,
            "the history would take these results for a night; choose a folder outside it");
        return NULL;
    }
    return g_strdup(chosen ? chosen : usual);
}
