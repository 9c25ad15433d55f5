/* Predicted beside measured serving times. */
#ifndef LINKFIT_FIT_SERVING_COMPARE_H
#define LINKFIT_FIT_SERVING_COMPARE_H

#include "fit/serving/cases.h"
#include "profiles/calibration.h"

static inline const lf_case *lf_case_at(const GArray *cases, size_t index)
{
    return &g_array_index(cases, lf_case, index);
}

/* The case must have passed lf_predict_cases on a profile of the same grid. */
double lf_case_seconds(lf_timer *timer, const lf_case *measured);
/* A double for each case. Refuses, with file and line, one that the profile cannot run. */
GArray *lf_predict_cases(const lf_profile *profile, const GArray *cases, GPtrArray *warnings,
                         GError **error);

typedef struct {
    lf_error_summary size; /* of the errors, without their sign */
    double bias;           /* the median with the sign: above 0, the predictions are too slow */
} lf_case_errors;

/* As a fraction; above 0, the time in `seconds` is too long. */
double lf_case_error(const GArray *cases, const GArray *seconds, guint index);
/* Leaves out the queued cases. */
lf_case_errors lf_compare_cases(const GArray *cases, const GArray *predicted_s);

#endif
