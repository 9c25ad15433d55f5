#include "sim/network/predict/parameters.h"

#include "sim/network/fabric/fabric.h"

/* In logarithm. On real A3 data, figures carried to another operation miss by 35 to 45% at the
 * median, and by a factor of two often enough. */
static const double DOUBT_OF_CARRIED_PARAMETERS = 0.8;

bool lf_tier_is_calibrated(const lf_tier *tier)
{
    return lf_parameter_is_fitted(&tier->latency_s) ||
           lf_parameter_is_fitted(&tier->bandwidth_bytes_ps) ||
           lf_parameter_is_fitted(&tier->comm_efficiency);
}

static lf_prediction from_parameters(double seconds, bool calibrated, const char *basis)
{
    lf_estimate exact = {seconds, seconds, seconds};
    lf_prediction prediction =
        lf_extrapolated(lf_widen(exact, calibrated ? DOUBT_OF_CARRIED_PARAMETERS : 0), basis);
    prediction.source = calibrated ? LF_SOURCE_EXTRAPOLATED : LF_SOURCE_NOMINAL;
    return prediction;
}

lf_prediction lf_predict_by_three_numbers(const lf_profile *profile, const lf_transfer *transfer,
                                          int launch)
{
    int tier = transfer->shape.tier;
    lf_link link = lf_fabric_burden(profile, transfer, lf_launch_link(profile, tier, launch));
    return from_parameters(
        lf_formula_seconds(&link, transfer->op, transfer->shape.ranks, transfer->bytes),
        lf_tier_is_calibrated(&profile->tiers[tier]), "the three numbers");
}

lf_prediction lf_predict_by_model(const lf_profile *profile, const lf_transfer *transfer,
                                  int launch)
{
    bool calibrated = false;
    for (int tier = transfer->shape.tier; tier < profile->grid.dimensions; tier++) {
        calibrated |=
            transfer->shape.span[tier] > 1 && lf_tier_is_calibrated(&profile->tiers[tier]);
    }
    lf_fabric fabric = lf_fabric_of(profile, launch);
    return from_parameters(lf_fabric_seconds(&fabric, transfer), calibrated,
                           "the topology-aware model");
}
