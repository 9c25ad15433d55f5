/* The evidence in order: the group's own curve, the curves of other groups, the figures. */
#include "sim/network/predict/predict.h"

#include "sim/network/fabric/fabric.h"
#include "sim/network/predict/other_groups.h"
#include "sim/network/predict/parameters.h"

#include <math.h>

/* In logarithm: nothing has shown how the library behaves between servers. */
static const double DOUBT_PAST_THE_SERVER = 0.4;

static bool measured_alike(const lf_transfer *transfer, const lf_curve *curve)
{
    bool other_method = transfer->method != LF_METHOD_UNSTATED &&
                        curve->method != LF_METHOD_UNSTATED && transfer->method != curve->method;
    return !other_method && !curve->rescaled && curve->concurrent <= transfer->concurrent;
}

static lf_prediction from_own_curve(const lf_query *query, const lf_curve *curve)
{
    const lf_transfer *transfer = &query->transfer;
    lf_estimate estimate = lf_query_read(query, curve, transfer->bytes);
    if (lf_profile_has_fabric_settings(query->profile) &&
        (curve->concurrent != transfer->concurrent ||
         !lf_shape_equal(&curve->shape, &transfer->shape))) {
        double ratio = lf_model_ratio(query, curve);
        if (isfinite(ratio) && ratio != 1) {
            return lf_extrapolated(lf_scale(estimate, ratio),
                                   "the measured curve, under this load on the fabric");
        }
    }
    if (!lf_curve_covers(curve, transfer->bytes)) {
        return lf_extrapolated(estimate, "the measured curve, continued past its sizes");
    }
    if (!measured_alike(transfer, curve)) {
        return lf_extrapolated(estimate, "a curve measured under other conditions");
    }
    lf_prediction prediction = lf_extrapolated(estimate, "the measured curve");
    prediction.source = LF_SOURCE_MEASURED;
    return prediction;
}

static bool from_other_groups(const lf_query *query, lf_prediction *prediction)
{
    const lf_shape *shape = &query->transfer.shape;
    if (lf_op_is_point_to_point(query->transfer.op)) {
        return false;
    }
    if (query->transfer.algorithm == LF_ALGORITHM_LIBRARY) {
        const lf_curve *around = lf_curve_around(query, shape);
        const lf_curve *inside = around ? lf_curve_inside(query, shape) : NULL;
        if (inside) {
            *prediction = lf_extrapolated(lf_interpolate_groups(query, inside, around),
                                          "the curves of a smaller and a larger group");
            return true;
        }
    }
    const lf_curve *nearest = lf_nearest_curve(query);
    if (nearest) {
        *prediction =
            lf_extrapolated(lf_carry_to_group(query, nearest), "the curve of the nearest group");
    }
    return nearest != NULL;
}

static bool from_curves(const lf_query *query, lf_prediction *prediction)
{
    const lf_curve *own = lf_exact_curve(query);
    if (own) {
        *prediction = from_own_curve(query, own);
        return true;
    }
    return from_other_groups(query, prediction);
}

/* The query's ranks on one server, with the bytes that they exchange among themselves. */
static lf_query one_server_of(const lf_query *query)
{
    lf_query local = *query;
    lf_transfer *transfer = &local.transfer;
    const lf_grid *grid = &query->profile->grid;
    int servers = 1;
    for (int tier = grid->dimensions - 1; tier >= 0; tier--) {
        if (tier < grid->network_dimensions) {
            servers *= transfer->shape.span[tier];
            transfer->shape.span[tier] = 1;
        } else if (transfer->shape.span[tier] > 1) {
            transfer->shape.tier = tier;
        }
    }
    transfer->group = NULL;
    transfer->shape.ranks = (transfer->shape.ranks + servers - 1) / servers;
    if (transfer->op == LF_OP_ALL_GATHER) {
        transfer->bytes *= servers;
    } else if (!lf_has_several_algorithms(transfer->op)) {
        transfer->bytes /= servers;
    }
    return local;
}

/* A what-if keeps the curves of a tier whose figures it sets, and must be priced as its base is. */
static bool network_was_measured(const lf_query *query)
{
    const lf_profile *profile = query->profile;
    int tier = query->transfer.shape.tier;
    return lf_tier_is_calibrated(&profile->tiers[tier]) ||
           lf_calibration_has_op(profile->calibration, LF_ANY_OP, tier);
}

/* The model across servers, with what the library was measured to add inside one. The interval
 * reaches to the three numbers, which stand for a library that ignores the hierarchy. */
