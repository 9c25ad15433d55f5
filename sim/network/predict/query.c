#include "sim/network/predict/query.h"

#include "sim/network/formula.h"

#include <math.h>

/* Tiers whose speeds are within this factor tell something of each other's collectives. */
static const double LIKE_SPEED = 2;
/* What a mismatch costs, as a factor on the distance between two groups. */
static const double OTHER_METHOD = 1.3;
static const double OUT_OF_RANGE = 1.1;
static const double OTHER_LOAD = 1.2;
static const double BACK_TO_BACK = 1.01;
static const double OTHER_TIER = 64;

/* 1 for a perfect match, and infinite for a curve that will not do. */
typedef double distance_to(const lf_query *query, const lf_shape *shape, const lf_curve *curve);

lf_query lf_query_for(const lf_profile *profile, const lf_transfer *transfer, int launch)
{
    lf_query query = {.profile = profile, .transfer = *transfer, .launch = launch};
    query.transfer.concurrent = MAX(transfer->concurrent, 1);
    for (guint i = 0; i < profile->calibration->curves->len; i++) {
        const lf_curve *curve = lf_calibration_curve(profile->calibration, i);
        if (lf_query_takes(&query, curve)) {
            query.first = query.first ? query.first : curve;
            query.end = curve + 1;
        }
    }
    return query;
}

static double factor_between(double a, double b)
{
    return a > b ? a / b : b / a;
}

static double conditions_distance(const lf_transfer *transfer, const lf_curve *curve)
{
    double load = factor_between(transfer->concurrent, curve->concurrent);
    double distance = OTHER_LOAD - (OTHER_LOAD - 1) / load;
    if (transfer->method == LF_METHOD_UNSTATED) {
        distance *= curve->method == LF_METHOD_BACK_TO_BACK ? BACK_TO_BACK : 1;
    } else if (curve->method != transfer->method) {
        distance *= OTHER_METHOD;
    }
    return distance * (lf_curve_covers(curve, transfer->bytes) ? 1 : OUT_OF_RANGE);
}

static const lf_curve *best_curve(const lf_query *query, const lf_shape *shape,
                                  distance_to *distance_of)
{
    const lf_curve *best = NULL;
    double least = INFINITY;
    for (const lf_curve *curve = query->first; curve != query->end; curve++) {
        double distance =
            lf_query_takes(query, curve) ? distance_of(query, shape, curve) : INFINITY;
        if (distance < least) {
            distance *= conditions_distance(&query->transfer, curve);
            best = distance < least ? curve : best;
            least = MIN(least, distance);
        }
    }
    return best;
}

static double curve_rate_bytes_ps(const lf_curve *curve)
{
    int last = curve->knots - 1;
    return lf_formula_traffic(curve->op, curve->shape.ranks) * curve->bytes[last] /
           curve->seconds[last];
}

/* Where the links' own rates are unknown, those that this operation reached stand in. */
static bool has_like_speed(const lf_query *query, const lf_curve *curve)
{
    int tier = query->transfer.shape.tier;
    if (curve->shape.tier == tier) {
        return true;
    }
    const lf_tier *tiers = query->profile->tiers;
    double factor = factor_between(tiers[tier].bandwidth_bytes_ps.estimate.value,
                                   tiers[curve->shape.tier].bandwidth_bytes_ps.estimate.value);
    for (const lf_curve *own = query->first; own != query->end && isnan(factor); own++) {
        if (lf_query_takes(query, own) && own->shape.tier == tier) {
            factor = factor_between(curve_rate_bytes_ps(own), curve_rate_bytes_ps(curve));
        }
    }
    return factor <= LIKE_SPEED;
}

static bool lies_inside(const lf_shape *inner, const lf_shape *outer)
{
    if (inner->ranks >= outer->ranks) {
        return false;
    }
    for (int i = 0; i < LF_MAX_DIMENSIONS && outer->span[i] > 0; i++) {
        if (inner->span[i] > outer->span[i]) {
            return false;
        }
    }
    return true;
}

