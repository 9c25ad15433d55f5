/* Least squares on the logarithms of serving times, over three figures of a profile. */
#ifndef LINKFIT_FIT_SERVING_SOLVE_H
#define LINKFIT_FIT_SERVING_SOLVE_H

#include "fit/serving/adjust.h"

/* Coordinates in which one unit is a like change in each figure: the logarithm of an efficiency
 * over its starting value, and the overhead in units of the shortest measured step. */
typedef struct {
    double at[LF_KNOB_COUNT];
    bool is_free[LF_KNOB_COUNT];
} lf_knobs;

typedef struct {
    lf_profile *profile; /* a copy, whose figures follow the knobs */
    const lf_profile *start;
    GPtrArray *cases; /* lf_case */
    double overhead_unit_s;
} lf_serving_problem;

double lf_knob_value(const lf_serving_problem *problem, lf_knob knob, double at);
/* log(predicted / measured) of each case. */
void lf_serving_residuals(const lf_serving_problem *problem, const lf_knobs *knobs,
                          double *residuals);
/* Moves the free knobs to the best fit. There must be no more of them than cases. */
bool lf_solve_knobs(const lf_serving_problem *problem, lf_knobs *knobs, GError **error);

/* The standard deviation of each free knob, where the times scatter by `noise` and each held knob
 * is itself off by `held_doubt`. */
void lf_knob_deviations(const lf_serving_problem *problem, const lf_knobs *knobs, double noise,
                        double held_doubt, double *deviations);

#endif
