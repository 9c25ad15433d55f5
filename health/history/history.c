#include "health/history/history.h"

#include "health/drift/likeness.h"
#include "sim/network/curve.h"

#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>

/* A single size is followed where the latest night has moved by this share of the threshold. */
#define SINGLE_SIZE_HINT 0.5

/* One curve of the reference, with the curves of its kind in every night. */
typedef struct {
    const lf_history *history;
    const lf_curve *reference;
    const lf_curve **by_night; /* NULL where a night lacks it */
    double alpha;
} family;

static const lf_curve *find_like(const lf_night *night, const lf_curve *like)
{
    const lf_calibration *calibration = night->profile->calibration;
    for (guint i = 0; i < calibration->curves->len; i++) {
        if (lf_curve_same_kind(lf_calibration_curve(calibration, i), like)) {
            return lf_calibration_curve(calibration, i);
        }
    }
    return NULL;
}

/* The sizes in `band` that both curves have. Gives their mean log time on the reference. */
static double shared_sizes(const lf_curve *reference, const lf_curve *curve, lf_band band,
                           GArray *sizes)
{
    double sum = 0;
    for (int knot = 0; curve && knot < reference->knots; knot++) {
        double bytes = reference->bytes[knot];
        if (bytes >= band.from_bytes && bytes <= band.to_bytes && lf_curve_has_knot(curve, bytes)) {
            g_array_append_val(sizes, bytes);
            sum += log(reference->seconds[knot]);
        }
    }
    return sum / sizes->len;
}

/* Has no launches where `curve` has none of the sizes. */
static lf_reading read_band(const lf_curve *reference, const lf_curve *curve, lf_band band)
{
    g_autoptr(GArray) sizes = g_array_new(FALSE, FALSE, sizeof(double));
    double reference_log_s = shared_sizes(reference, curve, band, sizes);
    if (sizes->len == 0) {
        return (lf_reading){0};
    }
    g_auto(lf_readings) times =
        lf_read_curve(curve, false, &g_array_index(sizes, double, 0), (int)sizes->len);
    lf_reading reading = {.launches = times.launches,
                          .log_s = g_new(double, (gsize)times.launches)};
    for (size_t launch = 0; launch < (size_t)times.launches; launch++) {
        reading.log_s[launch] =
            gsl_stats_mean(times.log_s + launch * sizes->len, 1, sizes->len) - reference_log_s;
    }
    gsl_sort(reading.log_s, 1, (size_t)reading.launches);
    return reading;
}

/* NULL where the latest night did not measure the band. The check then needs no clearing. */
static lf_track *follow(const family *curves, lf_band band, double alpha, lf_drift_check *check)
{
    const lf_history *history = curves->history;
    const lf_curve *reference = curves->reference;
    g_autoptr(GArray) sizes = g_array_new(FALSE, FALSE, sizeof(double));
    double log_s = shared_sizes(reference, curves->by_night[history->nights->len - 1], band, sizes);
    if (sizes->len == 0) {
        return NULL;
    }
    lf_track *track = lf_track_new();
    for (guint i = 0; i < history->nights->len; i++) {
        lf_reading reading = read_band(reference, curves->by_night[i], band);
        reading.night = (int)i;
        reading.day = ((const lf_night *)history->nights->pdata[i])->day;
        g_array_append_vals(track->readings, &reading, reading.launches > 0);
    }
    if (history->has_baseline) {
        track->baseline = read_band(reference, reference, band);
    }
    *check = lf_check_of(history->reference->profile, reference, g_array_index(sizes, double, 0),
                         g_array_index(sizes, double, sizes->len - 1));
    check->baseline_s = exp(log_s);
    lf_judge_track(track, &history->drift->settings, alpha, check);
    return track;
}

/* A change at one size is diluted in its band. As between two runs, such a size takes the place of
 * the band where it is drift, or beyond the threshold and clearly not as it was. */
