/* A profile held against serving results, before and after a fit to them. */
#ifndef LINKFIT_FIT_SERVING_VALIDATION_H
#define LINKFIT_FIT_SERVING_VALIDATION_H

#include "fit/serving/adjust.h"

typedef struct {
    const lf_profile *profile;
    const GArray *cases;
    const GArray *predicted_s;
    const lf_adjustment *adjustment; /* NULL without --fit */
} lf_validation;

/* As a fraction; above 0, the time in `seconds` is too long. */
double lf_case_error(const GArray *cases, const GArray *seconds, guint index);
/* Warns of a fit that predicts no better than none. */
void lf_judge_adjustment(const lf_validation *validation, GPtrArray *warnings);

#endif
