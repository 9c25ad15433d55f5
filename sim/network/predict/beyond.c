#include "sim/network/predict/other_groups.h"

#include "sim/network/fabric/fabric.h"

#include <math.h>

/* Half-widths in logarithm, for a group twice or half the size. A library's are set so that the
 * intervals hold the held-out groups of real A3 tables. */
static const double RATE_DOUBT = 0.35;
static const double PROTOCOL_DOUBT = 0.7;
static const double DOUBT_OF_ANOTHER_TIER = 0.3;
static const double DOUBT_OF_A_KNOWN_ALGORITHM = 0.1;
/* A library is taken to run an algorithm whose modelled time is this close, in logarithm. */
static const double SAME_ALGORITHM = 0.15;

static double doublings_between(const lf_shape *a, const lf_shape *b)
{
    double most = (double)MAX(a->ranks, b->ranks) / MIN(a->ranks, b->ranks);
    for (int i = 0; i < LF_MAX_DIMENSIONS && a->span[i] > 0; i++) {
        most = fmax(most, (double)MAX(a->span[i], b->span[i]) / MIN(a->span[i], b->span[i]));
    }
    return log2(most);
}

static double doubt_beyond(const lf_query *query, const lf_curve *anchor, double seconds)
{
    const lf_shape *shape = &query->transfer.shape;
    double doubt = anchor->algorithm == LF_ALGORITHM_LIBRARY
                       ? RATE_DOUBT + PROTOCOL_DOUBT * lf_protocol_weight(anchor, seconds)
                       : DOUBT_OF_A_KNOWN_ALGORITHM;
    return doubt * sqrt(doublings_between(shape, &anchor->shape)) +
           (shape->tier == anchor->shape.tier ? 0 : DOUBT_OF_ANOTHER_TIER);
}

static double ratio_by(const lf_fabric *fabric, const lf_query *query, const lf_curve *curve,
                       double bytes, lf_algorithm algorithm)
{
    lf_transfer wanted = query->transfer;
    wanted.algorithm = algorithm;
    lf_transfer measured = lf_curve_transfer(curve, bytes, algorithm);
    return lf_fabric_seconds(fabric, &wanted) / lf_fabric_seconds(fabric, &measured);
}

double lf_model_ratio(const lf_query *query, const lf_curve *curve)
{
    lf_fabric fabric = lf_fabric_of(query->profile, query->launch);
    return ratio_by(&fabric, query, curve, query->transfer.bytes, query->transfer.algorithm);
}

/* The algorithm that explains a library's time, or else LIBRARY. */
static lf_algorithm explain(const lf_fabric *fabric, const lf_curve *curve, double bytes)
{
    double seconds = lf_curve_seconds(curve, bytes);
    lf_transfer measured = lf_curve_transfer(curve, bytes, LF_ALGORITHM_LIBRARY);
    measured.algorithm = lf_fabric_likeliest(fabric, &measured, seconds);
    double miss = fabs(log(lf_fabric_seconds(fabric, &measured) / seconds));
    return miss <= SAME_ALGORITHM ? measured.algorithm : LF_ALGORITHM_LIBRARY;
}

static lf_estimate carry_by_model(const lf_query *query, const lf_curve *anchor)
{
    lf_fabric fabric = lf_fabric_of(query->profile, query->launch);
    double wanted_bytes = lf_like_bytes(query, anchor);
    /* The model knows how its own algorithms grow with size better than a curve's last slope. */
    double bytes = anchor->algorithm == LF_ALGORITHM_LIBRARY
                       ? wanted_bytes
                       : CLAMP(wanted_bytes, anchor->bytes[0], anchor->bytes[anchor->knots - 1]);
    lf_estimate measured = lf_widen(lf_query_read(query, anchor, bytes),
                                    bytes == wanted_bytes ? 0 : DOUBT_OF_A_KNOWN_ALGORITHM);
    lf_algorithm algorithm = anchor->algorithm == LF_ALGORITHM_LIBRARY
                                 ? explain(&fabric, anchor, bytes)
                                 : anchor->algorithm;
    return lf_widen(lf_scale(measured, ratio_by(&fabric, query, anchor, bytes, algorithm)),
                    doubt_beyond(query, anchor, measured.value));
}

/* The part of the curve's time for no bytes that grows with the steps. */
static double steps_part_s(const lf_query *query, const lf_curve *curve, double seconds)
{
    const lf_parameter *call = &query->profile->comm_op_cost_s;
    double empty_s = fmin(lf_query_read(query, curve, 0).value, seconds);
    return call->source == LF_SOURCE_MEASURED ? fmax(empty_s - call->estimate.value, 0) : empty_s;
}

/* Only the steps between the units of a tier further out than the anchor's pay its latency. */
static double added_latency_s(const lf_query *query, const lf_curve *anchor)
{
    const lf_shape *shape = &query->transfer.shape;
    const lf_tier *tiers = query->profile->tiers;
    double seconds = 0;
    for (int tier = shape->tier; tier < anchor->shape.tier || tier == shape->tier; tier++) {
        double more_s = tiers[tier].latency_s.estimate.value -
                        tiers[anchor->shape.tier].latency_s.estimate.value;
        if (shape->span[tier] > 1 && more_s > 0) {
            seconds += lf_formula_steps(anchor->op, shape->span[tier]) * more_s;
        }
    }
    return seconds;
}

/* Needs no figure of the links. A slower tier than the anchor's adds time; a faster one is not
 * trusted to save any. */
static lf_estimate carry_by_steps(const lf_query *query, const lf_curve *anchor)
{
    const lf_shape *shape = &query->transfer.shape;
    const lf_tier *from = &query->profile->tiers[anchor->shape.tier];
    const lf_tier *to = &query->profile->tiers[shape->tier];
    double slowdown =
        fmax(from->bandwidth_bytes_ps.estimate.value / to->bandwidth_bytes_ps.estimate.value, 1);
    double bytes = lf_same_traffic_bytes(query, anchor) * slowdown;
    lf_estimate measured = lf_query_read(query, anchor, bytes);

    double steps = lf_formula_steps(anchor->op, shape->ranks);
    double steps_s = steps_part_s(query, anchor, measured.value);
    double seconds = measured.value +
                     steps_s * (steps / lf_formula_steps(anchor->op, anchor->shape.ranks) - 1) +
                     added_latency_s(query, anchor);
    double as_ring_s =
        measured.value + steps_s * (shape->ranks - anchor->shape.ranks) / (anchor->shape.ranks - 1);
    lf_estimate carried = lf_widen(lf_scale(measured, seconds / measured.value),
                                   doubt_beyond(query, anchor, measured.value));
    carried.high = fmax(carried.high, as_ring_s);
    return carried;
}

/* Between servers, ports and uplinks decide, which only the model knows of. */
static bool suits_model(const lf_query *query, const lf_curve *anchor)
{
    return anchor->algorithm != LF_ALGORITHM_LIBRARY ||
           (lf_query_crosses_servers(query) && anchor->shape.tier == query->transfer.shape.tier);
}

lf_estimate lf_carry_to_group(const lf_query *query, const lf_curve *anchor)
{
    if (suits_model(query, anchor)) {
        lf_estimate carried = carry_by_model(query, anchor);
        if (!isnan(carried.value)) {
            return carried;
        }
    }
    return carry_by_steps(query, anchor);
}
