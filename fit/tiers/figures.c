#include "fit/tiers/figures.h"

#include "core/stats.h"
#include "fit/tiers/evidence.h"

#include <math.h>

static const double CONFIDENCE = 0.95;

typedef struct {
    lf_static_cost static_cost;
    lf_launch_fit pooled;
    lf_launch_fit low; /* from the curves' own intervals, for want of a second launch */
    lf_launch_fit high;
    GArray *launches;
} estimates;

/* An efficiency is a ratio of two rates, so its interval pairs each end with the other's. */
static lf_view opposite(lf_view view)
{
    if (view == LF_VIEW_LOW || view == LF_VIEW_HIGH) {
        return LF_VIEW_LOW + LF_VIEW_HIGH - view;
    }
    return view;
}

/* What the view does not show is taken from `profile` for the efficiency's sake, and left NaN.
 * A group's time includes that of the tiers inside it, so those come first. */
static lf_launch_fit estimate(const lf_profile *profile, const lf_evidence *evidence,
                              const lf_static_cost *static_cost, lf_view view)
{
    lf_launch_fit fit;
    lf_fit_latencies(evidence, view, static_cost, &fit);
    for (int tier = 0; tier < LF_MAX_DIMENSIONS; tier++) {
        fit.bandwidth_bytes_ps[tier] = NAN;
        fit.comm_efficiency[tier] = NAN;
    }
    lf_network links = lf_network_of(profile);
    for (int tier = profile->grid.dimensions - 1; tier >= 0; tier--) {
        lf_tier_links *own = &links.tiers[tier];
        double bandwidth_bytes_ps = lf_fit_bandwidth(evidence, tier, opposite(view));
        fit.bandwidth_bytes_ps[tier] =
            bandwidth_bytes_ps / lf_planes_up_share(&profile->tiers[tier]);
        own->bandwidth_bytes_ps = lf_or_else(bandwidth_bytes_ps, own->bandwidth_bytes_ps);
        fit.comm_efficiency[tier] = lf_fit_efficiency(evidence, tier, view, &links);
        own->efficiency = lf_or_else(fit.comm_efficiency[tier], own->efficiency);
    }
    return fit;
}

/* The member of `fit` at the place that `pooled` has in the pooled fit. */
static double same_member(const estimates *all, const double *pooled, const lf_launch_fit *fit)
{
    return G_STRUCT_MEMBER(double, fit, (const char *)pooled - (const char *)&all->pooled);
}

typedef enum { LINEAR, LOGARITHMIC } scale;

static void set_interval(lf_parameter *parameter, const estimates *all, const double *pooled,
                         scale on)
{
    if (isnan(*pooled)) {
        return;
    }
    g_autofree double *values = g_new(double, all->launches->len);
    size_t count = 0;
    for (guint i = 0; i < all->launches->len; i++) {
        double own = same_member(all, pooled, &g_array_index(all->launches, lf_launch_fit, i));
        values[count] = on == LOGARITHMIC ? log(own) : own;
        count += isnan(own) ? 0 : 1;
    }
    double half = lf_mean_half_width(values, count, CONFIDENCE);
    if (isnan(half)) {
        double one = same_member(all, pooled, &all->low);
        double other = same_member(all, pooled, &all->high);
        parameter->estimate.low = fmin(*pooled, fmin(one, other));
        parameter->estimate.high = fmax(*pooled, fmax(one, other));
    } else {
        parameter->estimate.low =
            on == LOGARITHMIC ? *pooled * exp(-half) : fmax(*pooled - half, 0);
        parameter->estimate.high = on == LOGARITHMIC ? *pooled * exp(half) : *pooled + half;
    }
}

static void set_value(lf_parameter *parameter, double value, lf_source source)
{
    if (!isnan(value)) {
        parameter->estimate.value = value;
        parameter->estimate.low = NAN;
        parameter->estimate.high = NAN;
        parameter->source = source;
    }
}

/* What the data does not identify stays nominal, as far as the data allows. */
static void yield_to_data(lf_profile *profile, const lf_static_cost *static_cost)
{
    lf_parameter *parameter = &profile->comm_op_cost_s;
    if (isnan(parameter->estimate.value) && isfinite(static_cost->most_s)) {
        parameter->estimate.value =
            0; /* it stays unknown, and a latency stands for the whole one-way time */
    } else if (static_cost->default_s < parameter->estimate.value) {
        set_value(parameter, static_cost->default_s, LF_SOURCE_EXTRAPOLATED);
        parameter->estimate.low = 0;
        parameter->estimate.high = static_cost->most_s;
    }
    for (int tier = 0; tier < profile->grid.dimensions; tier++) {
        lf_parameter *bandwidth = &profile->tiers[tier].bandwidth_bytes_ps;
        double reached = lf_reached_bytes_ps(profile->calibration, tier, LF_POINT_TO_POINT) /
                         lf_planes_up_share(&profile->tiers[tier]);
        if (reached > bandwidth->estimate.value) {
            set_value(bandwidth, reached, LF_SOURCE_EXTRAPOLATED);
        }
    }
}

