#include "sim/network/fabric/algorithms.h"
#include "sim/network/fabric/walk.h"

/* Of the shifts of one digit, an uneven group has at most this many walked, evenly spaced. */
enum { MOST_WALKED_SHIFTS = 128 };

/* The steps in which `tier` has the outermost digit that moves, and `rail_tier` the next, for one
 * way of moving the inner digits. */
static double shifts_seconds(const lf_members *members, int tier, int rail_tier, double bytes)
{
    int shifts = lf_members_span(members, tier) - 1;
    int block = members->block[tier];
    if (!members->ranks) {
        return shifts *
               lf_hop_seconds(members, (lf_hop){tier, rail_tier, block, shifts + 1, 1}, bytes);
    }
    int inner_distance = rail_tier == LF_SAME_RAIL ? 0 : members->block[rail_tier];
    int walked = MIN(shifts, MOST_WALKED_SHIFTS);
    double seconds = 0;
    for (int i = 0; i < walked; i++) {
        int distance = (1 + i * shifts / walked) * block + inner_distance;
        seconds += lf_walk_seconds(
            members, (lf_pattern){.kind = LF_PATTERN_SHIFT, .distance = distance}, bytes);
    }
    return seconds * shifts / walked;
}

double lf_pairwise_seconds(const lf_members *members, double bytes)
{
    int dimensions = members->fabric->grid.dimensions;
    double slice = bytes / members->size;
    double seconds = 0;
    for (int tier = 0; tier < dimensions; tier++) {
        if (lf_members_span(members, tier) == 1) {
            continue;
        }
        seconds += shifts_seconds(members, tier, LF_SAME_RAIL, slice);
        for (int rail_tier = tier + 1; rail_tier < dimensions; rail_tier++) {
            int ways = lf_members_around(members, rail_tier) - members->block[rail_tier];
            if (ways > 0) {
                seconds += ways * shifts_seconds(members, tier, rail_tier, slice);
            }
        }
    }
    return seconds;
}
