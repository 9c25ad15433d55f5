/* One rule: time = physics x correction. docs/fit.md states it. */
#include "sim/network/predict/predict.h"

#include "sim/network/curve.h"
#include "sim/network/predict/correction.h"

/* Times that differ by less than this share are the same. */
static const double ROUNDING = 1e-9;

/* Whether any curve was timed on a tier that the group uses. */
static bool rests_on_curves(const lf_calibration *calibration, const lf_shape *shape)
{
    for (guint i = 0; i < calibration->curves->len; i++) {
        if (shape->span[lf_calibration_curve(calibration, i)->shape.tier] > 1) {
            return true;
        }
    }
    return calibration->physics_alone;
}

static bool uses_fitted_figure(const lf_profile *profile, const lf_shape *shape)
{
    bool fitted = false;
    for (int index = shape->tier; index < profile->grid.dimensions; index++) {
        const lf_tier *tier = &profile->tiers[index];
        fitted |= shape->span[index] > 1 && (lf_parameter_is_fitted(&tier->latency_s) ||
                                             lf_parameter_is_fitted(&tier->bandwidth_bytes_ps) ||
                                             lf_parameter_is_fitted(&tier->comm_efficiency));
    }
    return fitted;
}

static lf_prediction from_figures(double seconds, bool fitted, const char *basis)
{
    lf_estimate exact = {seconds, seconds, seconds};
    return (lf_prediction){.time_s = lf_widen(exact, fitted ? LF_UNCERTAINTY_OF_PHYSICS : 0),
                           .source = fitted ? LF_SOURCE_EXTRAPOLATED : LF_SOURCE_NOMINAL,
                           .basis = basis};
}

/* Without measurements, the library's time is msmodeling's. */
static lf_prediction without_curves(const lf_profile *profile, const lf_transfer *transfer)
{
    bool fitted = profile->measured_on && uses_fitted_figure(profile, &transfer->shape);
    if (transfer->algorithm == LF_ALGORITHM_LIBRARY) {
        lf_link link = lf_reference_link(profile, transfer);
        return from_figures(
            lf_formula_seconds(&link, transfer->op, transfer->shape.ranks, transfer->bytes), fitted,
            "msmodeling's formula");
    }
    lf_network links = lf_network_of(profile);
    lf_fabric fabric = lf_fabric_of(profile, &links, transfer->algorithm);
    return from_figures(lf_fabric_seconds(&fabric, transfer), fitted, "the topology-aware model");
}

/* A figure that a what-if changed no longer varies with the launch. */
static void vary(double *figure, double measured, double own)
{
    *figure = *figure == measured ? lf_or_else(own, measured) : *figure;
}

static lf_network links_of_launch(const lf_profile *profile, const lf_network *measured, int launch)
{
    lf_network links = lf_network_of(profile);
    const GArray *launches = profile->calibration->launches;
    if (launch < 0 || (guint)launch >= launches->len) {
        return links;
    }
    const lf_launch_fit *own = &g_array_index(launches, lf_launch_fit, launch);
    vary(&links.static_cost_s, measured->static_cost_s, own->comm_op_cost_s);
    for (int t = 0; t < links.tier_count; t++) {
        lf_tier_links *tier = &links.tiers[t];
        vary(&tier->latency_s, measured->tiers[t].latency_s, own->latency_s[t]);
        vary(&tier->efficiency, measured->tiers[t].efficiency, own->comm_efficiency[t]);
        vary(&tier->bandwidth_bytes_ps, measured->tiers[t].bandwidth_bytes_ps,
             own->bandwidth_bytes_ps[t] * lf_planes_up_share(&profile->tiers[t]));
    }
    return links;
}

static lf_prediction by_physics(const lf_profile *profile, const lf_network *measured,
                                const lf_transfer *transfer, int launch)
{
    lf_network links = links_of_launch(profile, measured, launch);
    lf_fabric fabric = lf_fabric_of(profile, &links, transfer->algorithm);
    double seconds = lf_fabric_seconds(&fabric, transfer);
    double wire_s = lf_wire_seconds(&fabric, transfer);
    bool fitted = uses_fitted_figure(profile, &transfer->shape);
    lf_prediction prediction = from_figures(wire_s > seconds ? wire_s : seconds, fitted,
                                            "the physics of the links, uncorrected");
    prediction.time_s.low = fmax(prediction.time_s.low, wire_s);
    if (fitted && transfer->mode == LF_MODE_EAGER && !profile->stand_in) {
        prediction.time_s.high += LF_MOST_HOST_COST_S;
    }
    return prediction;
}

/* Says why a time is not the measured one, or gives NULL where only the links can tell. */
static const char *reason_to_extrapolate(const lf_anchors *anchors, const lf_transfer *transfer)
{
    const lf_curve *curve = anchors->nearest;
    if (lf_modes_clash(curve->mode, transfer->mode)) {
        return curve->mode == LF_MODE_EAGER
                   ? "eager timings, which leave the fixed cost in a graph unknown"
                   : "graph timings, which leave the host's cost in an eager call unknown";
    }
    if (!anchors->is_own) {
        return anchors->across ? "the curves of a smaller and a larger group"
                               : "the curve of the nearest group";
    }
    if (!lf_curve_covers(curve, transfer->bytes)) {
        return "the measured curve, continued past its sizes";
    }
    bool other_method = transfer->method != LF_METHOD_UNSTATED &&
                        curve->method != LF_METHOD_UNSTATED && transfer->method != curve->method;
    return other_method || curve->rescaled || curve->concurrent > transfer->concurrent
               ? "a curve measured under other conditions"
               : NULL;
}

