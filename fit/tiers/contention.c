#include "fit/tiers/contention.h"

#include "fit/tiers/contention_cells.h"

#include <math.h>

/* A smaller share of a ping-pong's time is within what two pairs of ports differ by. */
static const double least_added_latency = 0.05;
/* A slowdown that is not known to within this factor cannot tell 2:1 from 4:1. */
static const double most_uncertainty = 1.4;

/* What one network tier's rows show. Slowdowns are logarithms. */
typedef struct {
    lf_tier *tier;
    GPtrArray *advice;
    const lf_contention_cells *cells;
    int ports; /* of one unit */
    int units; /* that were measured */
    lf_effect same_rail;
    lf_effect cross_rail;
    lf_effect cross_beyond_same;
} findings;

static lf_parameter measured(const lf_parameter *old, double value, double low, double high)
{
    return (lf_parameter){{value, low, high}, old->nominal, LF_SOURCE_MEASURED};
}

/* Flows that take `share` of a link's ports, and slow down by a factor, tell its ratio. */
static lf_parameter ratio_parameter(const lf_parameter *old, lf_effect slowdown, double share)
{
    double ratio = fmax(1, exp(slowdown.value) / share);
    double spread = exp(slowdown.half_width);
    return measured(old, ratio, isnan(spread) ? spread : fmax(1, ratio / spread), ratio * spread);
}

/* Streams that share a link can at worst take turns. More than that is the hosts' doing. */
static bool is_credible(const findings *found, const char *parameter, lf_effect slowdown,
                        int streams)
{
    if (slowdown.value > log(streams * (1 + LF_LEAST_SHARING_SLOWDOWN))) {
        lf_note(found->advice,
                "The %s of tier %s is left as it was: %d streams at once were %.3g times slower "
                "than one, which no shared link explains. Measure again on idle servers.",
                parameter, found->tier->name, streams, exp(slowdown.value));
        return false;
    }
    if (slowdown.noise > log(most_uncertainty)) {
        lf_note(found->advice,
                "The %s of tier %s is left as it was: its streams were too noisy, with a slowdown "
                "known only to a factor of %.2g. Measure five launches on idle servers.",
                parameter, found->tier->name, exp(slowdown.noise));
        return false;
    }
    return true;
}

static int streams_of_a_unit(const findings *found)
{
    return MIN(found->cells->same_rail_together.concurrent, found->ports);
}

static bool fit_uplink(const findings *found)
{
    lf_tier *tier = found->tier;
    int flows = streams_of_a_unit(found);
    if (!lf_effect_exceeds(found->same_rail, log1p(LF_LEAST_SHARING_SLOWDOWN))) {
        lf_note(found->advice,
                "The servers measured cannot reveal the oversubscription of tier %s: %d streams "
                "at once were %s, as they would be under one switch%s. Measure whole servers under "
                "different switches, or set it with `linkfit profile derive`.",
                tier->name, flows,
                found->same_rail.value > log1p(LF_LEAST_SHARING_SLOWDOWN)
                    ? "within the noise of one alone"
                    : "as fast as one alone",
                flows < found->ports ? " or with ports left idle" : "");
        return false;
    }
    tier->oversubscription =
        ratio_parameter(&tier->oversubscription, found->same_rail, (double)flows / found->ports);
    tier->rails = LF_RAILS_NONE;
    if (!lf_contention_times_each_pair(&found->cells->same_rail_together)) {
        tier->oversubscription.source = LF_SOURCE_EXTRAPOLATED;
        lf_note(found->advice,
                "The oversubscription of tier %s follows from the slowest of %d streams alone, and "
                "one slow port would look the same. Rule that out with `linkfit-bench --all-pairs` "
                "and `linkfit links`.",
                tier->name, flows);
    }
    return true;
}

static bool fit_spine(const findings *found, double uplink_ratio)
{
    if (!lf_effect_exceeds(found->cross_beyond_same, log1p(LF_LEAST_SHARING_SLOWDOWN))) {
        return false;
    }
    int flows = MAX(found->cells->cross_rail_together.concurrent / found->ports, 1);
    double share = (double)flows / MAX(found->units, flows);
    lf_parameter *ratio = &found->tier->cross_rail_oversubscription;
    *ratio = ratio_parameter(ratio, found->cross_rail, uplink_ratio * share);
    lf_note(found->advice,
            "The cross-rail oversubscription of tier %s holds if the servers measured are all that "
            "their rails' switches serve. If not, measure with all of them.",
            found->tier->name);
    return true;
}

