#include "sim/network/fabric/algorithms.h"
#include "sim/network/fabric/walk.h"

/* Members that reach the rings between nodes in several waves, each `gap_s` after the last. */
typedef struct {
    int waves;
    double gap_s;
} stagger;

/* One step of the parallel rings that run through tiers `outer` to `inner`. */
static double step_seconds(const lf_members *members, int outer, int inner, double bytes)
{
    int rings = members->block[inner];
    int around = lf_members_around(members, outer);
    if (members->ranks) {
        return lf_walk_seconds(
            members, (lf_pattern){.kind = LF_PATTERN_ROTATE, .distance = rings, .limit = around},
            bytes);
    }
    /* A ring leaves a unit from its last member and enters the next at its first. */
    double seconds = 0;
    int rail_tier = LF_SAME_RAIL;
    for (int tier = inner; tier >= outer; tier--) {
        int span = members->shape->span[tier];
        if (span > 1) {
            bool closes_here = lf_members_around(members, tier) == around;
            lf_hop hop = {tier, rail_tier, rings, closes_here ? span : span - 1, 1};
            seconds = lf_slower(seconds, lf_hop_seconds(members, hop, bytes));
            rail_tier = tier;
        }
    }
    return seconds;
}

static int innermost(const lf_members *members)
{
    return members->fabric->grid.dimensions - 1;
}

static int passes(lf_op op)
{
    return op == LF_OP_ALL_REDUCE ? 2 : 1;
}

/* One pass of the ring through every tier from `outer` inwards. */
static double inner_ring_seconds(const lf_members *members, int outer, double bytes)
{
    int size = lf_members_around(members, outer);
    return size > 1 ? (size - 1) * step_seconds(members, outer, innermost(members), bytes / size)
                    : 0;
}

double lf_shift_seconds(const lf_members *members, double bytes)
{
    return step_seconds(members, 0, innermost(members), bytes);
}

double lf_ring_seconds(const lf_members *members, lf_op op, double bytes)
{
    return passes(op) * inner_ring_seconds(members, 0, bytes);
}

/* With eager sends a member waits only for what it receives, so it leaves the node's ring sooner
 * if its neighbour is on the same board. */
static stagger stagger_after_node_ring(const lf_members *members, double bytes)
{
    int boards = members->fabric->grid.network_dimensions;
    int dies = innermost(members);
    double message = bytes / lf_members_around(members, boards);
    if (boards >= dies || message >= LF_EAGER_LIMIT_BYTES ||
        lf_members_span(members, boards) == 1 || lf_members_span(members, dies) == 1) {
        return (stagger){1, 0};
    }
    double far_s = lf_hop_seconds(members, (lf_hop){boards, LF_SAME_RAIL, 1, 1, 1}, message);
    double near_s = lf_hop_seconds(members, (lf_hop){dies, LF_SAME_RAIL, 1, 1, 1}, message);
    return (stagger){lf_members_span(members, dies), fabs(far_s - near_s)};
}

/* A wave has the uplink to itself while the others wait out their latency. */
static double staggered_step_seconds(const lf_members *members, int tier, stagger start,
                                     double bytes)
{
    double together_s = step_seconds(members, tier, tier, bytes);
    if (start.waves == 1 || members->fabric->tiers[tier].uplink_ratio <= 1 || bytes == 0) {
        return together_s;
    }
    lf_members wave = *members;
    wave.uplink_groups[tier] /= start.waves;
    double apart_s = step_seconds(&wave, tier, tier, bytes);
    double apart_wire_s = apart_s - step_seconds(members, tier, tier, 0);
    double share_apart = start.gap_s < apart_wire_s ? start.gap_s / apart_wire_s : 1;
    return together_s + share_apart * (apart_s - together_s);
}

double lf_hierarchical_seconds(const lf_members *members, lf_op op, double bytes)
{
    int network_tiers = members->fabric->grid.network_dimensions;
    double seconds = inner_ring_seconds(members, network_tiers, bytes);
    stagger start =
        op == LF_OP_ALL_GATHER ? (stagger){1, 0} : stagger_after_node_ring(members, bytes);
    for (int tier = 0; tier < network_tiers; tier++) {
        int steps = lf_members_span(members, tier) - 1;
        if (steps > 0) {
            double message = bytes / lf_members_around(members, tier);
            seconds += steps * staggered_step_seconds(members, tier, start, message);
        }
    }
    return passes(op) * seconds;
}
