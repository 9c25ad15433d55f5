#include "sim/network/predict/anchors.h"

#include "sim/network/curve.h"
#include "sim/network/fabric/fabric.h"

/* Tiers whose bandwidths are within this factor run a collective alike. */
static const double LIKE_SPEED = 2;
/* What a mismatch costs, as a factor on the distance, in which twice the ranks count 4. These only
 * put the curves in order: speed of tier, mode, tier, shape, and then the rest. */
static const double UNLIKE_TIER = 0x1p60;
static const double OTHER_MODE = 0x1p30;
static const double OTHER_TIER = 64;
static const double OTHER_METHOD = 1.3;
static const double OTHER_LOAD = 1.2;
static const double OUT_OF_RANGE = 1.1;
static const double SECOND_CHOICE = 1.01;

/* Whether a curve's times can serve for the operation and algorithm that were asked. */
static bool times_the_same(const lf_curve *curve, const lf_transfer *transfer)
{
    return curve->op == transfer->op &&
           (curve->algorithm == transfer->algorithm ||
            (curve->algorithm != LF_ALGORITHM_LIBRARY &&
             transfer->algorithm != LF_ALGORITHM_LIBRARY && !lf_has_several_algorithms(curve->op)));
}

static bool is_own(const lf_curve *curve, const lf_transfer *transfer)
{
    return curve->shape.tier == transfer->shape.tier &&
           curve->shape.ranks == transfer->shape.ranks &&
           (lf_op_is_point_to_point(curve->op) || lf_shape_equal(&curve->shape, &transfer->shape));
}

static bool has_like_speed(const lf_network *links, int tier, int other)
{
    return tier == other || lf_factor_between(links->tiers[tier].bandwidth_bytes_ps,
                                              links->tiers[other].bandwidth_bytes_ps) <= LIKE_SPEED;
}

/* A group's time includes that of the tiers inside it, and says little of a slower one outside. */
static double shape_distance(const lf_network *links, const lf_curve *curve, const lf_shape *wanted)
{
    const lf_shape *shape = &curve->shape;
    double distance = lf_factor_between(shape->ranks, wanted->ranks);
    for (int tier = 0; tier < links->tier_count; tier++) {
        distance *= lf_factor_between(shape->span[tier], wanted->span[tier]);
    }
    if (shape->tier == wanted->tier) {
        return distance;
    }
    if (lf_op_is_point_to_point(curve->op)) {
        return INFINITY;
    }
    if (has_like_speed(links, shape->tier, wanted->tier)) {
        return distance * OTHER_TIER;
    }
    return wanted->span[shape->tier] > 1 ? distance * UNLIKE_TIER : INFINITY;
}

/* Where the transfer leaves it open, graph and isolated timings come first. */
static double conditions_distance(const lf_curve *curve, const lf_transfer *transfer)
{
    double load = lf_factor_between(transfer->concurrent, curve->concurrent);
    double distance = OTHER_LOAD - (OTHER_LOAD - 1) / load;
    if (transfer->method == LF_METHOD_UNSTATED) {
        distance *= curve->method == LF_METHOD_BACK_TO_BACK ? SECOND_CHOICE : 1;
    } else if (curve->method != transfer->method) {
        distance *= OTHER_METHOD;
    }
    if (lf_modes_clash(curve->mode, transfer->mode)) {
        distance *= OTHER_MODE;
    } else if (curve->mode != (transfer->mode == LF_MODE_EAGER ? LF_MODE_EAGER : LF_MODE_GRAPH)) {
        distance *= OTHER_METHOD;
    }
    return distance *
           (is_own(curve, transfer) && !lf_curve_covers(curve, transfer->bytes) ? OUT_OF_RANGE : 1);
}

static bool lies_inside(const lf_shape *inner, const lf_shape *outer)
{
    bool inside = inner->ranks < outer->ranks;
    for (int tier = 0; inside && tier < LF_MAX_DIMENSIONS; tier++) {
        inside = inner->span[tier] <= outer->span[tier];
    }
    return inside;
}

static bool brackets(const lf_network *links, const lf_curve *a, const lf_curve *b,
                     const lf_shape *shape)
{
    return a->mode == b->mode &&
           ((lies_inside(&a->shape, shape) && lies_inside(shape, &b->shape)) ||
            (lies_inside(&b->shape, shape) && lies_inside(shape, &a->shape))) &&
           has_like_speed(links, a->shape.tier, shape->tier) &&
           has_like_speed(links, b->shape.tier, shape->tier);
}

/* With a `partner`, only among the curves that bracket the group together with it. */
static const lf_curve *nearest_curve(const lf_calibration *calibration, const lf_network *links,
                                     const lf_transfer *transfer, const lf_curve *partner)
{
    const lf_curve *nearest = NULL;
    double least = INFINITY;
    for (guint i = 0; i < calibration->curves->len; i++) {
        const lf_curve *curve = lf_calibration_curve(calibration, i);
        if (!times_the_same(curve, transfer) ||
            (partner && !brackets(links, partner, curve, &transfer->shape))) {
            continue;
        }
        double distance = shape_distance(links, curve, &transfer->shape);
        distance *= distance < least ? conditions_distance(curve, transfer) : 1;
        if (distance < least) {
            nearest = curve;
            least = distance;
        }
    }
    return nearest;
}

lf_anchors lf_find_anchors(const lf_calibration *calibration, const lf_network *measured,
                           const lf_transfer *transfer)
{
    lf_anchors anchors = {.nearest = nearest_curve(calibration, measured, transfer, NULL)};
    anchors.is_own = anchors.nearest && is_own(anchors.nearest, transfer);
    /* The physics knows how linkfit's own algorithms grow with the group, and needs no bracket. */
    if (anchors.nearest && !anchors.is_own && transfer->algorithm == LF_ALGORITHM_LIBRARY) {
        anchors.across = nearest_curve(calibration, measured, transfer, anchors.nearest);
    }
    return anchors;
}
