/* The topology-aware model: an algorithm is a series of steps, and a step costs what its busiest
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
    lf_fabric_tier tiers[LF_MAX_DIMENSIONS];
} lf_fabric;

/* What a step costs on each tier of `profile`, pooled or by one launch's own fit.
 * - Where transfers between two ranks were timed, a step moves at their bandwidth: a fitted
 *   efficiency describes the library's algorithm, not this one. Elsewhere the efficiency applies,
 *   up to 1 between servers, as does one that was set by hand.
 * - A device launches a whole algorithm at once, so the static cost is paid once. On a stand-in
 *   every step is a call of its own, and costs the measured one-way time. */
lf_fabric lf_fabric_of(const lf_profile *profile, int launch);

/* Whether a tier between servers has a fitted efficiency above 1. That is the work of the library's
 * algorithm, and no single step or transfer gets it. */
bool lf_efficiency_exceeds_ports(const lf_profile *profile, int tier);
/* The time of the bytes that a collective must send over its outermost tier, at full bandwidth. */
double lf_fabric_port_seconds(const lf_fabric *fabric, const lf_transfer *transfer);

/* What `curve` timed, at this size and by this algorithm. */
static inline lf_transfer lf_curve_transfer(const lf_curve *curve, double bytes,
                                            lf_algorithm algorithm)
{
    return (lf_transfer){.op = curve->op,
                         .shape = curve->shape,
                         .bytes = bytes,
                         .algorithm = algorithm,
                         .concurrent = curve->concurrent};
}

/* False for broadcast, scatter and the compute probes, which have no algorithm here. */
bool lf_fabric_covers(lf_op op);

/* All that a caller waits; NaN where a tier in use is unknown. LIBRARY counts as AUTO, and any
 * all-to-all is pairwise. `transfer->group` may be NULL, as for a curve, which has only a shape.
 * A group that fills its shape is priced in closed form; any other takes passes over its ranks. */
double lf_fabric_seconds(const lf_fabric *fabric, const lf_transfer *transfer);
/* The algorithm whose time is nearest to `seconds`: a guess at what a measured library runs. */
lf_algorithm lf_fabric_likeliest(const lf_fabric *fabric, const lf_transfer *transfer,
                                 double seconds);

/* A tier's three numbers by one launch's own fit, and pooled where that launch has none. */
lf_link lf_launch_link(const lf_profile *profile, int tier, int launch);
/* The library's operation by the three numbers: `link` as slowed by planes down, shared uplinks
 * and rails. It is unchanged without such settings, and by those that were measured together with
 * the efficiency, which holds their effect already. Never apply it to a measured curve. */
lf_link lf_fabric_burden(const lf_profile *profile, const lf_transfer *transfer, lf_link link);

#endif
