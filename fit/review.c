#include "fit/review.h"

#include "fit/tiers/evidence.h"

#include <math.h>

/* Both directions summed make a factor of two; beyond that, these are other links. */
static const double IMPLAUSIBLE_FACTOR = 2;
/* A collective that uses several links of a rank at once gets up to about this efficiency. */
static const double HIGHEST_PLAIN_EFFICIENCY = 2.5;

static double reached_bytes_ps(const lf_profile *profile, int tier)
{
    const lf_parameter *bandwidth = &profile->tiers[tier].bandwidth_bytes_ps;
    return fmax(lf_best_pair_rate(profile->calibration, tier),
                bandwidth->source == LF_SOURCE_MEASURED ? bandwidth->estimate.value : 0);
}

static bool is_too_fast(const lf_profile *profile, int tier)
{
    return !profile->stand_in &&
           reached_bytes_ps(profile, tier) >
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
    double reached = reached_bytes_ps(profile, tier);
    return g_strdup_printf("pairs on tier %s reach %s, %.2g times its nominal %s", links->name,
                           lf_format_bandwidth(reached).text,
                           reached / links->bandwidth_bytes_ps.nominal,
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
    } else if (bandwidth->source == LF_SOURCE_MEASURED &&
               bandwidth->estimate.value * IMPLAUSIBLE_FACTOR < bandwidth->nominal) {
        lf_note(warnings, "%s: look for a degraded link, other traffic or a slower path", speed);
    }
    if (links->comm_efficiency.estimate.value > HIGHEST_PLAIN_EFFICIENCY) {
        lf_note(warnings, "collectives on tier %s reach %.1f times its bandwidth. %s", links->name,
                links->comm_efficiency.estimate.value,
                tier < profile->grid.network_dimensions
                    ? "Either the library keeps most bytes inside each server, so that this "
                      "efficiency holds only for whole servers, or the servers share a super pod "
                      "and did not use this tier"
                    : "Check the group, and that the sizes are what each rank passes in");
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
            "grows with its steps as the formula's does.",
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
    bool any_latency = false;
    for (int tier = 0; tier < profile->grid.dimensions; tier++) {
        if (!profile->stand_in) {
            warn_of_speeds(profile, tier);
        }
        advise_on_tier(profile, tier);
        any_latency |= lf_parameter_is_fitted(&profile->tiers[tier].latency_s);
    }
    if (any_latency && profile->comm_op_cost_s.source != LF_SOURCE_MEASURED) {
        advise_on_split(profile);
    }
    advise_on_launches(profile->calibration);
}
