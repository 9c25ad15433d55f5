/* Order statistics and t intervals. */
#ifndef LINKFIT_CORE_STATS_H
#define LINKFIT_CORE_STATS_H

#include <stdbool.h>
#include <stddef.h>

/* -1, 0 or 1, for a sort's comparison. */
#define LF_ORDER(left, right) (((left) > (right)) - ((left) < (right)))

/* These three reorder `values`, and give NaN for none. */
double lf_median(double *values, size_t count);
double lf_quantile(double *values, size_t count, double fraction);
/* The distribution-free 95% interval of the median. There is none below six values. */
bool lf_median_interval(double *values, size_t count, double *low, double *high);

/* The median absolute deviation, scaled to a normal distribution's standard deviation. */
double lf_robust_deviation(const double *values, size_t count);
/* Half the width of the two-sided Student t interval of the mean; NaN below two values. */
double lf_mean_half_width(const double *values, size_t count, double confidence);

#endif
