/* One prediction on a calibrated profile, and the curves that can serve it. */
#ifndef LINKFIT_SIM_NETWORK_PREDICT_QUERY_H
#define LINKFIT_SIM_NETWORK_PREDICT_QUERY_H

#include "sim/network/curve.h"
#include "sim/network/predict/predict.h"

typedef struct {
    const lf_profile *profile;
    lf_transfer transfer;
    int launch;
    /* Every curve of the operation and algorithm lies in this range, maybe among others. */
    const lf_curve *first;
    const lf_curve *end;
} lf_query;

lf_query lf_query_for(const lf_profile *profile, const lf_transfer *transfer, int launch);

/* Any other operation has one algorithm beside the library's, whatever name it ran under. */
static inline bool lf_has_several_algorithms(lf_op op)
{
    return op == LF_OP_ALL_REDUCE || op == LF_OP_ALL_GATHER || op == LF_OP_REDUCE_SCATTER;
}

static inline bool lf_query_takes(const lf_query *query, const lf_curve *curve)
{
    lf_algorithm wanted = query->transfer.algorithm;
    return curve->op == query->transfer.op &&
           (curve->algorithm == wanted ||
            (curve->algorithm != LF_ALGORITHM_LIBRARY && wanted != LF_ALGORITHM_LIBRARY &&
             !lf_has_several_algorithms(curve->op)));
}

static inline bool lf_query_crosses_servers(const lf_query *query)
{
    return query->transfer.shape.tier < query->profile->grid.network_dimensions;
}

/* Each gives the best curve of its sort, or NULL. For a pair, any pair of the tier is exact. */
const lf_curve *lf_exact_curve(const lf_query *query);
/* Of the largest group inside `shape`, and of the smallest around it, on tiers of like speed. */
const lf_curve *lf_curve_inside(const lf_query *query, const lf_shape *shape);
const lf_curve *lf_curve_around(const lf_query *query, const lf_shape *shape);
/* Of the most similar group, on a tier of like speed. */
const lf_curve *lf_nearest_curve(const lf_query *query);

/* By the query's launch where that measured here, and else pooled. */
lf_estimate lf_query_read(const lf_query *query, const lf_curve *curve, double bytes);

/* Libraries switch protocol by the whole buffer, and an all-gather's size is one shard of it. */
double lf_like_bytes(const lf_query *query, const lf_curve *curve);
/* The size at which the curve's group puts as much on each link as the query's does. */
double lf_same_traffic_bytes(const lf_query *query, const lf_curve *curve);
/* How much protocols, which change with the group, decide this time of the curve's: 1 within a few
 * times its least time, and towards 0 as the bytes take over. */
double lf_protocol_weight(const lf_curve *curve, double seconds);

#endif
