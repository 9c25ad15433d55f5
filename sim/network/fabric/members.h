/* A group as the fabric sees it: members in rising order, and the links that they share. */
#ifndef LINKFIT_SIM_NETWORK_FABRIC_MEMBERS_H
#define LINKFIT_SIM_NETWORK_FABRIC_MEMBERS_H

#include "sim/network/fabric/fabric.h"

#include <math.h>

typedef struct {
    const lf_fabric *fabric;
    const lf_shape *shape;
    lf_group_memo *memo; /* may be NULL */
    bool collective;
    int size;
    int *ranks;     /* NULL where the group fills its shape, which then says all */
    int copies;     /* this group and the concurrent ones that straddle units with it; else 1 */
    int copy_shift; /* the ranks from one copy to the next */
    int unit[LF_MAX_DIMENSIONS];             /* the ranks of the grid in one unit of each tier */
    int block[LF_MAX_DIMENSIONS];            /* as of lf_equal_blocks */
    int most[LF_MAX_DIMENSIONS];             /* the members in the fullest unit */
    double uplink_groups[LF_MAX_DIMENSIONS]; /* concurrent groups behind one uplink */
    int spine_groups[LF_MAX_DIMENSIONS];     /* and on one rail */
} lf_members;

void lf_members_init(lf_members *members, const lf_fabric *fabric, const lf_transfer *transfer);
void lf_members_clear(lf_members *members);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lf_members, lf_members_clear)

/* Indices past the last member go on through the copies. */
int lf_member_rank(const lf_members *members, int index);

/* The members in one block of the next tier outwards. */
static inline int lf_members_around(const lf_members *members, int tier)
{
    return tier == 0 ? members->size : members->block[tier - 1];
}

/* The blocks of `tier` in one of the next tier outwards. */
static inline int lf_members_span(const lf_members *members, int tier)
{
    return lf_members_around(members, tier) / members->block[tier];
}

double lf_port_bandwidth(const lf_members *members, int tier);

enum { LF_SAME_RAIL = -1 };

/* A message of one step, and the group's messages that share links with it, itself included. */
typedef struct {
    int tier;
    int rail_tier; /* which joins the sender to the die of its unit on the receiver's rail */
    int uplink_flows;
    int spine_flows;
    int port_flows; /* several only where dies forward through one another's ports */
} lf_hop;

typedef struct {
    double latency_s;
    double bandwidth_bytes_ps;
} lf_hop_cost;

/* A message over the group's outermost tier, between rails if its members are on several. */
lf_hop lf_outermost_hop(const lf_members *members, int uplink_flows);
lf_hop_cost lf_time_hop(const lf_members *members, lf_hop hop);

static inline double lf_hop_seconds(const lf_members *members, lf_hop hop, double bytes)
{
    lf_hop_cost cost = lf_time_hop(members, hop);
    return cost.latency_s + bytes / cost.bandwidth_bytes_ps;
}

/* Unlike fmax, it keeps an unknown time unknown. */
static inline double lf_slower(double a_s, double b_s)
{
    return a_s > b_s || isnan(a_s) ? a_s : b_s;
}

#endif