static void narrow_to_one_size(const family *curves, lf_band band, lf_track **track,
                               lf_drift_check *check)
{
    const lf_curve *reference = curves->reference;
    const lf_curve *latest = curves->by_night[curves->history->nights->len - 1];
    double margin = log1p(curves->history->drift->settings.threshold);
    g_autoptr(GArray) sizes = g_array_new(FALSE, FALSE, sizeof(double));
    shared_sizes(reference, latest, band, sizes);
    for (guint i = 0; sizes->len > 1 && i < sizes->len; i++) {
        double bytes = g_array_index(sizes, double, i);
        double moved = log(lf_curve_seconds(latest, bytes) / lf_curve_seconds(reference, bytes));
        if (check->verdict == LF_VERDICT_DRIFT || fabs(moved) < SINGLE_SIZE_HINT * margin) {
            continue;
        }
        double looks = bytes == reference->bytes[reference->knots - 1] ? 1 : sizes->len;
        lf_drift_check own = {0};
        g_autoptr(lf_track) single =
            follow(curves, (lf_band){bytes, bytes}, curves->alpha / sizes->len, &own);
        bool stands_out = own.verdict == LF_VERDICT_DRIFT ||
                          (fabs(single->latest.log_ratio) > margin &&
                           looks * lf_shift_p_value(&single->latest, 0) < LF_LONE_SIZE_ALARM);
        if (stands_out && own.verdict > check->verdict) {
            g_free(check->name);
            lf_track_free(*track);
            *check = own;
            *track = g_steal_pointer(&single);
        } else {
            g_free(own.name);
        }
    }
}

static void add_checks(lf_history *history, const lf_curve *reference, double alpha)
{
    g_autofree const lf_curve **by_night = g_new(const lf_curve *, history->nights->len);
    for (guint i = 0; i < history->nights->len; i++) {
        by_night[i] = find_like(history->nights->pdata[i], reference);
    }
    const family curves = {history, reference, by_night, alpha};
    lf_band bands[LF_MOST_BANDS];
    int count = lf_split_into_bands(reference, bands);
    for (int i = 0; i < count; i++) {
        lf_drift_check check;
        lf_track *track = follow(&curves, bands[i], alpha, &check);
        if (track) {
            narrow_to_one_size(&curves, bands[i], &track, &check);
            g_array_append_val(history->drift->checks, check);
            g_ptr_array_add(history->tracks, track);
        } else {
            lf_note(history->drift->obstacles, "the latest night lacks groups or sizes of %s %s",
                    history->reference->profile->tiers[reference->shape.tier].name,
                    lf_op_names[reference->op]);
        }
    }
}

static void collect_checks(lf_history *history)
{
    const lf_profile *reference = history->reference->profile;
    const GArray *curves = reference->calibration->curves;
    lf_band bands[LF_MOST_BANDS];
    int checks = 0;
    for (guint i = 0; i < curves->len; i++) {
        checks += lf_split_into_bands(&g_array_index(curves, lf_curve, i), bands);
    }
    double alpha =
        history->drift->settings.false_alarm / checks / (LF_LOOKS_A_NIGHT * LF_NIGHTS_A_MONTH);
    for (int tier = 0; tier < reference->grid.dimensions; tier++) {
        guint before = history->drift->checks->len + history->drift->obstacles->len;
        for (guint i = 0; i < curves->len; i++) {
            if (g_array_index(curves, lf_curve, i).shape.tier == tier) {
                add_checks(history, &g_array_index(curves, lf_curve, i), alpha);
            }
        }
        if (history->drift->checks->len + history->drift->obstacles->len == before) {
            lf_note(history->drift->notes, "the tier %s is not judged, as %s did not measure it",
                    reference->tiers[tier].name, lf_night_label(history->reference));
        }
    }
}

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

static void note_limits(const lf_history *history)
{
    GPtrArray *notes = history->drift->notes;
    if (!history->latest->date.text[0]) {
        lf_note(notes, "the nights have no dates, and are taken in the order of their names or as "
                       "they were given");
    }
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
    if (history->tracks->len > 0 && history->nights->len < LF_NIGHTS_TO_LEARN_NOISE) {
        lf_note(notes,
                "the noise between nights is learnt from %d nights on; until then only that "
                "between launches counts",
                LF_NIGHTS_TO_LEARN_NOISE);
    }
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
        collect_checks(history);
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

int lf_history_worst_check(const lf_history *history, int tier)
{
    const GArray *checks = history->drift->checks;
    int worst = -1;
    for (guint i = 0; i < checks->len; i++) {
        const lf_drift_check *check = lf_check_at(checks, i);
        if ((tier < 0 || check->shape.tier == tier) &&
            (worst < 0 || lf_check_is_worse(check, lf_check_at(checks, (guint)worst)))) {
            worst = (int)i;
        }
    }
    return worst;
}
