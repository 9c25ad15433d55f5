/* The level of one check over the nights: flat, but for steps and for straight creeps. */
#ifndef LINKFIT_HEALTH_HISTORY_TREND_H
#define LINKFIT_HEALTH_HISTORY_TREND_H

#include "health/history/noise.h"

typedef enum { LF_CHANGE_STEP, LF_CHANGE_CREEP } lf_change_kind;
extern const char *const lf_change_kind_names[];

typedef struct {
    lf_change_kind kind;
    int first; /* the first reading that it moves, and the first that has all of it */
    int last;
    double size;     /* in log time */
    double variance; /* of the size */
} lf_trend_change;

typedef struct {
    GArray *changes;        /* lf_trend_change, in order of time */
    double latest_variance; /* of the last level */
    double rise_variance;   /* of the last level less the first */
} lf_trend;

/* Sets each reading's level from the means and variances. A change must lower chi-square by
 * `penalty`. */
lf_trend lf_fit_trend(lf_reading *readings, int count, double penalty);
void lf_trend_clear(lf_trend *trend);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lf_trend, lf_trend_clear)

#endif
