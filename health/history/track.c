/* Drift is a property of the trend, which pools the nights and counts the noise between them.
 * Stable is a property of the latest night, since a trend is slow to show a small step. */
#include "health/history/track.h"

#include <gsl/gsl_pow_int.h>

static void clear_reading(gpointer reading)
{
    g_free(((lf_reading *)reading)->log_s);
}

lf_track *lf_track_new(void)
{
    lf_track *track = g_new0(lf_track, 1);
    track->readings = g_array_new(FALSE, FALSE, sizeof(lf_reading));
    g_array_set_clear_func(track->readings, clear_reading);
    return track;
}

void lf_track_free(lf_track *track)
{
    if (track) {
        g_array_unref(track->readings);
        clear_reading(&track->baseline);
        lf_trend_clear(&track->trend);
        g_free(track);
    }
}

static lf_reading *latest_reading(const lf_track *track)
{
    return lf_track_reading(track, (int)track->readings->len - 1);
}

/* A shift of no size, whose variance has a part from the launches and one from the nights. */
static lf_shift noise_as_shift(const lf_noise *noise, double of_launches, double of_nights)
{
    bool is_known = noise->launch_freedom > 0 || noise->night_freedom > 0;
    return (lf_shift){.variance = is_known ? of_launches + of_nights : (double)NAN,
                      .weight = 1,
                      .freedom = lf_joint_freedom(of_launches, noise->launch_freedom, of_nights,
                                                  noise->night_freedom)};
}

static lf_shift noise_of_night(const lf_track *track, const lf_reading *reading)
{
    if (track->assumes_noise) {
        return (lf_shift){.variance = gsl_pow_2(LF_ASSUMED_NOISE) / reading->kept,
                          .weight = 1,
                          .freedom = INFINITY};
    }
    lf_noise noise = track->noise;
    if (lf_assumes_night_noise(&noise)) {
        noise.night_variance = gsl_pow_2(LF_ASSUMED_NIGHT_NOISE);
        noise.night_freedom = INFINITY;
    }
    return noise_as_shift(&noise, lf_launch_variance(&noise, reading) / reading->kept,
                          noise.night_variance);
}

/* How far noise alone takes the latest night, with the chance `alpha`. */
static double reach_of_noise(const lf_track *track, double alpha)
{
    lf_shift noise = noise_of_night(track, latest_reading(track));
    return lf_shift_interval(&noise, alpha / 2).high;
}

/* As between two runs, a generous noise stands in for one that is too uncertain to show even a
 * tenfold change. */
static void choose_noise(lf_track *track, double alpha)
{
    track->assumes_noise = false;
    double seen = noise_of_night(track, latest_reading(track)).variance;
    double learnt_reach = reach_of_noise(track, alpha);
    track->assumes_noise = true;
    track->assumes_noise = !(seen > noise_of_night(track, latest_reading(track)).variance) &&
                           !(learnt_reach <= reach_of_noise(track, alpha));
}

/* Of the first `count` nights. Gives how many deviations a change must measure. */
static double fit_trend(lf_track *track, int count, double alpha)
{
    choose_noise(track, alpha);
    for (guint i = 0; i < track->readings->len; i++) {
        lf_reading *reading = lf_track_reading(track, (int)i);
        reading->variance = noise_of_night(track, reading).variance;
    }
    double deviations = reach_of_noise(track, alpha) / sqrt(latest_reading(track)->variance);
    lf_trend_clear(&track->trend);
    track->trend = lf_fit_trend(lf_track_reading(track, 0), count, gsl_pow_2(deviations));
    return deviations;
}

static lf_shift shift_of_trend(const lf_track *track)
{
    lf_shift shift = noise_of_night(track, latest_reading(track));
    shift.log_ratio = latest_reading(track)->level - track->reference;
    shift.variance =
        track->baseline.launches > 0
            ? track->trend.latest_variance + noise_of_night(track, &track->baseline).variance
            : track->trend.rise_variance;
    return shift;
}

typedef struct {
    double sum;
    double launches;
    double nights;
} tally;

/* The launches of a disturbed night count for less, as their variance says. */
static void add_launches(tally *total, const lf_reading *reading, const lf_noise *noise)
{
    double slowest = noise->speeds.gap > 0 ? noise->speeds.cut : (double)INFINITY;
    double own = lf_launch_variance(noise, reading);
    double weight = own > 0 ? noise->launch_variance / own : 1;
    for (int launch = 0; launch < reading->kept && reading->log_s[launch] <= slowest; launch++) {
        total->sum += weight * reading->log_s[launch];
        total->launches += weight;
    }
    total->nights++;
}

