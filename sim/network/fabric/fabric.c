#include "sim/network/fabric/fabric.h"

#include "sim/network/fabric/algorithms.h"

static double algorithm_seconds(const lf_members *members, const lf_transfer *transfer,
                                lf_algorithm algorithm)
{
    double bytes = transfer->bytes * (transfer->op == LF_OP_ALL_GATHER ? members->size : 1);
    switch (algorithm) {
    case LF_ALGORITHM_RING:
        return lf_ring_seconds(members, transfer->op, bytes);
    case LF_ALGORITHM_DOUBLING:
        return lf_doubling_seconds(members, transfer->op, bytes);
    default:
        return lf_hierarchical_seconds(members, transfer->op, bytes);
    }
}

/* The algorithm whose steps take nearest to `target_s`; for a target of 0, the cheapest. */
static lf_algorithm nearest(const lf_members *members, const lf_transfer *transfer, double target_s,
                            double *seconds)
{
    lf_algorithm best = LF_ALGORITHM_RING;
    double least_miss = NAN;
    *seconds = NAN;
    for (lf_algorithm other = LF_ALGORITHM_RING; other <= LF_ALGORITHM_HIERARCHICAL; other++) {
        double other_s = algorithm_seconds(members, transfer, other);
        double miss = target_s > 0 ? fabs(log(other_s / target_s)) : other_s;
        if (miss < least_miss || isnan(least_miss)) {
            best = other;
            least_miss = miss;
            *seconds = other_s;
        }
    }
    return best;
}

static double steps_seconds(const lf_members *members, const lf_transfer *transfer)
{
    double seconds = NAN;
    switch (transfer->op) {
    case LF_OP_ALL_REDUCE:
    case LF_OP_ALL_GATHER:
    case LF_OP_REDUCE_SCATTER:
        if (transfer->algorithm != LF_ALGORITHM_LIBRARY &&
            transfer->algorithm != LF_ALGORITHM_AUTO) {
            return algorithm_seconds(members, transfer, transfer->algorithm);
        }
        nearest(members, transfer, 0, &seconds);
        return seconds;
    case LF_OP_ALL_TO_ALL:
    case LF_OP_DISPATCH:
    case LF_OP_COMBINE:
        return lf_pairwise_seconds(members, transfer->bytes);
    case LF_OP_SENDRECV:
        return lf_shift_seconds(members, transfer->bytes);
    default:
        return lf_hop_seconds(members, lf_outermost_hop(members, 1), transfer->bytes);
    }
}

bool lf_fabric_covers(lf_op op)
{
    return !lf_ops[op].rooted && !lf_op_is_compute(op);
}

double lf_fabric_seconds(const lf_fabric *fabric, const lf_transfer *transfer)
{
    if (transfer->shape.ranks < 2) {
        return 0;
    }
    if (!lf_fabric_covers(transfer->op)) {
        return NAN;
    }
    g_auto(lf_members) members;
    lf_members_init(&members, fabric, transfer);
    if (transfer->op == LF_OP_STREAM) {
        return transfer->bytes /
               lf_time_hop(&members, lf_outermost_hop(&members, 1)).bandwidth_bytes_ps;
    }
    return fabric->tiers[transfer->shape.tier].call_cost_s + steps_seconds(&members, transfer);
}

lf_algorithm lf_fabric_likeliest(const lf_fabric *fabric, const lf_transfer *transfer,
                                 double seconds)
{
    g_auto(lf_members) members;
    lf_members_init(&members, fabric, transfer);
    double steps_s = NAN;
    return nearest(&members, transfer, seconds - fabric->tiers[transfer->shape.tier].call_cost_s,
                   &steps_s);
}