static bool fit_cross_rail_latency(const findings *found)
{
    const lf_contention_cells *cells = found->cells;
    lf_effect added = lf_contention_effect(&cells->cross_rail_ping, &cells->same_rail_ping);
    if (!lf_effect_exceeds(added, log1p(least_added_latency))) {
        return false;
    }
    double same_rail_s = lf_contention_seconds(&cells->same_rail_ping);
    double low = added.value - added.half_width;
    lf_parameter *latency = &found->tier->cross_rail_latency_s;
    *latency = measured(latency, same_rail_s * expm1(added.value), same_rail_s * expm1(low),
                        same_rail_s * expm1(added.value + added.half_width));
    return true;
}

static void fit_rails(const findings *found, bool has_uplink)
{
    lf_tier *tier = found->tier;
    if (isnan(found->cross_beyond_same.value)) {
        lf_note(found->advice,
                "The cross-rail penalty of tier %s was not measured: it takes streams between dies "
                "of different index, on servers that a switch joins.",
                tier->name);
        return;
    }
    if (!is_credible(found, "cross-rail penalty", found->cross_rail,
                     found->cells->cross_rail_together.concurrent)) {
        return;
    }
    bool narrower = fit_spine(found, has_uplink ? tier->oversubscription.estimate.value : 1);
    bool later = fit_cross_rail_latency(found);
    if (!narrower) {
        lf_note(found->advice,
                "The servers measured cannot reveal the cross-rail oversubscription of tier %s: "
                "streams between rails were no slower than along them. Either it has no narrow "
                "spine, or filling it takes more servers.",
                tier->name);
    }
    /* Timings cannot tell a spine from forwarding inside the node; the figures cover both. */
    if ((narrower || later) && !has_uplink) {
        tier->rails = LF_RAILS_SPINE;
    }
    if (narrower && !has_uplink) {
        tier->oversubscription = measured(&tier->oversubscription, 1, NAN, NAN);
    }
}

/* A run may be fitted on a larger grid than it was taken on. */
static int measured_units(const lf_run *run, const lf_grid *grid, int tier)
{
    int stride = lf_grid_stride(grid, tier);
    int units = 2;
    for (size_t i = 0; i < run->samples->len; i++) {
        const lf_group *group = lf_run_sample(run, i)->group;
        units = MAX(units, group->ranks[group->size - 1] / stride % grid->extent[tier] + 1);
    }
    return units;
}

/* A profile of links alone has no datasheet whose 1:1 could stand in for a measurement. */
static void forget_default_ratio(lf_tier *tier)
{
    if (isnan(tier->bandwidth_bytes_ps.nominal) &&
        tier->oversubscription.source == LF_SOURCE_NOMINAL) {
        tier->oversubscription = lf_nominal_parameter(NAN);
    }
}

void lf_fit_contention(const lf_run *run, lf_profile *profile, GPtrArray *advice)
{
    const lf_grid *grid = &profile->grid;
    for (int tier = 0; tier < grid->network_dimensions; tier++) {
        int ports = lf_grid_stride(grid, tier);
        if (ports == 1) {
            continue;
        }
        g_auto(lf_contention_cells) cells = lf_contention_cells_of(run, grid, tier);
        findings found = {
            .tier = &profile->tiers[tier],
            .advice = advice,
            .cells = &cells,
            .ports = ports,
            .units = measured_units(run, grid, tier),
            .same_rail = lf_contention_effect(&cells.same_rail_together, &cells.same_rail_alone),
            .cross_rail = lf_contention_effect(&cells.cross_rail_together, &cells.same_rail_alone),
            .cross_beyond_same =
                lf_contention_effect(&cells.cross_rail_together, &cells.same_rail_together),
        };
        if (isnan(found.same_rail.value)) {
            lf_note(advice,
                    "The oversubscription of tier %s was not measured: run linkfit-bench on two or "
                    "more whole servers, which times one stream between them and then all at once.",
                    found.tier->name);
        } else if (is_credible(&found, "oversubscription", found.same_rail,
                               streams_of_a_unit(&found))) {
            fit_rails(&found, fit_uplink(&found));
            continue;
        }
        forget_default_ratio(found.tier);
    }
}
