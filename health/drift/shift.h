/* How far one band moved, and how sure that is. The launch is the unit of replication. */
#ifndef LINKFIT_HEALTH_DRIFT_SHIFT_H
#define LINKFIT_HEALTH_DRIFT_SHIFT_H

#include "health/drift/band.h"
#include "health/drift/drift.h"

/* Stable needs two one-sided tests at this level: a 90% interval within the threshold. */
#define LF_STABLE_TAIL 0.05
/* One size that is beyond the threshold, and clearly not as it was, keeps its band from passing.
 * This chance of doing so in error is shared among the largest sizes of all curves, and as much
 * again among all their other sizes. */
#define LF_LONE_SIZE_ALARM 0.02
/* Launches that agree this closely, as a fraction, do not contradict a known noise of zero. */
#define LF_NEGLIGIBLE_NOISE 1e-3

typedef struct {
    double baseline_log_s;
    double log_ratio;
    double variance; /* of one launch's log time; NaN where the launches cannot tell */
    double scatter;  /* the variance that the sizes' disagreement on the shift suggests */
    double weight;   /* 1/n + 1/m: times the variance, the squared standard error */
    double freedom;
    int launches; /* of the measured side that has fewer */
} lf_shift;

/* Welch's estimate from three launches a side; below that the sides and the sizes are pooled. */
lf_shift lf_estimate_shift(const lf_readings *baseline, const lf_readings *current);
bool lf_shift_has_few_launches(const lf_shift *shift);

/* Satterthwaite's degrees of freedom of a sum of two variance estimates. */
double lf_joint_freedom(double a, double a_freedom, double b, double b_freedom);

/* With the 90% interval, or with one that leaves `tail` on each side. */
lf_estimate lf_shift_change(const lf_shift *shift);
lf_estimate lf_shift_interval(const lf_shift *shift, double tail);
/* The chance that noise alone adds more than `excess` to the log ratio. */
double lf_shift_tail(const lf_shift *shift, double excess);
/* The chance of a shift this large where the true one is at most `margin`, a log ratio. */
double lf_shift_p_value(const lf_shift *shift, double margin);
/* The launches a side that would probably settle it, were the shift and spread as seen: as drift
 * at the level `alpha`, or as stable. 0 where the shift is too near the margin. */
int lf_shift_launches_needed(const lf_shift *shift, double margin, double alpha);

/* What stands behind the check of the same index. */
typedef struct {
    lf_shift shift;
    double looks;    /* its p-value is multiplied by this, for the sizes that were looked at */
    bool has_strays; /* which the shift leaves out */
    bool assumes_noise;
} lf_check_evidence;

/* Fills in the times, change, p-value, verdict and launches needed of each check, with one
 * false-alarm rate for them all. */
void lf_judge_checks(GArray *checks, GArray *evidence, const lf_drift_settings *settings);

#endif
