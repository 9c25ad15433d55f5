#include "sim/network/formula.h"

#include <math.h>

lf_link lf_tier_link(const lf_profile *profile, int tier)
{
    const lf_tier *links = &profile->tiers[tier];
    return (lf_link){
        .static_cost_s = profile->comm_op_cost_s.estimate.value,
        .latency_s = links->latency_s.estimate.value,
        .bandwidth_bytes_ps = links->bandwidth_bytes_ps.estimate.value,
        .efficiency = links->comm_efficiency.estimate.value,
        .mesh_ranks =
            links->type == LF_TIER_FULL_MESH ? lf_grid_stride(&profile->grid, tier - 1) : 0,
    };
}

static double collective_seconds(lf_op op, double ranks, double latency_s, double buffer_s)
{
    double tree_s = latency_s * log2(ranks);
    double others = (ranks - 1) / ranks;
    switch (op) {
    case LF_OP_ALL_REDUCE:
        return 2 * fmin((ranks - 1) * latency_s + others * buffer_s, tree_s + buffer_s);
    case LF_OP_ALL_GATHER:
        return tree_s + (ranks - 1) * buffer_s;
    case LF_OP_BROADCAST:
        return tree_s + buffer_s;
    case LF_OP_SENDRECV:
        return latency_s + buffer_s;
    default: /* each rank, or the root, keeps its own share and sends the rest */
        return tree_s + others * buffer_s;
    }
}

double lf_formula_seconds(const lf_link *link, lf_op op, int ranks, double bytes)
{
    double wire_s = bytes / link->bandwidth_bytes_ps;
    if (op == LF_OP_STREAM) {
        return wire_s;
    }
    if (lf_op_is_point_to_point(op)) {
        /* A read is a request and its answer. */
        return link->static_cost_s + (op == LF_OP_READ ? 2 : 1) * link->latency_s + wire_s;
    }
    /* A full mesh is rated with all peers active; a smaller group uses fewer of its links. */
    double mesh_share = link->mesh_ranks ? (ranks - 1.0) / (link->mesh_ranks - 1.0) : 1;
    return link->static_cost_s +
           collective_seconds(op, ranks, link->latency_s, wire_s / (link->efficiency * mesh_share));
}