static double shape_distance(const lf_shape *a, const lf_shape *b)
{
    double distance = factor_between(a->ranks, b->ranks);
    for (int i = 0; i < LF_MAX_DIMENSIONS && a->span[i] > 0; i++) {
        distance *= factor_between(a->span[i], b->span[i]);
    }
    return distance * (a->tier == b->tier ? 1 : OTHER_TIER);
}

static double exact_distance(const lf_query *query, const lf_shape *shape, const lf_curve *curve)
{
    if (curve->shape.ranks != shape->ranks || curve->shape.tier != shape->tier) {
        return INFINITY;
    }
    if (lf_op_is_point_to_point(query->transfer.op)) {
        return shape_distance(shape, &curve->shape);
    }
    return lf_shape_equal(shape, &curve->shape) ? 1 : INFINITY;
}

static double like_distance(const lf_query *query, const lf_shape *shape, const lf_curve *curve)
{
    return has_like_speed(query, curve) ? shape_distance(shape, &curve->shape) : INFINITY;
}

static double inside_distance(const lf_query *query, const lf_shape *shape, const lf_curve *curve)
{
    return lies_inside(&curve->shape, shape) ? like_distance(query, shape, curve) : INFINITY;
}

static double around_distance(const lf_query *query, const lf_shape *shape, const lf_curve *curve)
{
    return lies_inside(shape, &curve->shape) ? like_distance(query, shape, curve) : INFINITY;
}

const lf_curve *lf_exact_curve(const lf_query *query)
{
    return best_curve(query, &query->transfer.shape, exact_distance);
}

const lf_curve *lf_curve_inside(const lf_query *query, const lf_shape *shape)
{
    return best_curve(query, shape, inside_distance);
}

const lf_curve *lf_curve_around(const lf_query *query, const lf_shape *shape)
{
    return best_curve(query, shape, around_distance);
}

const lf_curve *lf_nearest_curve(const lf_query *query)
{
    return best_curve(query, &query->transfer.shape, like_distance);
}

/* Sizes far below the measured ones still pay a latency, which a slope cannot show. */
static lf_estimate keep_above_latency(const lf_query *query, const lf_curve *curve,
                                      lf_estimate estimate)
{
    lf_link link = lf_tier_link(query->profile, curve->shape.tier);
    double latency_s = lf_formula_seconds(&link, curve->op, curve->shape.ranks, 0);
    if (latency_s > estimate.value) {
        estimate.value = MIN(latency_s, curve->seconds[0]);
    }
    estimate.high = MAX(estimate.high, curve->high_s[0]);
    return estimate;
}

lf_estimate lf_query_read(const lf_query *query, const lf_curve *curve, double bytes)
{
    double own_s = lf_curve_launch_seconds(curve, query->launch, bytes);
    lf_estimate estimate =
        isnan(own_s) ? lf_curve_estimate(curve, bytes) : (lf_estimate){own_s, own_s, own_s};
    return bytes < curve->bytes[0] ? keep_above_latency(query, curve, estimate) : estimate;
}

double lf_like_bytes(const lf_query *query, const lf_curve *curve)
{
    const lf_transfer *transfer = &query->transfer;
    return transfer->op == LF_OP_ALL_GATHER
               ? transfer->bytes * transfer->shape.ranks / curve->shape.ranks
               : transfer->bytes;
}

double lf_same_traffic_bytes(const lf_query *query, const lf_curve *curve)
{
    const lf_transfer *transfer = &query->transfer;
    return transfer->bytes * lf_formula_traffic(transfer->op, transfer->shape.ranks) /
           lf_formula_traffic(transfer->op, curve->shape.ranks);
}

double lf_protocol_weight(const lf_curve *curve, double seconds)
{
    return fmin(2 * sqrt(curve->seconds[0] / seconds), 1);
}
