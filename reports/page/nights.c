#include "reports/page/nights.h"

lf_nights *lf_report_nights(const lf_night_sources *sources, GPtrArray *warnings)
{
    if (!sources->paths[1] && !g_file_test(sources->paths[0], G_FILE_TEST_IS_DIR)) {
        return NULL;
    }
    g_autoptr(GError) failure = NULL;
    g_autoptr(lf_nights) nights = lf_load_nights(sources, &failure);
    if (!nights) {
        lf_note(warnings, "the runs are drawn together, with no drift section: %s",
                failure->message);
    }
    if (!nights || nights->nights->len == 0) {
        return NULL;
    }
    for (guint i = 0; i < nights->unreadable->len; i++) {
        lf_note(warnings, "a run is left out: %s", (const char *)nights->unreadable->pdata[i]);
    }
    for (guint i = 0; i < nights->scans->len; i++) {
        lf_note(warnings,
                "%s sweeps no sizes, so it cannot be fitted alone and is no night of the history",
                (const char *)nights->scans->pdata[i]);
    }
    return g_steal_pointer(&nights);
}

lf_history *lf_report_history(const lf_nights *nights)
{
    g_autoptr(lf_history) history = lf_judge_history(nights, &LF_DRIFT_DEFAULTS);
    bool spans_dates = !g_str_equal(history->reference->date.text, history->latest->date.text);
    return spans_dates || history->tracks->len > 0 ? g_steal_pointer(&history) : NULL;
}

GPtrArray *lf_report_runs(const lf_nights *nights, const lf_history *history, GError **error)
{
    bool drifted = history && history->drift->verdict == LF_VERDICT_DRIFT;
    return lf_latest_runs(nights, !drifted, error);
}
