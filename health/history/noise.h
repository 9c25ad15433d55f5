/* What the nights of one check show of its noise. A launch's log time is the fabric's level, plus
 * an effect of the night that all its launches share, plus an effect of the launch. */
#ifndef LINKFIT_HEALTH_HISTORY_NOISE_H
#define LINKFIT_HEALTH_HISTORY_NOISE_H

#include <glib.h>
#include <stdbool.h>

/* Fewer nights may agree by luck, so until then the deviation of log time between them is taken to
 * be at least this, with which a step of about 10% is drift. */
enum { LF_NIGHTS_TO_LEARN_NOISE = 9 };
#define LF_ASSUMED_NIGHT_NOISE 0.015

/* One check on one night. */
typedef struct {
    int night; /* its place in the history */
    double day;
    int launches;
    double *log_s; /* one for each launch, rising */

    /* Set by lf_learn_noise. */
    int kept; /* the launches before the strays, and their mean and variance */
    double mean;
    double own_variance;

    double variance; /* of `mean`: the weight of the night in the trend */
    double level;    /* of the trend, set by lf_fit_trend */
} lf_reading;

/* Launches that fall into two groups, as where placement or routing takes one of two paths. */
typedef struct {
    double gap; /* in log time; 0 for one speed */
    double cut; /* the log time that parts them on the first night */
    double slow_share;
    double variance; /* within a group */
} lf_speeds;

/* A variance whose freedom is 0 is unknown, and is 0. */
typedef struct {
    double launch_variance;
    double launch_freedom;
    double night_variance;
    double night_freedom;
    bool is_young; /* the history is too short to rule out noise between nights */
    lf_speeds speeds;
} lf_noise;

/* `readings` are in order of time, and `baseline` may be NULL. A change or a stray below `margin`
 * does not matter. `known` is the deviation between launches, or NaN. */
lf_noise lf_learn_noise(lf_reading *readings, int count, lf_reading *baseline, double margin,
                        double known);
/* Whether LF_ASSUMED_NIGHT_NOISE stands in for what the nights show. */
bool lf_assumes_night_noise(const lf_noise *noise);
/* The variance of one launch of that night: the pooled one, unless the night shows far more. */
double lf_launch_variance(const lf_noise *noise, const lf_reading *reading);
/* A second and better estimate, from how `readings` lie around a trend with so many `changes`. They
 * are the nights before the latest, which is on trial and so has no say. */
void lf_refine_noise(const lf_reading *readings, int count, int changes, double margin,
                     lf_noise *noise);

#endif
