/* One step of an uneven group, by following each of its messages. */
#ifndef LINKFIT_SIM_NETWORK_FABRIC_WALK_H
#define LINKFIT_SIM_NETWORK_FABRIC_WALK_H

#include "sim/network/fabric/members.h"

typedef enum {
    LF_PATTERN_ROTATE, /* i sends `distance` members on, around its block of `limit` */
    LF_PATTERN_SHIFT,  /* each digit of i moves on by that digit of `distance` */
} lf_pattern_kind;

typedef struct {
    lf_pattern_kind kind;
    int distance;
    int limit;
    int copies; /* of the group; the walk fills it in */
} lf_pattern;

/* The time of the slowest message. */
double lf_walk_seconds(const lf_members *members, lf_pattern pattern, double bytes);

#endif
