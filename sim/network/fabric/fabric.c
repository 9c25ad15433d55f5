#include "sim/network/fabric/fabric.h"

#include "sim/network/fabric/algorithms.h"

/* On rails a port leads to its rail's leaf, so the only uplinks are those of the leaves. */
static lf_fabric_tier wired(const lf_tier_links *tier, double static_cost_s)
{
    bool has_spine = tier->rails != LF_RAILS_NONE || tier->cross_rail_oversubscription > 1;
    return (lf_fabric_tier){
        .call_cost_s = static_cost_s,
        .latency_s = tier->latency_s,
        .bandwidth_bytes_ps = tier->bandwidth_bytes_ps,
        .efficiency = tier->efficiency,
        .uplink_ratio = tier->rails == LF_RAILS_NONE ? tier->oversubscription : 1,
        .spine_ratio = has_spine ? tier->oversubscription * tier->cross_rail_oversubscription : 1,
        .cross_rail_latency_s = tier->cross_rail_latency_s,
        .forwards = tier->rails == LF_RAILS_FORWARD,
        .full_mesh = tier->type == LF_TIER_FULL_MESH,
    };
}

static void leave_library_out(lf_fabric *fabric, const lf_profile *profile)
{
    lf_network measured = lf_measured_network(profile);
    for (int index = 0; index < fabric->grid.dimensions; index++) {
        lf_fabric_tier *tier = &fabric->tiers[index];
        bool timed = !isnan(lf_reached_bytes_ps(profile->calibration, index, LF_POINT_TO_POINT));
        tier->efficiency =
            fmin(tier->efficiency / (timed ? measured.tiers[index].efficiency : 1), 1);
        if (timed && profile->stand_in) {
            tier->latency_s += tier->call_cost_s;
            tier->call_cost_s = 0;
        }
    }
}

lf_fabric lf_fabric_of(const lf_profile *profile, const lf_network *links, lf_algorithm algorithm)
{
    lf_fabric fabric;
    fabric.grid = profile->grid;
    fabric.double_ring = profile->calibration && profile->calibration->double_ring;
    for (int tier = 0; tier < profile->grid.dimensions; tier++) {
        fabric.tiers[tier] = wired(&links->tiers[tier], links->static_cost_s);
    }
    if (algorithm != LF_ALGORITHM_LIBRARY) {
        leave_library_out(&fabric, profile);
    }
    return fabric;
}

static double steps_seconds(const lf_members *members, const lf_transfer *transfer)
{
    lf_op op = transfer->op;
    if (transfer->algorithm == LF_ALGORITHM_LIBRARY) {
        return lf_library_seconds(members, op, transfer->bytes);
    }
    if (!lf_has_several_algorithms(op)) {
        return lf_is_all_to_all(op) ? lf_pairwise_seconds(members, transfer->bytes)
                                    : lf_shift_seconds(members, transfer->bytes);
    }
    double bytes = transfer->bytes * (op == LF_OP_ALL_GATHER ? members->size : 1);
    switch (transfer->algorithm) {
    case LF_ALGORITHM_RING:
        return lf_ring_seconds(members, op, bytes);
    case LF_ALGORITHM_DOUBLING:
        return lf_doubling_seconds(members, op, bytes);
    default:
        return lf_hierarchical_seconds(members, op, bytes);
    }
}

double lf_fabric_seconds(const lf_fabric *fabric, const lf_transfer *transfer)
{
    g_auto(lf_members) members;
    lf_members_init(&members, fabric, transfer);
    /* The messages of a stream overlap, and with them the calls. */
    double call_s =
        transfer->op == LF_OP_STREAM ? 0 : fabric->tiers[transfer->shape.tier].call_cost_s;
    return call_s + steps_seconds(&members, transfer);
}