/* Against the baseline, or else the earlier nights before the first change. Of two speeds only the
 * faster is compared, as it is chance how many launches draw the slower. */
static lf_shift shift_of_latest(const lf_track *track)
{
    const lf_noise *noise = &track->noise;
    const lf_speeds *speeds = &noise->speeds;
    const GArray *changes = track->trend.changes;
    tally before = {0};
    tally now = {0};
    if (track->baseline.launches > 0) {
        add_launches(&before, &track->baseline, noise);
    } else {
        int end = changes->len > 0 ? g_array_index(changes, lf_trend_change, 0).first
                                   : (int)track->readings->len - 1;
        for (int i = 0; i < end; i++) {
            add_launches(&before, lf_track_reading(track, i), noise);
        }
    }
    add_launches(&now, latest_reading(track), noise);
    if (now.launches == 0 || before.launches == 0) {
        lf_shift whole = noise_of_night(track, latest_reading(track));
        whole.log_ratio = latest_reading(track)->mean - track->reference;
        return whole;
    }
    double of_launches = (speeds->gap > 0 ? speeds->variance : noise->launch_variance) *
                         (1 / before.launches + 1 / now.launches);
    /* The latest night's own effect is part of what is judged, where its launches can show it. */
    double of_nights = noise->night_variance * (1 / before.nights + (noise->launch_freedom == 0));
    lf_shift shift = noise_as_shift(noise, of_launches, of_nights);
    shift.log_ratio = now.sum / now.launches - before.sum / before.launches;
    return shift;
}

static bool lies_beyond(lf_estimate change, double margin)
{
    return change.low > margin || change.high < -margin;
}

/* Drift must be beyond the margin at the false-alarm rate, and also further from no change than
 * noise goes in a month of looks at all checks. The interval is as wide as the stricter needs. */
static double tail_for_drift(const lf_shift *shift, double deviations, double margin,
                             double false_alarm)
{
    return fmin(false_alarm, lf_shift_tail(shift, deviations * sqrt(shift->variance) - margin));
}

void lf_judge_track(lf_track *track, const lf_drift_settings *settings, double alpha,
                    lf_drift_check *check)
{
    double margin = log1p(settings->threshold);
    lf_reading *readings = lf_track_reading(track, 0);
    int count = (int)track->readings->len;
    lf_reading *baseline = track->baseline.launches > 0 ? &track->baseline : NULL;
    track->noise = lf_learn_noise(readings, count, baseline, margin, settings->noise);
    if (count > 1) {
        fit_trend(track, count - 1, alpha);
        lf_refine_noise(readings, count - 1, (int)track->trend.changes->len, margin, &track->noise);
    }
    double deviations = fit_trend(track, count, alpha);
    track->reference = baseline ? baseline->mean : readings[0].level;
    track->latest = shift_of_latest(track);

    lf_shift trend = shift_of_trend(track);
    lf_estimate latest = lf_shift_change(&track->latest);
    bool within = latest.low >= -margin && latest.high <= margin &&
                  !lies_beyond(lf_shift_change(&trend), margin);
    bool by_trend = !within && fabs(trend.log_ratio) > margin;
    lf_shift alone = track->latest;
    if (fabs(alone.log_ratio) > margin) {
        /* What kept the trend from following this night is the noise of a whole night. */
        alone = noise_of_night(track, latest_reading(track));
        alone.log_ratio = track->latest.log_ratio;
        alone.variance += track->trend.latest_variance;
    }
    const lf_shift *shown = by_trend ? &trend : &alone;
    double tail = !within && fabs(shown->log_ratio) > margin
                      ? tail_for_drift(shown, deviations, margin, settings->false_alarm)
                      : LF_STABLE_TAIL;
    check->baseline_s *= exp(track->reference);
    check->current_s = check->baseline_s * exp(shown->log_ratio);
    check->change = lf_shift_change(shown);
    check->tested = lf_shift_interval(shown, tail);
    check->confidence = 1 - 2 * tail;
    check->p_value = lf_shift_p_value(shown, margin);
    check->verdict = within ? LF_VERDICT_STABLE : LF_VERDICT_INCONCLUSIVE;
    if (by_trend && lies_beyond(check->tested, margin)) {
        check->verdict = LF_VERDICT_DRIFT;
    }
}
