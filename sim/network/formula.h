/* msmodeling's formula: the latency, bandwidth and efficiency of a group's outermost tier give
 * the time of the whole operation. */
#ifndef LINKFIT_SIM_NETWORK_FORMULA_H
#define LINKFIT_SIM_NETWORK_FORMULA_H

#include "profiles/network.h"
#include "runs/op.h"

typedef struct {
    double static_cost_s;
    double latency_s;
    double bandwidth_bytes_ps;
    double efficiency;
    int mesh_ranks; /* of a full mesh, the ranks from that tier inwards; 0 for CLOS */
} lf_link;

lf_link lf_tier_link(const lf_profile *profile, int tier);
/* The static cost is included, except in a stream, whose messages overlap. */
double lf_formula_seconds(const lf_link *link, lf_op op, int ranks, double bytes);

#endif
