/* The physics of the network: an algorithm is a series of steps, and a step costs what its busiest
 * link costs. docs/fabrics.md defines the algorithms and the wiring. */
#ifndef LINKFIT_SIM_NETWORK_FABRIC_FABRIC_H
#define LINKFIT_SIM_NETWORK_FABRIC_FABRIC_H

#include "profiles/calibration.h"
#include "sim/network/formula.h"
#include "sim/network/predict/predict.h"

typedef struct {
    double call_cost_s;        /* paid once by an operation whose outermost tier this is */
    double latency_s;          /* of one step */
    double bandwidth_bytes_ps; /* of one port, over the planes that are up */
    double efficiency;         /* the share of it that a collective's step gets */
    double uplink_ratio;       /* the ports of one node, or larger unit, over their shared uplink */
    double spine_ratio;        /* the ports of one rail over their uplink to the other rails */
    double cross_rail_latency_s;
    bool forwards; /* a message for another rail first moves inside its node */
    bool full_mesh;
} lf_fabric_tier;

typedef struct {
    lf_grid grid;
    bool double_ring; /* as in a calibration */
    lf_fabric_tier tiers[LF_MAX_DIMENSIONS];
} lf_fabric;

/* What a step of `algorithm` gets from `links`, on the grid of `profile`.
 * - The efficiency is the library's. Where pairs were timed, linkfit's own algorithms move at the
 *   pairs' bandwidth, and only a later change of the efficiency slows them.
 * - A device launches a whole algorithm at once, so the static cost is paid once. On a stand-in
 *   each step of linkfit's own algorithms is a call, and costs the measured one-way time. */
lf_fabric lf_fabric_of(const lf_profile *profile, const lf_network *links, lf_algorithm algorithm);

/* What `curve` timed, at this size. */
static inline lf_transfer lf_curve_transfer(const lf_curve *curve, double bytes)
{
    return (lf_transfer){.op = curve->op,
                         .shape = curve->shape,
                         .bytes = bytes,
                         .algorithm = curve->algorithm,
                         .method = curve->method,
                         .mode = curve->mode,
                         .concurrent = curve->concurrent};
}

/* Any other operation has at most one algorithm beside the library's, whatever name it ran under.
 */
static inline bool lf_has_several_algorithms(lf_op op)
{
    return op == LF_OP_ALL_REDUCE || op == LF_OP_ALL_GATHER || op == LF_OP_REDUCE_SCATTER;
}

static inline bool lf_is_all_to_all(lf_op op)
{
    return op == LF_OP_ALL_TO_ALL || op == LF_OP_DISPATCH || op == LF_OP_COMBINE;
}

/* The physics: all that a caller waits, or NaN where a tier in use is unknown. The algorithm is not
 * AUTO. `transfer->group` may be NULL, as for a curve, which has only a shape. A group that fills
 * its shape has a closed form; any other takes passes over its ranks. */
double lf_fabric_seconds(const lf_fabric *fabric, const lf_transfer *transfer);
/* The time that the bytes which must cross the group's outermost tier take on its ports and
 * uplinks. No algorithm is faster. */
double lf_wire_seconds(const lf_fabric *fabric, const lf_transfer *transfer);

/* The figures for msmodeling's formula: those of the group's outermost tier, slowed by what planes
 * down, shared uplinks and rails would add to a hierarchical collective. */
lf_link lf_reference_link(const lf_profile *profile, const lf_transfer *transfer);

#endif
