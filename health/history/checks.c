/* Each band of each curve of the reference is one check, which is followed over the nights. */
#include "health/history/history.h"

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

/* Sets `check`, unless the latest night did not measure the band, which gives NULL. */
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
        if (reading.launches > 0) {
            g_array_append_val(track->readings, reading);
        }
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
        double looks = bytes == reference->bytes[reference->knots - 1] ? 1 : reference->knots;
        looks *= curves->history->reference->profile->calibration->curves->len;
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

void lf_follow_checks(lf_history *history)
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
