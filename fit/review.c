#include "fit/review.h"

#include "sim/network/fabric/fabric.h"

#include <math.h>

/* Both directions summed make a factor of two; beyond that, these are other links. */
static const double IMPLAUSIBLE_FACTOR = 2;
/* Several links of a rank at once, or noise, explain an efficiency up to about this. */
static const double HIGHEST_PLAIN_EFFICIENCY = 1.25;

/* The most that a port of a tier carried, and the operation in which it did. */
typedef struct {
    double bytes_ps;
    lf_op op;
} port_rate;

/* A collective's bytes that must cross the tier count, whatever its algorithm. */
static port_rate fastest_port(const lf_profile *profile, int tier)
{
    const lf_parameter *bandwidth = &profile->tiers[tier].bandwidth_bytes_ps;
    port_rate fastest = {bandwidth->source == LF_SOURCE_MEASURED ? bandwidth->estimate.value : 0,
                         LF_OP_PINGPONG};
    lf_network links = lf_network_of(profile);
    links.tiers[tier] = (lf_tier_links){.bandwidth_bytes_ps = 1};
    lf_fabric unit_ports = lf_fabric_of(profile, &links, LF_ALGORITHM_LIBRARY);
    for (guint i = 0; i < profile->calibration->curves->len; i++) {
        const lf_curve *curve = lf_calibration_curve(profile->calibration, i);
        lf_transfer largest = lf_curve_transfer(curve, curve->bytes[curve->knots - 1]);
        /* A fused kernel may send fewer bytes than its size counts. */
        if (curve->shape.tier == tier && !lf_ops[curve->op].fused) {
            double bytes_ps =
                lf_wire_seconds(&unit_ports, &largest) / curve->seconds[curve->knots - 1];
            fastest = bytes_ps > fastest.bytes_ps ? (port_rate){bytes_ps, curve->op} : fastest;
        }
    }
    return fastest;
}

static bool is_too_fast(const lf_profile *profile, int tier)
{
    return !profile->stand_in &&
           fastest_port(profile, tier).bytes_ps >
               IMPLAUSIBLE_FACTOR * profile->tiers[tier].bandwidth_bytes_ps.nominal;
}

static const char *likely_cause(const lf_profile *profile, int tier)
{
    return g_ascii_strcasecmp(profile->tiers[tier].name, "roce") == 0
               ? "Servers of one super pod talk over HCCS, not RoCE: fit such data with --device "
                 "ATLAS_800_A3_560T_128G_DIE, and that of other hardware with --grid"
               : "The ranks may be on the wrong tier, the sizes or times in another unit, or the "
                 "hardware another kind, which needs its own --device or --grid";
}

static char *describe_speed(const lf_profile *profile, int tier)
{
    const lf_tier *links = &profile->tiers[tier];
    port_rate fastest = fastest_port(profile, tier);
    g_autofree char *subject =
        lf_op_is_point_to_point(fastest.op)
            ? g_strdup_printf("pairs on tier %s reach", links->name)
            : g_strdup_printf("in %s, each port of tier %s would have to carry",
                              lf_op_names[fastest.op], links->name);
    return g_strdup_printf("%s %s, %.2g times its nominal %s", subject,
                           lf_format_bandwidth(fastest.bytes_ps).text,
                           fastest.bytes_ps / links->bandwidth_bytes_ps.nominal,
                           lf_format_bandwidth(links->bandwidth_bytes_ps.nominal).text);
}

bool lf_check_speeds(const lf_profile *profile, GError **error)
{
    for (int tier = 0; tier < profile->grid.dimensions; tier++) {
        if (is_too_fast(profile, tier)) {
            g_autofree char *speed = describe_speed(profile, tier);
            return lf_refuse(error, "%s. %s. If the figure is right, pass --allow-fast", speed,
                             likely_cause(profile, tier));
        }
    }
    return true;
}

static void warn_of_speeds(lf_profile *profile, int tier)
{
    const lf_tier *links = &profile->tiers[tier];
    const lf_parameter *bandwidth = &links->bandwidth_bytes_ps;
    GPtrArray *warnings = profile->calibration->warnings;
    g_autofree char *speed = describe_speed(profile, tier);
    if (is_too_fast(profile, tier)) {
        lf_note(warnings, "%s, which was accepted on request", speed);
    } else if (links->comm_efficiency.estimate.value > HIGHEST_PLAIN_EFFICIENCY) {
        lf_note(warnings, "collectives on tier %s reach %.1f times what its bandwidth allows. %s",
                links->name, links->comm_efficiency.estimate.value, likely_cause(profile, tier));
    } else if (bandwidth->source == LF_SOURCE_MEASURED &&
               bandwidth->estimate.value * IMPLAUSIBLE_FACTOR < bandwidth->nominal) {
        lf_note(warnings,
                "pairs on tier %s reach only %s of its nominal %s: look for a degraded link, other "
                "traffic or a slower path",
                links->name, lf_format_bandwidth(bandwidth->estimate.value).text,
                lf_format_bandwidth(bandwidth->nominal).text);
    }
}

