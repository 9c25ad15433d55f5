/* Predicted beside measured serving times. */
#ifndef LINKFIT_FIT_SERVING_COMPARE_H
#define LINKFIT_FIT_SERVING_COMPARE_H

#include "fit/serving/cases.h"
#include "profiles/calibration.h"

/* Simulates the same cases again and again. It follows changes to the host's costs in its profile,
 * and no others. */
typedef struct lf_case_runner lf_case_runner;

/* Both arguments must outlive it. */
lf_case_runner *lf_case_runner_new(const lf_profile *profile, const GArray *cases, GError **error);
void lf_case_runner_free(lf_case_runner *runner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lf_case_runner, lf_case_runner_free)
/* An lf_outcome for each case. Refuses, with file and line, one that the profile cannot run. */
GArray *lf_run_cases(lf_case_runner *runner, GError **error);
GArray *lf_predict_cases(const lf_profile *profile, const GArray *cases, GError **error);

static inline lf_outcome *lf_outcome_at(const GArray *outcomes, size_t index)
{
    return &g_array_index(outcomes, lf_outcome, index);
}

typedef struct {
    guint index; /* of the case */
    int metric;
} lf_case_time;

/* An lf_case_time for each time that was measured, in left-out cases too. */
GArray *lf_measured_times(const GArray *cases);
/* As a fraction; above 0, the predicted time is too long. NaN where it was not measured. */
double lf_case_error(const GArray *cases, const GArray *predicted, guint index, int metric);

typedef struct {
    lf_error_summary size; /* of the errors, without their sign */
    double bias;           /* the median with the sign: above 0, the predictions are too slow */
} lf_case_errors;

/* Over the cases that are not left out; `metric` is LF_METRIC_COUNT for both. */
lf_case_errors lf_compare_cases(const GArray *cases, const GArray *predicted, int metric);

#endif
