/* From a profile's figures to what its links give an algorithm, or the library. */
#include "sim/network/fabric/members.h"

static bool has_pair_curve(const lf_calibration *calibration, int tier)
{
    for (guint i = 0; calibration && i < calibration->curves->len; i++) {
        const lf_curve *curve = lf_calibration_curve(calibration, i);
        if (curve->shape.tier == tier && lf_op_is_point_to_point(curve->op)) {
            return true;
        }
    }
    return false;
}

/* A bandwidth set by hand replaces a timed one, and keeps its meaning. */
static bool pairs_were_timed(const lf_profile *profile, int tier)
{
    lf_source source = profile->tiers[tier].bandwidth_bytes_ps.source;
    return source == LF_SOURCE_MEASURED ||
           (source != LF_SOURCE_NOMINAL && has_pair_curve(profile->calibration, tier));
}

lf_link lf_launch_link(const lf_profile *profile, int tier, int launch)
{
    lf_link link = lf_tier_link(profile, tier);
    const lf_calibration *calibration = profile->calibration;
    if (calibration && launch >= 0 && (guint)launch < calibration->launches->len) {
        const lf_launch_fit *own = &g_array_index(calibration->launches, lf_launch_fit, launch);
        link.static_cost_s = lf_or_else(own->comm_op_cost_s, link.static_cost_s);
        link.latency_s = lf_or_else(own->latency_s[tier], link.latency_s);
        link.bandwidth_bytes_ps =
            lf_or_else(own->bandwidth_bytes_ps[tier], link.bandwidth_bytes_ps);
        link.efficiency = lf_or_else(own->comm_efficiency[tier], link.efficiency);
    }
    return link;
}

/* On rails a port leads to its rail's leaf, so the only uplinks are those of the leaves. */
static void wire(lf_fabric_tier *links, const lf_tier *tier, double ratio, double cross_ratio)
{
    links->uplink_ratio = tier->rails == LF_RAILS_NONE ? ratio : 1;
    links->spine_ratio = tier->rails == LF_RAILS_NONE && cross_ratio == 1 ? 1 : ratio * cross_ratio;
    links->forwards = tier->rails == LF_RAILS_FORWARD;
}

bool lf_efficiency_exceeds_ports(const lf_profile *profile, int tier)
{
    const lf_parameter *efficiency = &profile->tiers[tier].comm_efficiency;
    return tier < MIN(profile->grid.network_dimensions, profile->grid.dimensions - 1) &&
           lf_parameter_is_fitted(efficiency) && efficiency->estimate.value > 1;
}

static lf_fabric_tier tier_of(const lf_profile *profile, int index, int launch)
{
    const lf_tier *tier = &profile->tiers[index];
    lf_link link = lf_launch_link(profile, index, launch);
    double static_cost_s = lf_or_else(link.static_cost_s, 0);
    bool timed = pairs_were_timed(profile, index);
    bool derated = (!timed && !lf_efficiency_exceeds_ports(profile, index)) ||
                   tier->comm_efficiency.source == LF_SOURCE_ASSUMED;
    bool call_per_step =
        timed && profile->stand_in && profile->comm_op_cost_s.source != LF_SOURCE_ASSUMED;
    lf_fabric_tier links = {
        .call_cost_s = call_per_step ? 0 : static_cost_s,
        .latency_s = link.latency_s + (call_per_step ? static_cost_s : 0),
        .bandwidth_bytes_ps = link.bandwidth_bytes_ps * lf_planes_up_share(tier),
        .efficiency = derated ? lf_or_else(link.efficiency, 1) : 1,
        .cross_rail_latency_s = lf_or_else(tier->cross_rail_latency_s.estimate.value, 0),
        .full_mesh = tier->type == LF_TIER_FULL_MESH,
    };
    wire(&links, tier, lf_or_else(tier->oversubscription.estimate.value, 1),
         lf_or_else(tier->cross_rail_oversubscription.estimate.value, 1));
    return links;
}

lf_fabric lf_fabric_of(const lf_profile *profile, int launch)
{
    lf_fabric fabric;
    fabric.grid = profile->grid;
    for (int tier = 0; tier < profile->grid.dimensions; tier++) {
        fabric.tiers[tier] = tier_of(profile, tier, launch);
    }
    return fabric;
}

static double unless_measured(const lf_parameter *parameter, double neutral)
{
    return parameter->source == LF_SOURCE_MEASURED ? neutral
                                                   : lf_or_else(parameter->estimate.value, neutral);
}

/* The formula sends all its bytes over the outermost tier. This gives the messages that really go
 * there, with a library that reduces and gathers inside a unit first, and their share of those
 * bytes. */
static lf_hop library_hop(const lf_members *members, lf_op op, double *share)
{
    int tier = members->shape->tier;
    int inside = members->most[tier];
    lf_hop hop = lf_outermost_hop(members, inside);
    switch (op) {
    case LF_OP_ALL_REDUCE:
    case LF_OP_ALL_GATHER:
    case LF_OP_REDUCE_SCATTER:
        hop.rail_tier = LF_SAME_RAIL;
        *share = (double)(members->size - inside) / (members->size - 1) / inside;
        return hop;
    case LF_OP_ALL_TO_ALL:
    case LF_OP_DISPATCH:
    case LF_OP_COMBINE:
        hop.spine_flows = members->shape->span[tier];
        *share = (double)(members->size - inside) / (members->size - 1);
        return hop;
    default:
        *share = 1;
        return lf_outermost_hop(members, 1);
    }
}

double lf_fabric_port_seconds(const lf_fabric *fabric, const lf_transfer *transfer)
{
    g_auto(lf_members) members;
    lf_members_init(&members, fabric, transfer);
    members.collective = false;
    double share = 1;
    lf_hop hop = library_hop(&members, transfer->op, &share);
    return share * lf_formula_traffic(transfer->op, members.size) * transfer->bytes /
           lf_time_hop(&members, hop).bandwidth_bytes_ps;
}

static bool shares_links(const lf_tier *tier)
{
    return tier->rails != LF_RAILS_NONE || tier->oversubscription.estimate.value > 1 ||
           tier->cross_rail_oversubscription.estimate.value > 1 ||
           tier->cross_rail_latency_s.estimate.value > 0;
}

lf_link lf_fabric_burden(const lf_profile *profile, const lf_transfer *transfer, lf_link link)
{
    int index = transfer->shape.tier;
    const lf_tier *tier = &profile->tiers[index];
    link.bandwidth_bytes_ps *= lf_planes_up_share(tier);
    if (!shares_links(tier) || transfer->shape.ranks < 2) {
        return link;
    }
    lf_fabric fabric = lf_fabric_of(profile, LF_ALL_LAUNCHES);
    lf_fabric_tier *links = &fabric.tiers[index];
    if (lf_op_is_collective(transfer->op) && tier->comm_efficiency.source == LF_SOURCE_MEASURED) {
        wire(links, tier, unless_measured(&tier->oversubscription, 1),
             unless_measured(&tier->cross_rail_oversubscription, 1));
        links->cross_rail_latency_s = unless_measured(&tier->cross_rail_latency_s, 0);
    }
    links->latency_s = 0;

    g_auto(lf_members) members;
    lf_members_init(&members, &fabric, transfer);
    double share = 1;
    lf_hop_cost cost = lf_time_hop(&members, library_hop(&members, transfer->op, &share));
    link.latency_s += cost.latency_s;
    double slowdown = lf_port_bandwidth(&members, index) / cost.bandwidth_bytes_ps;
    link.bandwidth_bytes_ps /= 1 + share * (slowdown - 1);
    return link;
}
