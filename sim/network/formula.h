/* msmodeling's three-number formula: the slowest tier prices the whole operation. */
#ifndef LINKFIT_SIM_NETWORK_FORMULA_H
#define LINKFIT_SIM_NETWORK_FORMULA_H

#include "profiles/profile.h"
#include "runs/group.h"
#include "runs/op.h"

typedef struct {
    double static_cost_s;
    double latency_s;
    double bandwidth_bytes_ps;
    double efficiency;
    int mesh_ranks; /* of a full mesh, the ranks from that tier inwards; 0 for CLOS */
} lf_link;

/* A profile's bandwidth is that of all planes, while a transfer gets those that are up. */
static inline double lf_planes_up_share(const lf_tier *tier)
{
    return tier->planes_down > 0 ? 1 - (double)tier->planes_down / tier->planes : 1;
}

lf_link lf_tier_link(const lf_profile *profile, int tier);
/* The static cost is included, except in a stream, whose messages overlap. */
double lf_formula_seconds(const lf_link *link, lf_op op, int ranks, double bytes);

/* What multiplies a link's latency, read off the formula itself. */
static inline double lf_formula_steps(lf_op op, int ranks)
{
    const lf_link unit = {.latency_s = 1, .bandwidth_bytes_ps = 1, .efficiency = 1};
    return lf_formula_seconds(&unit, op, ranks, 0);
}

/* The bytes that cross a rank's link for each byte that it passes in. */
static inline double lf_formula_traffic(lf_op op, int ranks)
{
    const lf_link unit = {.bandwidth_bytes_ps = 1, .efficiency = 1};
    return lf_formula_seconds(&unit, op, ranks, 1);
}

#endif
