/* What a collective library does, after HCCL's manual: it works inside each server first, and then
 * between servers on every die's own port. Each level takes log2 steps (HCCL's NHR). */
#include "sim/network/fabric/algorithms.h"

/* Blocks of `inside` members, which make up `around` members, exchange over one tier. */
typedef struct {
    int inside;
    int around;
    lf_hop hop;
} level;

static bool has_levels(lf_op op)
{
    return lf_has_several_algorithms(op) || lf_is_all_to_all(op);
}

static level level_on(const lf_members *members, lf_op op, int tier, int inside, int around)
{
    if (!has_levels(op)) {
        return (level){1, members->size, lf_outermost_hop(members, 1)};
    }
    lf_hop hop = {tier, LF_SAME_RAIL, inside, members->shape->span[tier], 1};
    for (int rail = members->fabric->grid.dimensions - 1; lf_is_all_to_all(op) && rail > tier;
         rail--) {
        hop.rail_tier = members->shape->span[rail] > 1 ? rail : hop.rail_tier;
    }
    /* Groups that straddle a unit are two behind its uplink, and an all-to-all fills it. */
    if (members->copies > 1 && tier == members->shape->tier) {
        hop.uplink_flows = lf_is_all_to_all(op) ? members->unit[tier] : 2 * inside;
    }
    return (level){inside, around, hop};
}

/* The share of a rank's bus bytes that cross the level. After a reduction inside, or before a
 * gathering inside, the members of a block divide the block's bytes among them. */
static double bytes_share(const lf_members *members, lf_op op, level at)
{
    double share = (double)(at.around - at.inside) / (members->size - 1);
    return lf_has_several_algorithms(op) ? share * members->size / at.around / at.inside : share;
}

static double steps_of(lf_op op, level at)
{
    if (op == LF_OP_SENDRECV) {
        return 1;
    }
    /* All-reduce makes two passes, and a read is a request and its answer. */
    return (op == LF_OP_ALL_REDUCE || op == LF_OP_READ ? 2 : 1) *
           log2((double)at.around / at.inside);
}

static double level_seconds(const lf_members *members, lf_op op, level at, lf_hop_cost cost,
                            double bus_bytes)
{
    double steps_s = op == LF_OP_STREAM ? 0 : steps_of(op, at) * cost.latency_s;
    return steps_s + bytes_share(members, op, at) * bus_bytes / cost.bandwidth_bytes_ps;
}

/* On two whole NPUs or more, HCCL runs two rings in opposite directions. Each carries half the
 * bytes, and leaves an NPU by another of its dies. */
static int rings_inside(const lf_members *members, lf_op op, int tier)
{
    bool whole_npus = tier == members->fabric->grid.dimensions - 2 && members->block[tier] == 2;
    return members->fabric->double_ring && whole_npus && lf_has_several_algorithms(op) ? 2 : 1;
}

/* A server is one level, on the outermost of its tiers that the group uses. Where those links are
 * unknown, the ones between servers stand in. */
static double server_seconds(const lf_members *members, lf_op op, lf_hop_cost outside,
                             double bus_bytes)
{
    int tier = members->fabric->grid.network_dimensions;
    int around = lf_members_around(members, tier);
    if (around == 1) {
        return 0;
    }
    while (members->shape->span[tier] == 1) {
        tier++;
    }
    level at = level_on(members, op, tier, 1, around);
    int rings = rings_inside(members, op, tier);
    at.hop.uplink_flows = lf_is_all_to_all(op) ? members->most[tier] : rings;
    lf_hop_cost cost = lf_time_hop(members, at.hop);
    cost.latency_s = lf_or_else(cost.latency_s, outside.latency_s);
    cost.bandwidth_bytes_ps =
        lf_or_else(rings * cost.bandwidth_bytes_ps, outside.bandwidth_bytes_ps);
    return level_seconds(members, op, at, cost, bus_bytes);
}

double lf_library_seconds(const lf_members *members, lf_op op, double input_bytes)
{
    double bus_bytes = lf_bus_factor(op, members->size) * input_bytes;
    if (!has_levels(op)) {
        level whole = level_on(members, op, members->shape->tier, 1, members->size);
        return level_seconds(members, op, whole, lf_time_hop(members, whole.hop), bus_bytes);
    }
    double seconds = 0;
    lf_hop_cost cost = {NAN, NAN};
    for (int tier = members->shape->tier; tier < members->fabric->grid.network_dimensions; tier++) {
        level at =
            level_on(members, op, tier, members->block[tier], lf_members_around(members, tier));
        if (at.around > at.inside) {
            cost = lf_time_hop(members, at.hop);
            seconds += level_seconds(members, op, at, cost, bus_bytes);
        }
    }
    return seconds + server_seconds(members, op, cost, bus_bytes);
}

/* The fullest unit of the outermost tier, or a straddled part of one, against the rest. */
static level outermost_level(const lf_members *members, lf_op op)
{
    int tier = members->shape->tier;
    return level_on(members, op, tier,
                    members->copies > 1 ? members->block[tier] : members->most[tier],
                    members->size);
}

double lf_wire_seconds(const lf_fabric *fabric, const lf_transfer *transfer)
{
    g_auto(lf_members) members;
    lf_members_init(&members, fabric, transfer);
    members.collective = false;
    members.copies = 1;
    level at = outermost_level(&members, transfer->op);
    at.hop.rail_tier = LF_SAME_RAIL;
    return bytes_share(&members, transfer->op, at) * lf_bus_factor(transfer->op, members.size) *
           transfer->bytes / lf_time_hop(&members, at.hop).bandwidth_bytes_ps;
}

static bool shares_links(const lf_tier *tier)
{
    return tier->rails != LF_RAILS_NONE || tier->oversubscription.estimate.value > 1 ||
           tier->cross_rail_oversubscription.estimate.value > 1 ||
           tier->cross_rail_latency_s.estimate.value > 0;
}

lf_link lf_reference_link(const lf_profile *profile, const lf_transfer *transfer)
{
    int tier = transfer->shape.tier;
    lf_link link = lf_tier_link(profile, tier);
    link.bandwidth_bytes_ps *= lf_planes_up_share(&profile->tiers[tier]);
    if (!shares_links(&profile->tiers[tier])) {
        return link;
    }
    lf_network links = lf_network_of(profile);
    lf_fabric fabric = lf_fabric_of(profile, &links, LF_ALGORITHM_LIBRARY);
    g_auto(lf_members) members;
    lf_members_init(&members, &fabric, transfer);
    level at = outermost_level(&members, transfer->op);
    lf_hop_cost cost = lf_time_hop(&members, at.hop);
    double slowdown = lf_port_bandwidth(&members, tier) / cost.bandwidth_bytes_ps;
    link.latency_s = cost.latency_s;
    link.bandwidth_bytes_ps /= 1 + bytes_share(&members, transfer->op, at) * (slowdown - 1);
    return link;
}
