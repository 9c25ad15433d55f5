/* A tier's bandwidth and efficiency, from the times of the largest messages. NaN where the view
 * does not show them. */
#ifndef LINKFIT_FIT_TIERS_RATES_H
#define LINKFIT_FIT_TIERS_RATES_H

#include "fit/tiers/evidence.h"
#include "sim/network/formula.h"

/* The limit that the tier's pairs approach. */
double lf_fit_bandwidth(const lf_evidence *evidence, int tier, lf_view view);
/* The efficiency at which the formula, with the rest of `link`, meets the tier's collectives. */
double lf_fit_efficiency(const lf_evidence *evidence, int tier, lf_view view, lf_link link);
/* The most bytes a second that any pair of the tier moved; 0 for none. */
double lf_best_pair_rate(const lf_calibration *calibration, int tier);

#endif
