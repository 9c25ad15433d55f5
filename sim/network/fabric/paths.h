/* The links that one message takes, and how many others it meets on them. */
#ifndef LINKFIT_SIM_NETWORK_FABRIC_PATHS_H
#define LINKFIT_SIM_NETWORK_FABRIC_PATHS_H

#include "sim/network/fabric/members.h"

/* A message takes the uplinks of two units and, between rails, those of two rails. Where
 * dies forward, it leaves its unit by the port on the receiver's rail. */
typedef enum {
    LF_UNIT_UP,
    LF_UNIT_DOWN,
    LF_RAIL_UP,
    LF_RAIL_DOWN,
    LF_FORWARDING_PORT,
    LF_SHARED_LINKS
} lf_shared_link;

typedef struct {
    int tier;
    int rail_tier;
    int *flows[LF_SHARED_LINKS]; /* the count on each link; NULL where that is never the limit */
} lf_path;

/* The messages under way on every link that several can share. */
typedef struct {
    const lf_members *members;
    int grain; /* a message stands for those of this many neighbours, each on its own rail */
    int *flows[LF_MAX_DIMENSIONS][LF_SHARED_LINKS];
} lf_link_loads;

void lf_link_loads_clear(lf_link_loads *loads);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lf_link_loads, lf_link_loads_clear)

/* Between two members. It is valid until `loads` is cleared. */
lf_path lf_path_between(lf_link_loads *loads, int sender, int receiver);

/* `change` is 1 as a message starts to flow, and -1 as it arrives. */
static inline void lf_path_load(const lf_path *path, int change)
{
    for (lf_shared_link kind = 0; kind < LF_SHARED_LINKS; kind++) {
        if (path->flows[kind]) {
            *path->flows[kind] += change;
        }
    }
}

/* The path under its present load. */
static inline lf_hop lf_path_hop(const lf_link_loads *loads, const lf_path *path)
{
    int *const *flows = path->flows;
    lf_hop hop = {.tier = path->tier, .rail_tier = path->rail_tier};
    if (flows[LF_UNIT_UP]) {
        hop.uplink_flows = MAX(*flows[LF_UNIT_UP], *flows[LF_UNIT_DOWN]) * loads->grain;
    }
    if (flows[LF_RAIL_UP]) {
        hop.spine_flows = MAX(*flows[LF_RAIL_UP], *flows[LF_RAIL_DOWN]);
    }
    if (flows[LF_FORWARDING_PORT]) {
        hop.port_flows = *flows[LF_FORWARDING_PORT];
    }
    return hop;
}

#endif