static bool from_one_server(const lf_query *query, lf_prediction *prediction)
{
    const lf_profile *profile = query->profile;
    if (!lf_query_crosses_servers(query) || !lf_fabric_covers(query->transfer.op) ||
        !network_was_measured(query)) {
        return false;
    }
    lf_query local = one_server_of(query);
    lf_prediction inside;
    if (local.transfer.shape.ranks < 2 || !from_curves(&local, &inside)) {
        return false;
    }
    lf_fabric fabric = lf_fabric_of(profile, query->launch);
    double network_s =
        lf_fabric_seconds(&fabric, &query->transfer) - lf_fabric_seconds(&fabric, &local.transfer);
    if (!(network_s >= 0)) {
        return false;
    }
    lf_estimate sum = {inside.time_s.value + network_s, inside.time_s.low + network_s,
                       inside.time_s.high + network_s};
    *prediction = lf_extrapolated(lf_widen(sum, DOUBT_PAST_THE_SERVER),
                                  "the curve inside a server, and the model between servers");
    lf_prediction flat = lf_predict_by_three_numbers(profile, &query->transfer, query->launch);
    prediction->time_s.high = fmax(prediction->time_s.high, flat.time_s.value);
    return true;
}

static void raise_to(lf_prediction *prediction, lf_estimate floor)
{
    if (floor.value > prediction->time_s.value) {
        double spread = prediction->time_s.high / prediction->time_s.value;
        floor.high = fmax(floor.high, floor.value * fmax(spread, exp(DOUBT_PAST_THE_SERVER)));
        *prediction = lf_extrapolated(floor, "the same operation inside a server, as a floor");
    } else if (prediction->source != LF_SOURCE_NOMINAL) {
        prediction->time_s.low = fmax(prediction->time_s.low, floor.low);
    }
}

/* Crossing servers is never faster than staying in one with as many ranks or fewer. */
static void keep_above_one_server(const lf_query *query, lf_prediction *prediction)
{
    const lf_transfer *transfer = &query->transfer;
    if (!query->first || !lf_query_crosses_servers(query) || !lf_op_is_collective(transfer->op)) {
        return;
    }
    const lf_curve *smallest = NULL;
    for (const lf_curve *curve = query->first; curve != query->end; curve++) {
        if (!lf_query_takes(query, curve) || curve->concurrent > transfer->concurrent ||
            curve->shape.tier < query->profile->grid.network_dimensions) {
            continue;
        }
        smallest = !smallest || curve->shape.ranks < smallest->shape.ranks ? curve : smallest;
        if (curve->shape.ranks <= transfer->shape.ranks &&
            lf_curve_seconds(curve, transfer->bytes) > prediction->time_s.low) {
            raise_to(prediction, lf_query_read(query, curve, transfer->bytes));
        }
    }
    if (smallest && smallest->shape.ranks > transfer->shape.ranks) {
        lf_query local = *query;
        local.transfer.shape.tier = smallest->shape.tier;
        raise_to(prediction, lf_carry_to_group(&local, smallest));
    }
}

/* How many times faster than its bandwidth a port of the tier was seen to be, and at least 1. */
static double shown_port_speedup(const lf_profile *profile, const lf_fabric *fabric, int tier)
{
    double speedup = 1;
    for (guint i = 0; i < profile->calibration->curves->len; i++) {
        const lf_curve *curve = lf_calibration_curve(profile->calibration, i);
        if (curve->shape.tier == tier && lf_op_is_collective(curve->op)) {
            int last = curve->knots - 1;
            lf_transfer measured = {
                .op = curve->op, .shape = curve->shape, .bytes = curve->bytes[last]};
            speedup =
                fmax(speedup, lf_fabric_port_seconds(fabric, &measured) / curve->seconds[last]);
        }
    }
    return speedup;
}

/* An efficiency far above 1 comes of a library that keeps most bytes inside the servers. It does
 * not carry over to a group or an operation whose bytes must leave them. */
static void keep_above_ports(const lf_query *query, lf_prediction *prediction)
{
    const lf_profile *profile = query->profile;
    const lf_transfer *transfer = &query->transfer;
    int tier = transfer->shape.tier;
    if (!lf_op_is_collective(transfer->op) || !lf_efficiency_exceeds_ports(profile, tier)) {
        return;
    }
    lf_fabric fabric = lf_fabric_of(profile, query->launch);
    double port_s = lf_fabric_port_seconds(&fabric, transfer);
    if (port_s > prediction->time_s.value) {
        port_s /= shown_port_speedup(profile, &fabric, tier);
    }
    if (port_s > prediction->time_s.value) {
        lf_estimate floor = lf_widen((lf_estimate){port_s, port_s, port_s}, DOUBT_PAST_THE_SERVER);
        floor.high = fmax(floor.high, prediction->time_s.high);
        *prediction = lf_extrapolated(floor, "the bytes that must leave a server, as a floor");
    }
}

static lf_prediction by_library(const lf_profile *profile, const lf_transfer *transfer, int launch)
{
    lf_transfer library = *transfer;
    library.algorithm = LF_ALGORITHM_LIBRARY;
    lf_query query = lf_query_for(profile, &library, launch);
    const lf_curve *own = lf_exact_curve(&query);
    if (own) {
        return from_own_curve(&query, own);
    }
    lf_prediction prediction;
    if (!query.first ||
        (!from_other_groups(&query, &prediction) && !from_one_server(&query, &prediction))) {
        prediction = lf_predict_by_three_numbers(profile, &library, launch);
    }
    keep_above_one_server(&query, &prediction);
    keep_above_ports(&query, &prediction);
    return prediction;
}

