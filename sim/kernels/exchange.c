#include "sim/kernels/exchange.h"

#include "profiles/calibration.h"
#include "sim/kernels/work.h"

#include <math.h>

/* A dispatch to int8 experts sends half the bytes. But public timings inside a super pod show no
 * gain from that, so the kernel is taken to handle its rows no faster than a server's own links
 * carry them unquantised. */
double lf_share_on_wire(const lf_profile *profile, int tier, lf_op op, lf_precision precision)
{
    if (op != LF_OP_DISPATCH || !lf_multiplies_int8(precision) ||
        tier >= profile->grid.network_dimensions ||
        profile->grid.network_dimensions == profile->grid.dimensions) {
        return 1;
    }
    const lf_tier *inside = &profile->tiers[profile->grid.network_dimensions];
    double slower = profile->tiers[tier].bandwidth_bytes_ps.estimate.value /
                    inside->bandwidth_bytes_ps.estimate.value;
    return fmin(fmax(slower, 0.5), 1);
}

const lf_parameter *lf_expert_exchange_cost(const lf_profile *profile, lf_op op)
{
    return &profile->kernel_formula[op == LF_OP_DISPATCH ? LF_TERM_DISPATCH_COST
                                                         : LF_TERM_COMBINE_COST];
}

lf_source lf_expert_exchange_source(lf_source of_wire, const lf_parameter *cost)
{
    if (of_wire == LF_SOURCE_MEASURED) {
        return LF_SOURCE_EXTRAPOLATED;
    }
    return of_wire == LF_SOURCE_NOMINAL && cost->source == LF_SOURCE_ASSUMED ? cost->source
                                                                             : of_wire;
}

bool lf_predict_expert_wire(const lf_profile *profile, lf_transfer transfer, lf_precision precision,
                            lf_prediction *prediction, GError **error)
{
    transfer.bytes *= lf_share_on_wire(profile, transfer.shape.tier, transfer.op, precision);
    transfer.op = LF_OP_ALL_TO_ALL;
    transfer.algorithm = LF_ALGORITHM_LIBRARY;
    return lf_predict(profile, &transfer, LF_ALL_LAUNCHES, prediction, error);
}

bool lf_predict_expert_exchange(const lf_profile *profile, const lf_transfer *transfer,
                                lf_precision precision, lf_prediction *prediction, GError **error)
{
    if (transfer->shape.ranks == 1 ||
        lf_calibration_has_op(profile->calibration, transfer->op, transfer->shape.tier)) {
        return lf_predict(profile, transfer, LF_ALL_LAUNCHES, prediction, error);
    }
    if (!lf_predict_expert_wire(profile, *transfer, precision, prediction, error)) {
        return false;
    }
    const lf_parameter *cost = lf_expert_exchange_cost(profile, transfer->op);
    prediction->time_s.value += cost->estimate.value;
    prediction->time_s.low += lf_leaning_seconds(cost->estimate, LF_LEAN_FAST);
    prediction->time_s.high += lf_leaning_seconds(cost->estimate, LF_LEAN_SLOW);
    prediction->source = lf_expert_exchange_source(prediction->source, cost);
    prediction->basis = cost->estimate.value > 0
                            ? "an all-to-all and the kernel's fixed cost"
                            : "an all-to-all alone, as the kernel's own cost was not measured";
    return true;
}
