/* A change of a tier shows in many of its checks. It is listed once, by the clearest. */
#include "health/history/history.h"

#include "core/stats.h"
#include "health/drift/likeness.h"

/* A change below this share of the threshold is not worth a line. */
#define LEAST_LISTED_SHARE 0.2
#define FORECAST_DAYS 365.0

/* Two checks may date one change this many nights differently. */
enum { DATING_SLACK = 2 };

typedef struct {
    lf_change change;
    double clarity; /* of its track */
    int tier;
    int first; /* places of nights */
    int last;
} candidate;

static double day_of_crossing(const lf_history *history, const lf_track *track,
                              const lf_change *change)
{
    const lf_reading *latest = lf_track_reading(track, (int)track->readings->len - 1);
    double target = copysign(log1p(history->drift->settings.threshold), change->per_day);
    double days = (target - (latest->level - track->reference)) / change->per_day;
    bool in_reach = days <= FORECAST_DAYS && days * change->per_day / change->size.value > -1;
    return change->goes_on && in_reach ? latest->day + days : (double)NAN;
}

/* How far the trend ranges, in deviations of a night. */
static double clarity_of(const lf_track *track)
{
    double lowest = INFINITY;
    double highest = -INFINITY;
    double weight = 0;
    for (guint i = 0; i < track->readings->len; i++) {
        const lf_reading *reading = lf_track_reading(track, (int)i);
        lowest = fmin(lowest, reading->level);
        highest = fmax(highest, reading->level);
        weight += 1 / reading->variance / track->readings->len;
    }
    return (highest - lowest) * sqrt(weight);
}

static candidate candidate_of(const lf_history *history, guint check, const lf_trend_change *found)
{
    const lf_track *track = history->tracks->pdata[check];
    const lf_reading *before = lf_track_reading(track, found->first - 1);
    const lf_reading *last = lf_track_reading(track, found->last);
    int first = lf_track_reading(track, found->first)->night;
    bool creeps = found->kind == LF_CHANGE_CREEP;
    lf_shift size = {.log_ratio = found->size,
                     .variance = found->variance,
                     .weight = 1,
                     .freedom = track->assumes_noise ? (double)INFINITY : track->latest.freedom};
    lf_change change = {.check = check,
                        .kind = found->kind,
                        .since = history->nights->pdata[first],
                        .until = history->nights->pdata[last->night],
                        .size = lf_shift_change(&size),
                        .per_day = creeps ? found->size / (last->day - before->day) : (double)NAN};
    change.goes_on = creeps && change.until == history->latest;
    change.crossing_day = day_of_crossing(history, track, &change);
    return (candidate){change, clarity_of(track),
                       lf_check_at(history->drift->checks, check)->shape.tier, first, last->night};
}

static int by_falling_clarity(const void *a, const void *b)
{
    return LF_ORDER(((const candidate *)b)->clarity, ((const candidate *)a)->clarity);
}

static int by_falling_night(const void *a, const void *b)
{
    return LF_ORDER(((const candidate *)b)->first, ((const candidate *)a)->first);
}

static bool is_listed(const GArray *listed, const candidate *one)
{
    int middle = (one->first + one->last) / 2;
    for (guint i = 0; i < listed->len; i++) {
        const candidate *known = &g_array_index(listed, candidate, i);
        if (known->tier == one->tier && known->change.check != one->change.check &&
            known->change.size.value * one->change.size.value > 0 &&
            middle >= known->first - DATING_SLACK && middle <= known->last + DATING_SLACK) {
            return true;
        }
    }
    return false;
}

static GArray *choose_changes(const lf_history *history)
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(candidate));
    for (guint check = 0; check < history->tracks->len; check++) {
        const GArray *changes = ((const lf_track *)history->tracks->pdata[check])->trend.changes;
        for (guint i = 0; i < changes->len; i++) {
            candidate one =
                candidate_of(history, check, &g_array_index(changes, lf_trend_change, i));
            g_array_append_val(all, one);
        }
    }
    g_array_sort(all, by_falling_clarity);
    double least = LEAST_LISTED_SHARE * log1p(history->drift->settings.threshold);
    GArray *listed = g_array_new(FALSE, FALSE, sizeof(candidate));
    for (guint i = 0; i < all->len; i++) {
        const candidate *one = &g_array_index(all, candidate, i);
        if (fmax(one->change.size.low, -one->change.size.high) >= least &&
            !is_listed(listed, one)) {
            g_array_append_val(listed, *one);
        }
    }
    g_array_sort(listed, by_falling_night);
    return listed;
}

static void clear_change(gpointer change)
{
    g_array_unref(((lf_change *)change)->changed_facts);
}

GArray *lf_list_changes(const lf_history *history)
{
    g_autoptr(GArray) listed = choose_changes(history);
    GArray *changes = g_array_new(FALSE, FALSE, sizeof(lf_change));
    g_array_set_clear_func(changes, clear_change);
    for (guint i = 0; i < listed->len; i++) {
        candidate *one = &g_array_index(listed, candidate, i);
        const lf_night *before = history->nights->pdata[one->first - 1];
        one->change.changed_facts = lf_changed_facts(before->profile, one->change.since->profile);
        g_array_append_val(changes, one->change);
    }
    return changes;
}