static lf_prediction by_algorithm(const lf_profile *profile, const lf_transfer *transfer,
                                  int launch)
{
    lf_query query = lf_query_for(profile, transfer, launch);
    const lf_curve *own = lf_exact_curve(&query);
    if (own && lf_curve_covers(own, transfer->bytes)) {
        return from_own_curve(&query, own);
    }
    if (own) {
        return lf_extrapolated(lf_carry_to_group(&query, own),
                               "the measured curve, carried past its sizes by the model");
    }
    lf_prediction prediction;
    if (!from_other_groups(&query, &prediction)) {
        prediction = lf_predict_by_model(profile, transfer, launch);
    }
    /* A stand-in's library says nothing of how fast the device can be. */
    if (!query.first && !profile->stand_in) {
        query.transfer.algorithm = LF_ALGORITHM_LIBRARY;
        query = lf_query_for(profile, &query.transfer, launch);
    }
    keep_above_one_server(&query, &prediction);
    return prediction;
}

static lf_prediction by_best_algorithm(const lf_profile *profile, lf_transfer transfer, int launch)
{
    lf_prediction best = {.time_s.value = NAN};
    for (transfer.algorithm = LF_ALGORITHM_RING; transfer.algorithm <= LF_ALGORITHM_HIERARCHICAL;
         transfer.algorithm++) {
        lf_prediction other = by_algorithm(profile, &transfer, launch);
        if (other.time_s.value < best.time_s.value || isnan(best.time_s.value)) {
            best = other;
        }
    }
    return best;
}

static bool is_left_to_library(const lf_profile *profile, const lf_transfer *transfer)
{
    lf_op op = transfer->op;
    /* Transfers and fused kernels are what they are, whichever algorithm is asked for. */
    bool fixed = lf_op_is_point_to_point(op) || lf_ops[op].fused;
    return transfer->algorithm == LF_ALGORITHM_LIBRARY || !lf_fabric_covers(op) ||
           (fixed && lf_calibration_has_op(profile->calibration, op, LF_ANY_TIER));
}

static lf_prediction by_best_evidence(const lf_profile *profile, const lf_transfer *transfer,
                                      int launch)
{
    if (transfer->shape.ranks < 2) {
        return (lf_prediction){.source = LF_SOURCE_NOMINAL, .basis = "a group of one rank"};
    }
    if (is_left_to_library(profile, transfer)) {
        return profile->calibration ? by_library(profile, transfer, launch)
                                    : lf_predict_by_three_numbers(profile, transfer, launch);
    }
    if (!profile->calibration) {
        return lf_predict_by_model(profile, transfer, launch);
    }
    return transfer->algorithm == LF_ALGORITHM_AUTO && lf_has_several_algorithms(transfer->op)
               ? by_best_algorithm(profile, *transfer, launch)
               : by_algorithm(profile, transfer, launch);
}

static lf_algorithm cheapest_algorithm(const lf_profile *profile, lf_transfer transfer)
{
    double least_s = by_best_evidence(profile, &transfer, LF_ALL_LAUNCHES).time_s.value;
    transfer.algorithm = LF_ALGORITHM_RING;
    while (transfer.algorithm < LF_ALGORITHM_HIERARCHICAL &&
           !(by_best_evidence(profile, &transfer, LF_ALL_LAUNCHES).time_s.value <= least_s)) {
        transfer.algorithm++;
    }
    return transfer.algorithm;
}

const char *lf_algorithm_used(const lf_profile *profile, const lf_transfer *transfer)
{
    lf_op op = transfer->op;
    if (is_left_to_library(profile, transfer) || transfer->shape.ranks < 2) {
        return lf_algorithm_names[LF_ALGORITHM_LIBRARY];
    }
    if (!lf_has_several_algorithms(op)) {
        return lf_op_is_point_to_point(op) || op == LF_OP_SENDRECV ? "direct" : "pairwise";
    }
    return lf_algorithm_names[transfer->algorithm == LF_ALGORITHM_AUTO
                                  ? cheapest_algorithm(profile, *transfer)
                                  : transfer->algorithm];
}

bool lf_predict(const lf_profile *profile, const lf_transfer *transfer, int launch,
                lf_prediction *prediction, GError **error)
{
    const char *op = lf_op_names[transfer->op];
    if (lf_op_is_compute(transfer->op)) {
        return lf_refuse(error, "%s is no transfer or collective", op);
    }
    *prediction = by_best_evidence(profile, transfer, launch);
    prediction->tier = transfer->shape.tier;
    if (isnan(prediction->time_s.value)) {
        return lf_refuse(error,
                         "%s knows too little of tier %s to price %s on %d ranks: measure that "
                         "operation there, or pingpong and any collective",
                         profile->name, profile->tiers[prediction->tier].name, op,
                         transfer->shape.ranks);
    }
    return true;
}
