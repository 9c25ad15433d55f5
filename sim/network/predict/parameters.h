/* Predictions from a profile's figures alone, without its curves. NaN where one is unknown. */
#ifndef LINKFIT_SIM_NETWORK_PREDICT_PARAMETERS_H
#define LINKFIT_SIM_NETWORK_PREDICT_PARAMETERS_H

#include "sim/network/curve.h"
#include "sim/network/predict/predict.h"

lf_prediction lf_predict_by_three_numbers(const lf_profile *profile, const lf_transfer *transfer,
                                          int launch);
lf_prediction lf_predict_by_model(const lf_profile *profile, const lf_transfer *transfer,
                                  int launch);
/* Whether any of the tier's three numbers comes from a measurement. */
bool lf_tier_is_calibrated(const lf_tier *tier);

static inline lf_prediction lf_extrapolated(lf_estimate estimate, const char *basis)
{
    return (lf_prediction){.time_s = estimate, .source = LF_SOURCE_EXTRAPOLATED, .basis = basis};
}

#endif