static lf_prediction as_measured(const lf_curve *curve, double bytes, int launch)
{
    double own_s = lf_curve_launch_seconds(curve, launch, bytes);
    return (lf_prediction){.time_s = isnan(own_s) ? lf_curve_estimate(curve, bytes)
                                                  : (lf_estimate){own_s, own_s, own_s},
                           .source = LF_SOURCE_MEASURED,
                           .basis = "the measured curve"};
}

static lf_prediction by_anchors(const lf_profile *profile, const lf_network *measured,
                                lf_query query)
{
    const lf_transfer *transfer = query.transfer;
    const lf_curve *curve = query.anchors.nearest;
    lf_network links = lf_network_of(profile);
    bool is_changed = lf_networks_differ(measured, &links, &transfer->shape);
    const char *reason = reason_to_extrapolate(&query.anchors, transfer);
    lf_prediction own =
        reason ? (lf_prediction){0} : as_measured(curve, transfer->bytes, query.launch);
    /* The rule is exact where it was measured, so it need not be worked out there. */
    if (!reason && !is_changed && !lf_profile_has_fabric_settings(profile)) {
        return own;
    }
    lf_fabric before = lf_fabric_of(profile, measured, transfer->algorithm);
    lf_fabric after = lf_fabric_of(profile, &links, transfer->algorithm);
    query.measured = &before;
    query.changed = is_changed ? &after : NULL;
    lf_estimate time_s = lf_corrected_time(&query);
    if (!reason && fabs(time_s.value / own.time_s.value - 1) < ROUNDING) {
        return own;
    }
    return (lf_prediction){
        .time_s = time_s,
        .source = LF_SOURCE_EXTRAPOLATED,
        .basis = reason ? reason : "the measured curve, moved to other links or another load"};
}

static lf_prediction by_algorithm(const lf_profile *profile, const lf_transfer *transfer,
                                  int launch)
{
    if (!profile->calibration) {
        return without_curves(profile, transfer);
    }
    lf_network measured = lf_measured_network(profile);
    lf_query query = {.transfer = transfer,
                      .anchors = lf_find_anchors(profile->calibration, &measured, transfer),
                      .launch = launch};
    if (query.anchors.nearest) {
        lf_prediction corrected = by_anchors(profile, &measured, query);
        if (isfinite(corrected.time_s.value)) {
            return corrected;
        }
    }
    return rests_on_curves(profile->calibration, &transfer->shape)
               ? by_physics(profile, &measured, transfer, launch)
               : without_curves(profile, transfer);
}

/* Transfers and measured fused kernels are what they are, whichever algorithm is asked for. */
static bool is_left_to_library(const lf_profile *profile, const lf_transfer *transfer)
{
    lf_op op = transfer->op;
    return transfer->algorithm == LF_ALGORITHM_LIBRARY || lf_ops[op].rooted ||
           lf_op_is_point_to_point(op) ||
           (lf_ops[op].fused && lf_calibration_has_op(profile->calibration, op, LF_ANY_TIER));
}

/* Sets the algorithm of `transfer` to the one that runs: under AUTO, the first of the fastest. */
static lf_prediction choose_and_predict(const lf_profile *profile, lf_transfer *transfer,
                                        int launch)
{
    transfer->concurrent = MAX(transfer->concurrent, 1);
    if (transfer->shape.ranks < 2 || is_left_to_library(profile, transfer)) {
        transfer->algorithm = LF_ALGORITHM_LIBRARY;
    }
    if (transfer->shape.ranks < 2) {
        return from_figures(0, false, "a group of one rank");
    }
    if (transfer->algorithm != LF_ALGORITHM_AUTO || !lf_has_several_algorithms(transfer->op)) {
        return by_algorithm(profile, transfer, launch);
    }
    lf_prediction best = {.time_s.value = NAN};
    lf_transfer trial = *transfer;
    for (trial.algorithm = LF_ALGORITHM_RING; trial.algorithm < LF_ALGORITHM_AUTO;
         trial.algorithm++) {
        lf_prediction other = by_algorithm(profile, &trial, launch);
        if (other.time_s.value < best.time_s.value || isnan(best.time_s.value)) {
            best = other;
            transfer->algorithm = trial.algorithm;
        }
    }
    return best;
}

const char *lf_algorithm_used(const lf_profile *profile, const lf_transfer *transfer)
{
    lf_transfer chosen = *transfer;
    choose_and_predict(profile, &chosen, LF_ALL_LAUNCHES);
    if (transfer->algorithm != LF_ALGORITHM_LIBRARY &&
        (lf_op_is_point_to_point(chosen.op) || chosen.op == LF_OP_SENDRECV)) {
        return "direct";
    }
    return chosen.algorithm != LF_ALGORITHM_LIBRARY && lf_is_all_to_all(chosen.op)
               ? "pairwise"
               : lf_algorithm_names[chosen.algorithm];
}

bool lf_predict(const lf_profile *profile, const lf_transfer *transfer, int launch,
                lf_prediction *prediction, GError **error)
{
    const char *op = lf_op_names[transfer->op];
    if (lf_op_is_compute(transfer->op)) {
        return lf_refuse(error, "%s is no transfer or collective", op);
    }
    lf_transfer chosen = *transfer;
    *prediction = choose_and_predict(profile, &chosen, launch);
    prediction->tier = transfer->shape.tier;
    if (isnan(prediction->time_s.value)) {
        return lf_refuse(error,
                         "%s knows too little of tier %s to predict %s on %d ranks: measure that "
                         "operation there, or pingpong and any collective",
                         profile->name, profile->tiers[prediction->tier].name, op,
                         transfer->shape.ranks);
    }
    return true;
}
