#include "profiles/network.h"

#include "profiles/calibration.h"

lf_tier_links lf_tier_links_of(const lf_tier *tier)
{
    return (lf_tier_links){
        .latency_s = tier->latency_s.estimate.value,
        .bandwidth_bytes_ps = tier->bandwidth_bytes_ps.estimate.value * lf_planes_up_share(tier),
        .efficiency = tier->comm_efficiency.estimate.value,
        .oversubscription = lf_or_else(tier->oversubscription.estimate.value, 1),
        .cross_rail_latency_s = lf_or_else(tier->cross_rail_latency_s.estimate.value, 0),
        .cross_rail_oversubscription =
            lf_or_else(tier->cross_rail_oversubscription.estimate.value, 1),
        .rails = tier->rails,
        .type = tier->type,
    };
}

lf_network lf_network_of(const lf_profile *profile)
{
    lf_network links;
    links.tier_count = profile->grid.dimensions;
    links.static_cost_s = lf_or_else(profile->comm_op_cost_s.estimate.value, 0);
    for (int tier = 0; tier < links.tier_count; tier++) {
        links.tiers[tier] = lf_tier_links_of(&profile->tiers[tier]);
    }
    return links;
}

lf_network lf_measured_network(const lf_profile *profile)
{
    const lf_calibration *calibration = profile->calibration;
    return calibration && calibration->links.tier_count > 0 ? calibration->links
                                                            : lf_network_of(profile);
}

static bool same(double a, double b)
{
    return a == b || (isnan(a) && isnan(b));
}

bool lf_tier_links_equal(const lf_tier_links *a, const lf_tier_links *b)
{
    return same(a->latency_s, b->latency_s) && same(a->bandwidth_bytes_ps, b->bandwidth_bytes_ps) &&
           same(a->efficiency, b->efficiency) && a->oversubscription == b->oversubscription &&
           a->cross_rail_latency_s == b->cross_rail_latency_s &&
           a->cross_rail_oversubscription == b->cross_rail_oversubscription &&
           a->rails == b->rails && a->type == b->type;
}

bool lf_networks_differ(const lf_network *a, const lf_network *b, const lf_shape *shape)
{
    bool differ = a->static_cost_s != b->static_cost_s;
    for (int tier = 0; tier < a->tier_count && !differ; tier++) {
        differ = shape->span[tier] > 1 && !lf_tier_links_equal(&a->tiers[tier], &b->tiers[tier]);
    }
    return differ;
}

bool lf_links_were_changed(const lf_profile *profile)
{
    lf_network present = lf_network_of(profile);
    lf_network measured = lf_measured_network(profile);
    lf_shape whole = {0};
    memcpy(whole.span, profile->grid.extent, sizeof whole.span);
    return lf_networks_differ(&present, &measured, &whole);
}

lf_profile *lf_profile_without_curves(const lf_profile *profile)
{
    lf_profile *bare = lf_profile_copy(profile);
    if (bare->calibration && bare->calibration->curves->len > 0) {
        g_array_set_size(bare->calibration->curves, 0);
        g_array_set_size(bare->calibration->launches, 0);
        bare->calibration->links.tier_count = 0;
        bare->calibration->physics_alone = true;
    }
    return bare;
}

lf_profile *lf_profile_with_datasheet_links(const lf_profile *profile)
{
    g_autoptr(lf_profile) nominal = lf_profile_nominal(profile);
    lf_profile *bare = lf_profile_without_curves(profile);
    bare->comm_op_cost_s = nominal->comm_op_cost_s;
    memcpy(bare->tiers, nominal->tiers, sizeof bare->tiers);
    if (bare->calibration) {
        bare->calibration->double_ring = false;
    }
    return bare;
}
