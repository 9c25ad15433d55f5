/* One check followed over the nights, and its verdict. */
#ifndef LINKFIT_HEALTH_HISTORY_TRACK_H
#define LINKFIT_HEALTH_HISTORY_TRACK_H

#include "health/drift/shift.h"
#include "health/history/trend.h"

/* Log times are relative to the curve of the reference. */
typedef struct {
    GArray *readings;    /* lf_reading of the nights that measured it; the latest night is last */
    lf_reading baseline; /* with no launches where the history's own start is the reference */

    /* Set by lf_judge_track. */
    lf_noise noise;
    bool assumes_noise;
    lf_trend trend;
    double reference; /* the level from which changes count */
    lf_shift latest;  /* the latest night alone */
} lf_track;

lf_track *lf_track_new(void);
void lf_track_free(lf_track *track);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lf_track, lf_track_free)

static inline lf_reading *lf_track_reading(const lf_track *track, int index)
{
    return &g_array_index(track->readings, lf_reading, index);
}

/* Fills in the check's changes, p-value and verdict, and scales its times, which start as the
 * reference curve's. `alpha` is the chance that one look finds a change where there is none. It
 * takes two readings, the baseline included. */
void lf_judge_track(lf_track *track, const lf_drift_settings *settings, double alpha,
                    lf_drift_check *check);

#endif