static void warn_of_short_sweep(lf_profile *profile, int tier)
{
    const lf_tier *links = &profile->tiers[tier];
    double reached = lf_reached_bytes_ps(profile->calibration, tier, LF_POINT_TO_POINT);
    if (links->bandwidth_bytes_ps.source != LF_SOURCE_MEASURED && reached > 0) {
        lf_note(profile->calibration->warnings,
                "the sweep of tier %s stops before the link saturates, so %s is only a lower bound "
                "on its bandwidth: sweep larger sizes, up to 16 MiB or more",
                links->name, lf_format_bandwidth(reached).text);
    }
}

static const char *state_of(const lf_parameter *parameter)
{
    switch (parameter->source) {
    case LF_SOURCE_UNKNOWN:
        return "is unknown";
    case LF_SOURCE_EXTRAPOLATED:
        return "is only a bound";
    case LF_SOURCE_ASSUMED:
        return "stays as assumed";
    default:
        return "stays nominal";
    }
}

static void advise_on_tier(lf_profile *profile, int tier)
{
    const lf_tier *links = &profile->tiers[tier];
    GPtrArray *advice = profile->calibration->advice;
    int peer = lf_grid_stride(&profile->grid, tier);
    if (!lf_calibration_has_op(profile->calibration, LF_ANY_OP, tier)) {
        lf_note(advice,
                "Tier %s was not measured: time pingpong and a collective on ranks 0 and %d%s.",
                links->name, peer,
                tier < profile->grid.network_dimensions ? ", which takes a second server" : "");
        return;
    }
    if (!lf_parameter_is_fitted(&links->latency_s)) {
        lf_note(advice,
                "The latency of tier %s %s: time pingpong of a few bytes on ranks 0 and %d.%s",
                links->name, state_of(&links->latency_s), peer,
                lf_calibration_has_op(profile->calibration, LF_OP_STREAM, tier)
                    ? " A stream hides it, since its messages overlap."
                    : "");
    }
    if (links->bandwidth_bytes_ps.source != LF_SOURCE_MEASURED) {
        lf_note(advice,
                "The bandwidth of tier %s %s: time pingpong or stream on ranks 0 and %d, up to "
                "sizes at which twice the bytes take twice the time.",
                links->name, state_of(&links->bandwidth_bytes_ps), peer);
    }
    if (links->comm_efficiency.source != LF_SOURCE_MEASURED) {
        lf_note(advice,
                "The efficiency of tier %s %s: it takes %sthe library's all_reduce of many MiB on "
                "a group that holds ranks 0 and %d.",
                links->name, state_of(&links->comm_efficiency),
                isnan(links->bandwidth_bytes_ps.estimate.value) ? "the bandwidth, and " : "", peer);
    }
}

static void advise_on_split(lf_profile *profile)
{
    const lf_parameter *cost = &profile->comm_op_cost_s;
    bool unknown = cost->source == LF_SOURCE_UNKNOWN;
    lf_note(profile->calibration->advice,
            "Only the sum of static cost and latency was measured, and the static cost is %s%s. "
            "Splitting them takes a small collective at two group sizes in one tier, whose time "
            "grows as log2 of the ranks.",
            unknown ? "unknown, so each latency includes it" : "taken as ",
            unknown ? "" : lf_format_seconds(cost->estimate.value).text);
}

static void advise_on_launches(lf_calibration *calibration)
{
    guint lone_curves = 0;
    for (guint i = 0; i < calibration->curves->len; i++) {
        lone_curves += lf_curve_launch_count(lf_calibration_curve(calibration, i)) == 1 ? 1 : 0;
    }
    if (lone_curves > 0) {
        lf_note(calibration->advice,
                "%s curves come from one launch, so their intervals leave out run-to-run "
                "variation: measure five launches.",
                lone_curves == calibration->curves->len ? "The" : "Some");
    }
}

void lf_review_fit(lf_profile *profile)
{
    if (profile->calibration->curves->len == 0) {
        lf_note(profile->calibration->advice, "No link was measured: run `linkfit calibrate`.");
        return;
    }
    bool any_latency = false;
    for (int tier = 0; tier < profile->grid.dimensions; tier++) {
        if (!profile->stand_in) {
            warn_of_speeds(profile, tier);
        }
        warn_of_short_sweep(profile, tier);
        advise_on_tier(profile, tier);
        any_latency |= lf_parameter_is_fitted(&profile->tiers[tier].latency_s);
    }
    if (any_latency && profile->comm_op_cost_s.source != LF_SOURCE_MEASURED) {
        advise_on_split(profile);
    }
    advise_on_launches(profile->calibration);
}
