/* A value with its confidence interval. */
#ifndef LINKFIT_CORE_ESTIMATE_H
#define LINKFIT_CORE_ESTIMATE_H

#include <math.h>

/* The interval is at 95% unless its owner says otherwise. Its ends are NaN where it is unknown. */
typedef struct {
    double value;
    double low;
    double high;
} lf_estimate;

/* `fallback` where `value` is unknown. */
static inline double lf_or_else(double value, double fallback)
{
    return isnan(value) ? fallback : value;
}

lf_estimate lf_scale(lf_estimate estimate, double factor);
/* Adds an independent uncertainty to the interval, as a half-width in logarithm. */
lf_estimate lf_widen(lf_estimate estimate, double uncertainty);

#endif
