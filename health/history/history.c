#include "health/history/history.h"

#include "health/drift/likeness.h"

static char *unlikeness(const lf_profile *reference, const lf_profile *night)
{
    return lf_grid_equal(&reference->grid, &night->grid)
               ? lf_unlike_methods(reference, night)
               : g_strdup_printf("the grid was %s, and is now %s",
                                 lf_grid_label(&reference->grid).text,
                                 lf_grid_label(&night->grid).text);
}

/* Gives whether the latest night can be judged. */
static bool choose_nights(lf_history *history, const GPtrArray *nights)
{
    lf_drift *drift = history->drift;
    for (guint i = 0; i < nights->len; i++) {
        lf_night *night = nights->pdata[i];
        g_autofree char *unlike = unlikeness(history->reference->profile, night->profile);
        if (!unlike || night == history->latest) {
            g_ptr_array_add(history->nights, night);
        }
        if (unlike && night == history->latest) {
            lf_note(drift->obstacles, "the latest night was not measured like %s: %s",
                    lf_night_label(history->reference), unlike);
            return false;
        }
        if (unlike) {
            lf_note(drift->notes, "nights that were measured another way are left out: %s", unlike);
        }
    }
    if (history->latest == history->reference) {
        lf_note(drift->obstacles, "the first night has nothing to be compared with");
    }
    return history->latest != history->reference;
}

static void note_noise(const lf_history *history)
{
    GPtrArray *notes = history->drift->notes;
    bool has_two_speeds[LF_MAX_DIMENSIONS] = {false};
    for (guint i = 0; i < history->tracks->len; i++) {
        const lf_track *track = history->tracks->pdata[i];
        const lf_drift_check *check = lf_check_at(history->drift->checks, i);
        const lf_reading *latest = lf_track_reading(track, (int)track->readings->len - 1);
        const lf_speeds *speeds = &track->noise.speeds;
        if (track->assumes_noise && check->verdict != LF_VERDICT_STABLE) {
            lf_note(notes,
                    "there are too few launches and nights to show the noise, so a deviation of "
                    "%.0f%% is assumed; --noise states another",
                    100 * LF_ASSUMED_NOISE);
        }
        if (!track->assumes_noise && lf_assumes_night_noise(&track->noise) &&
            check->verdict != LF_VERDICT_STABLE) {
            lf_note(notes,
                    "the noise between nights is learnt from %d nights on; until then a deviation "
                    "of %.1f%% is assumed",
                    LF_NIGHTS_TO_LEARN_NOISE, 100 * LF_ASSUMED_NIGHT_NOISE);
        }
        if (speeds->gap > 0 && !has_two_speeds[check->shape.tier]) {
            has_two_speeds[check->shape.tier] = true;
            lf_note(notes,
                    "launches on %s have two speeds, which is no drift: %.0f%% of them take %.0f%% "
                    "longer than the rest. The latest night is judged by its faster launches",
                    check->tier_name, 100 * speeds->slow_share, 100 * expm1(speeds->gap));
        } else if (speeds->gap == 0 && latest->kept < latest->launches) {
            lf_note(notes, "a launch of the latest night that was far slower than the others is "
                           "left out of some checks");
        }
    }
}

static void note_limits(const lf_history *history)
{
    if (!history->latest->date.text[0]) {
        lf_note(history->drift->notes,
                "the nights have no dates, and are taken in the order of their names or as "
                "they were given");
    }
    int earlier = history->has_baseline ? lf_drift_launches(history->reference->profile) : 0;
    for (guint i = 0; i + 1 < history->nights->len; i++) {
        earlier += lf_drift_launches(((const lf_night *)history->nights->pdata[i])->profile);
    }
    lf_note_two_speeds(history->drift, earlier, lf_drift_launches(history->latest->profile));
    note_noise(history);
}

lf_history *lf_judge_history(const lf_nights *nights, const lf_drift_settings *settings)
{
    const lf_night *reference = nights->baseline ? nights->baseline : nights->nights->pdata[0];
    const lf_night *latest = nights->nights->pdata[nights->nights->len - 1];
    lf_history *history = g_new(lf_history, 1);
    *history =
        (lf_history){.nights = g_ptr_array_new(),
                     .latest = latest,
                     .reference = reference,
                     .has_baseline = nights->baseline != NULL,
                     .drift = lf_drift_new(reference->profile, latest->profile, settings),
                     .tracks = g_ptr_array_new_with_free_func((GDestroyNotify)lf_track_free)};
    /* An unreadable night may be the latest, so it forbids a pass. */
    for (guint i = 0; i < nights->unreadable->len; i++) {
        lf_note(history->drift->obstacles, "a night cannot be read: %s",
                (const char *)nights->unreadable->pdata[i]);
    }
    if (choose_nights(history, nights->nights)) {
        lf_follow_checks(history);
    }
    lf_drift_conclude(history->drift);
    history->changes = lf_list_changes(history);
    note_limits(history);
    return history;
}

void lf_history_free(lf_history *history)
{
    if (history) {
        g_ptr_array_unref(history->nights);
        lf_drift_free(history->drift);
        g_ptr_array_unref(history->tracks);
        g_array_unref(history->changes);
        g_free(history);
    }
}
