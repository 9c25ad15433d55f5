#include "sim/what_if/regrid.h"

#include "sim/network/curve.h"
#include "sim/what_if/settings.h"

#include <math.h>

void lf_drop_curve(lf_derivation *derivation, guint index, const lf_grid *grid)
{
    lf_calibration *calibration = derivation->profile->calibration;
    g_ptr_array_add(derivation->dropped,
                    lf_curve_label(lf_calibration_curve(calibration, index), grid));
    g_array_remove_index(calibration->curves, index);
}

/* A measured efficiency is the library's on that other tier, and is not handed on. */
static lf_tier added_tier(const lf_tier *outermost, int distance)
{
    g_autofree char *name = g_strdup_printf("outer-%d", distance);
    lf_tier tier = lf_tier_default(name);
    const lf_parameter *efficiency = &outermost->comm_efficiency;
    tier.latency_s = lf_assumed_parameter(tier.latency_s, outermost->latency_s.estimate.value);
    tier.bandwidth_bytes_ps =
        lf_assumed_parameter(tier.bandwidth_bytes_ps, outermost->bandwidth_bytes_ps.estimate.value);
    double share =
        efficiency->source == LF_SOURCE_MEASURED ? efficiency->nominal : efficiency->estimate.value;
    tier.comm_efficiency =
        lf_assumed_parameter(lf_nominal_parameter(NAN), isnan(share) ? 1 : share);
    return tier;
}

static void move_tiers(lf_derivation *derivation, int added)
{
    lf_profile *profile = derivation->profile;
    lf_profile old = *profile;
    for (int tier = 0; tier < -added; tier++) {
        lf_note(derivation->notes, "Tier %s is left out, as the new grid has fewer dimensions.",
                old.tiers[tier].name);
    }
    for (int tier = 0; tier < old.grid.dimensions + added; tier++) {
        if (tier >= added) {
            profile->tiers[tier] = old.tiers[tier - added];
            continue;
        }
        profile->tiers[tier] =
            added_tier(&old.tiers[0], MAX(old.grid.network_dimensions, 1) + added - tier - 1);
        lf_note(derivation->notes,
                "tiers.%d is new, and assumes the latency and bandwidth of tier %s unless they "
                "are set.",
                tier, old.tiers[0].name);
    }
}

static bool move_shape(lf_shape *shape, const lf_grid *grid, int added)
{
    lf_shape moved = {.ranks = shape->ranks, .tier = shape->tier + added};
    bool fits = moved.tier >= 0;
    for (int tier = 0; tier < grid->dimensions; tier++) {
        moved.span[tier] = tier < added ? 1 : shape->span[tier - added];
        fits = fits && moved.span[tier] <= grid->extent[tier];
    }
    *shape = fits ? moved : *shape;
    return fits;
}

static void move_launch(lf_launch_fit *launch, int dimensions, int added)
{
    lf_launch_fit old = *launch;
    for (int tier = 0; tier < dimensions; tier++) {
        bool is_new = tier < added;
        launch->latency_s[tier] = is_new ? NAN : old.latency_s[tier - added];
        launch->bandwidth_bytes_ps[tier] = is_new ? NAN : old.bandwidth_bytes_ps[tier - added];
        launch->comm_efficiency[tier] = is_new ? NAN : old.comm_efficiency[tier - added];
    }
}

static void move_links(const lf_profile *profile, int added)
{
    lf_network *links = &profile->calibration->links;
    lf_network old = *links;
    links->tier_count = profile->grid.dimensions;
    for (int tier = 0; tier < links->tier_count; tier++) {
        links->tiers[tier] =
            tier < added ? lf_tier_links_of(&profile->tiers[tier]) : old.tiers[tier - added];
    }
}

void lf_regrid(lf_derivation *derivation, const lf_grid *grid)
{
    lf_profile *profile = derivation->profile;
    lf_grid old = profile->grid;
    int added = grid->dimensions - old.dimensions;
    move_tiers(derivation, added);
    profile->grid = *grid;
    profile->grid.network_dimensions = MAX(old.network_dimensions + added, 0);
    profile->grid.flat = old.flat && added == 0;

    lf_calibration *calibration = profile->calibration;
    if (!calibration) {
        return;
    }
    move_links(profile, added);
    for (guint i = 0; i < calibration->launches->len; i++) {
        move_launch(&g_array_index(calibration->launches, lf_launch_fit, i), grid->dimensions,
                    added);
    }
    for (guint i = 0; i < calibration->curves->len;) {
        if (move_shape(&lf_calibration_curve(calibration, i)->shape, grid, added)) {
            i++;
        } else {
            lf_drop_curve(derivation, i, &old);
        }
    }
}