static void set_values(lf_profile *profile, const lf_launch_fit *fit)
{
    const lf_source measured = LF_SOURCE_MEASURED;
    set_value(&profile->comm_op_cost_s, fit->comm_op_cost_s, measured);
    for (int tier = 0; tier < profile->grid.dimensions; tier++) {
        lf_tier *links = &profile->tiers[tier];
        set_value(&links->latency_s, fit->latency_s[tier], measured);
        set_value(&links->bandwidth_bytes_ps, fit->bandwidth_bytes_ps[tier], measured);
        set_value(&links->comm_efficiency, fit->comm_efficiency[tier], measured);
    }
}

/* What was put down to the static cost may as well be latency, and the reverse. Launches show that
 * by themselves, unless they all take the same static cost on trust. */
static void allow_for_split(lf_parameter *latency, const lf_parameter *static_cost,
                            const estimates *all)
{
    if (!all->static_cost.identified) {
        latency->source = LF_SOURCE_EXTRAPOLATED;
        latency->estimate.low = fmax(
            latency->estimate.low - (all->static_cost.most_s - static_cost->estimate.value), 0);
        latency->estimate.high += static_cost->estimate.value;
    } else if (all->launches->len < 2) {
        latency->estimate.low = fmax(
            latency->estimate.low - (static_cost->estimate.high - static_cost->estimate.value), 0);
        latency->estimate.high += static_cost->estimate.value - static_cost->estimate.low;
    }
}

static void set_intervals(lf_profile *profile, const estimates *all)
{
    const lf_launch_fit *pooled = &all->pooled;
    set_interval(&profile->comm_op_cost_s, all, &pooled->comm_op_cost_s, LINEAR);
    for (int tier = 0; tier < profile->grid.dimensions; tier++) {
        lf_tier *links = &profile->tiers[tier];
        set_interval(&links->latency_s, all, &pooled->latency_s[tier], LINEAR);
        set_interval(&links->bandwidth_bytes_ps, all, &pooled->bandwidth_bytes_ps[tier],
                     LOGARITHMIC);
        set_interval(&links->comm_efficiency, all, &pooled->comm_efficiency[tier], LOGARITHMIC);
        if (!isnan(pooled->latency_s[tier])) {
            allow_for_split(&links->latency_s, &profile->comm_op_cost_s, all);
        }
    }
}

/* A profile's latencies are those inside a graph. An eager timing shows only that they are no
 * longer than itself, so the datasheet's stand where they are shorter. */
static void leave_host_cost_out(lf_profile *profile)
{
    GArray *launches = profile->calibration->launches;
    for (int tier = 0; tier < profile->grid.dimensions; tier++) {
        lf_parameter *latency = &profile->tiers[tier].latency_s;
        if (lf_parameter_is_fitted(latency)) {
            latency->estimate.value = fmin(latency->estimate.value, latency->nominal);
            latency->estimate.low = 0;
        }
        for (guint i = 0; i < launches->len; i++) {
            g_array_index(launches, lf_launch_fit, i).latency_s[tier] = NAN;
        }
    }
}

/* HCCL does so on NPUs of two dies. A datasheet's efficiency is that of the whole collective, so
 * the rings count only where the efficiency is fitted to them. */
static bool runs_double_ring(const lf_evidence *evidence)
{
    const lf_profile *profile = evidence->profile;
    int npus = profile->grid.dimensions - 2;
    bool is_fitted = false;
    for (guint i = 0; i < evidence->collectives->len; i++) {
        const lf_ends *ends = lf_ends_at(evidence->collectives, i);
        is_fitted |= ends->curve->shape.tier == npus && ends->shows_rate;
    }
    bool is_hccl = g_ascii_strcasecmp(profile->vendor, "HUAWEI") == 0 ||
                   lf_timed_through_hccl(profile->calibration);
    return is_fitted && is_hccl && !profile->stand_in && npus == profile->grid.network_dimensions &&
           profile->grid.extent[npus + 1] == 2;
}

void lf_fit_tier_figures(lf_profile *profile, int launches)
{
    g_auto(lf_evidence) evidence = lf_select_evidence(profile);
    profile->calibration->double_ring = runs_double_ring(&evidence);
    estimates all = {.static_cost = lf_judge_static_cost(&evidence),
                     .launches = profile->calibration->launches};
    yield_to_data(profile, &all.static_cost);
    all.pooled = estimate(profile, &evidence, &all.static_cost, LF_VIEW_POOLED);

    /* A launch that lacks a figure borrows the pooled one. */
    set_values(profile, &all.pooled);
    all.static_cost.default_s = lf_or_else(profile->comm_op_cost_s.estimate.value, 0);
    all.low = estimate(profile, &evidence, &all.static_cost, LF_VIEW_LOW);
    all.high = estimate(profile, &evidence, &all.static_cost, LF_VIEW_HIGH);
    for (int launch = 0; launch < launches; launch++) {
        lf_launch_fit own = estimate(profile, &evidence, &all.static_cost, launch);
        g_array_append_val(all.launches, own);
    }
    set_intervals(profile, &all);
    if (evidence.is_eager) {
        leave_host_cost_out(profile);
    }
    profile->calibration->links = lf_network_of(profile);
}
