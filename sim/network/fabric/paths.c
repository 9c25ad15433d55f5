#include "sim/network/fabric/paths.h"

void lf_link_loads_clear(lf_link_loads *loads)
{
    for (int tier = 0; tier < LF_MAX_DIMENSIONS; tier++) {
        for (lf_shared_link kind = 0; kind < LF_SHARED_LINKS; kind++) {
            g_free(loads->flows[tier][kind]);
        }
    }
}

static int tier_between(const lf_members *members, int rank, int peer)
{
    int tier = 0;
    while (rank / members->unit[tier] == peer / members->unit[tier]) {
        tier++;
    }
    return tier;
}

/* A unit's uplinks go by its number, a rail's by its first rank, and a port by its rank. */
static int *flows_on(lf_link_loads *loads, int tier, lf_shared_link kind, int link)
{
    int **flows = &loads->flows[tier][kind];
    if (!*flows) {
        const lf_members *members = loads->members;
        int units =
            lf_member_rank(members, members->size * members->copies - 1) / members->unit[tier] + 1;
        *flows = g_new0(int, (size_t)(kind <= LF_UNIT_DOWN ? units : units * members->unit[tier]));
    }
    return *flows + link;
}

lf_path lf_path_between(lf_link_loads *loads, int sender, int receiver)
{
    const lf_members *members = loads->members;
    int rank = lf_member_rank(members, sender);
    int peer = lf_member_rank(members, receiver);
    int tier = tier_between(members, rank, peer);
    const lf_fabric_tier *links = &members->fabric->tiers[tier];
    int unit = members->unit[tier];
    int from_rail = rank % unit;
    int to_rail = peer % unit;
    lf_path path = {.tier = tier,
                    .rail_tier = from_rail == to_rail ? LF_SAME_RAIL
                                                      : tier_between(members, from_rail, to_rail)};
    if (links->uplink_ratio > 1) {
        path.flows[LF_UNIT_UP] = flows_on(loads, tier, LF_UNIT_UP, rank / unit);
        path.flows[LF_UNIT_DOWN] = flows_on(loads, tier, LF_UNIT_DOWN, peer / unit);
    }
    if (links->forwards) {
        path.flows[LF_FORWARDING_PORT] =
            flows_on(loads, tier, LF_FORWARDING_PORT, rank - from_rail + to_rail);
    } else if (links->spine_ratio > 1 && from_rail != to_rail) {
        int first_rank = rank - rank % (unit * members->fabric->grid.extent[tier]);
        path.flows[LF_RAIL_UP] = flows_on(loads, tier, LF_RAIL_UP, first_rank + from_rail);
        path.flows[LF_RAIL_DOWN] = flows_on(loads, tier, LF_RAIL_DOWN, first_rank + to_rail);
    }
    return path;
}
