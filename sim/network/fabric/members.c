#include "sim/network/fabric/members.h"

#include "runs/blocks.h"

#include <gsl/gsl_sort_int.h>

/* The rank at `position` among all those that the spans allow. */
static int rank_in_shape(const lf_members *members, int position)
{
    int rank = 0;
    for (int tier = members->fabric->grid.dimensions - 1; position > 0; tier--) {
        rank += position % members->shape->span[tier] * members->unit[tier];
        position /= members->shape->span[tier];
    }
    return rank;
}

/* Where only the shape is known, the members are spread evenly over it. */
static int *list_ranks(const lf_members *members, const lf_group *group, int64_t positions)
{
    int *ranks = g_new(int, (size_t)members->size);
    bool rising = true;
    for (int i = 0; i < members->size; i++) {
        ranks[i] =
            group ? group->ranks[i] : rank_in_shape(members, (int)(i * positions / members->size));
        rising = rising && (i == 0 || ranks[i - 1] < ranks[i]);
    }
    if (!rising) {
        gsl_sort_int(ranks, 1, (size_t)members->size);
    }
    return ranks;
}

static int fullest_unit(const lf_members *members, int unit)
{
    int most = 1;
    for (int i = 1; i < members->size; i++) {
        most += members->ranks[i] / unit == members->ranks[i - most] / unit;
    }
    return most;
}

/* Like groups fill a unit first and further units next, as parallel layouts place them. */
static void share_links(lf_members *members, int concurrent)
{
    const lf_grid *grid = &members->fabric->grid;
    for (int tier = 0; tier < grid->dimensions; tier++) {
        members->uplink_groups[tier] = 1;
        members->spine_groups[tier] = 1;
        if (concurrent > 1) {
            int inside = MIN(concurrent, members->unit[tier] / members->most[tier]);
            members->uplink_groups[tier] = inside;
            members->spine_groups[tier] =
                MIN(concurrent / inside, grid->extent[tier] / members->shape->span[tier]);
        }
    }
}

/* A group that ends partway through a unit shares that unit's uplink with the next group, which
 * lies otherwise in its units. So the groups are followed together, until the pattern repeats. */
static void add_straddling_copies(lf_members *members, int concurrent)
{
    int tier = members->shape->tier;
    int stride = members->ranks[1] - members->ranks[0];
    int last = members->ranks[members->size - 1];
    int interleaved = MIN(concurrent, stride);
    int room = lf_grid_ranks(&members->fabric->grid) - last;
    members->copy_shift = last - members->ranks[0] + stride;
    while (members->fabric->tiers[tier].uplink_ratio > 1 &&
           members->copies < concurrent / interleaved &&
           members->copies * members->copy_shift % members->unit[tier] != 0 &&
           members->copies * members->copy_shift < room) {
        members->copies++;
        members->uplink_groups[tier] = interleaved;
    }
}

void lf_members_init(lf_members *members, const lf_fabric *fabric, const lf_transfer *transfer)
{
    const lf_grid *grid = &fabric->grid;
    members->fabric = fabric;
    members->shape = &transfer->shape;
    members->memo = transfer->group ? transfer->memo : NULL;
    members->collective = lf_op_is_collective(transfer->op);
    members->size = transfer->shape.ranks;
    members->ranks = NULL;
    members->copies = 1;
    int unit = 1;
    int positions = 1;
    for (int tier = grid->dimensions - 1; tier >= 0; tier--) {
        members->unit[tier] = unit;
        members->block[tier] = positions;
        members->most[tier] = positions;
        unit *= grid->extent[tier];
        positions *= transfer->shape.span[tier];
    }
    if (positions != members->size) {
        members->ranks = list_ranks(members, transfer->group, positions);
        lf_equal_blocks(grid, members->ranks, members->size, members->block);
        for (int tier = 0; tier < grid->dimensions; tier++) {
            members->most[tier] = fullest_unit(members, members->unit[tier]);
        }
    }
    share_links(members, transfer->concurrent);
    if (members->ranks && transfer->concurrent > 1) {
        add_straddling_copies(members, transfer->concurrent);
    }
}

void lf_members_clear(lf_members *members)
{
    g_free(members->ranks);
}

int lf_member_rank(const lf_members *members, int index)
{
    if (index >= members->size) {
        return members->ranks[index % members->size] + index / members->size * members->copy_shift;
    }
    return members->ranks ? members->ranks[index] : rank_in_shape(members, index);
}

lf_hop lf_outermost_hop(const lf_members *members, int uplink_flows)
{
    lf_hop hop = {members->shape->tier, LF_SAME_RAIL, uplink_flows, 1, 1};
    for (int tier = members->fabric->grid.dimensions - 1; tier > hop.tier; tier--) {
        hop.rail_tier = members->shape->span[tier] > 1 ? tier : hop.rail_tier;
    }
    return hop;
}

/* A port of a full mesh is one link to each other rank; a group uses those between its members. */
double lf_port_bandwidth(const lf_members *members, int tier)
{
    const lf_fabric_tier *links = &members->fabric->tiers[tier];
    double bandwidth_bytes_ps =
        links->bandwidth_bytes_ps * (members->collective ? links->efficiency : 1);
    if (!links->full_mesh) {
        return bandwidth_bytes_ps;
    }
    int peers = (tier == 0 ? members->size : members->most[tier - 1]) - 1;
    int mesh_peers = members->unit[tier] * members->fabric->grid.extent[tier] - 1;
    return bandwidth_bytes_ps * MAX(peers, 1) / mesh_peers;
}

lf_hop_cost lf_time_hop(const lf_members *members, lf_hop hop)
{
    int tier = hop.tier;
    const lf_fabric_tier *links = &members->fabric->tiers[tier];
    lf_hop_cost cost = {links->latency_s, lf_port_bandwidth(members, tier)};
    double slowdown = MAX(hop.port_flows, 1);
    if (links->uplink_ratio > 1) {
        double share =
            (double)hop.uplink_flows * members->uplink_groups[tier] / members->unit[tier];
        slowdown = MAX(slowdown, MIN(share, 1) * links->uplink_ratio);
    }
    if (hop.rail_tier != LF_SAME_RAIL) {
        cost.latency_s += links->cross_rail_latency_s;
        if (links->forwards) {
            cost.latency_s += members->fabric->tiers[hop.rail_tier].latency_s;
            slowdown = lf_slower(slowdown, cost.bandwidth_bytes_ps /
                                               lf_port_bandwidth(members, hop.rail_tier));
        } else {
            double share = (double)hop.spine_flows * members->spine_groups[tier] /
                           members->fabric->grid.extent[tier];
            slowdown = fmax(slowdown, share * links->spine_ratio);
        }
    }
    cost.bandwidth_bytes_ps /= slowdown;
    return cost;
}
