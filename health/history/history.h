/* Has the fabric changed over a history of nights, how, and since when? */
#ifndef LINKFIT_HEALTH_HISTORY_HISTORY_H
#define LINKFIT_HEALTH_HISTORY_HISTORY_H

#include "health/history/nights.h"
#include "health/history/track.h"

/* A night is judged at most this often while launches are added to it, and the false-alarm rate
 * holds for a month of such nights. */
enum { LF_LOOKS_A_NIGHT = 4, LF_NIGHTS_A_MONTH = 30 };

/* A step or a creep of a tier, as the check that shows it most clearly has it. */
typedef struct {
    guint check;
    lf_change_kind kind;
    const lf_night *since; /* the first night that it moves, and the first that has all of it */
    const lf_night *until;
    lf_estimate size; /* in log time, with its 90% interval */
    double per_day;   /* of a creep; else NaN */
    bool goes_on;     /* a creep that lasts to the latest night */
    /* When such a creep crossed the threshold, or will at its rate; NaN for not within a year. */
    double crossing_day;
    GArray *changed_facts; /* lf_difference, between `since` and the night before */
} lf_change;

typedef struct {
    GPtrArray *nights; /* lf_night: those that were judged, oldest first; never empty */
    const lf_night *latest;
    const lf_night *reference; /* the baseline, or else the first night */
    bool has_baseline;
    lf_drift *drift;   /* the verdict, and the checks of the present against the reference */
    GPtrArray *tracks; /* lf_track, one for each check */
    GArray *changes;   /* lf_change, the latest first */
} lf_history;

/* `nights` holds one or more, and must outlive the result. */
lf_history *lf_judge_history(const lf_nights *nights, const lf_drift_settings *settings);
void lf_history_free(lf_history *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lf_history, lf_history_free)

/* The stages of lf_judge_history: the checks with their tracks, and the changes that those show. */
void lf_follow_checks(lf_history *history);
GArray *lf_list_changes(const lf_history *history);

#endif
