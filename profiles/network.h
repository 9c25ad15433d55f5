/* The figures of a profile that the network's physics reads, without their sources. */
#ifndef LINKFIT_PROFILES_NETWORK_H
#define LINKFIT_PROFILES_NETWORK_H

#include "profiles/profile.h"
#include "runs/group.h"

/* NaN stands for an unknown latency, bandwidth or efficiency. */
typedef struct {
    double latency_s;
    double bandwidth_bytes_ps; /* of one port, over the planes that are up */
    double efficiency;
    double oversubscription;
    double cross_rail_latency_s;
    double cross_rail_oversubscription;
    lf_rails rails;
    lf_tier_type type;
} lf_tier_links;

typedef struct {
    int tier_count;
    double static_cost_s;
    lf_tier_links tiers[LF_MAX_DIMENSIONS];
} lf_network;

/* A profile's bandwidth is that of all planes, while a transfer gets those that are up. */
static inline double lf_planes_up_share(const lf_tier *tier)
{
    return tier->planes_down > 0 ? 1 - (double)tier->planes_down / tier->planes : 1;
}

lf_tier_links lf_tier_links_of(const lf_tier *tier);
lf_network lf_network_of(const lf_profile *profile);
/* The links on which the profile's curves were timed. In a what-if they are those of its base. */
lf_network lf_measured_network(const lf_profile *profile);

bool lf_tier_links_equal(const lf_tier_links *a, const lf_tier_links *b);
/* Whether the static cost differs, or any tier that a group of this shape uses. */
bool lf_networks_differ(const lf_network *a, const lf_network *b, const lf_shape *shape);
/* Whether any link figure was changed after the profile's curves were timed. */
bool lf_links_were_changed(const lf_profile *profile);

/* A copy that predicts by the same physics as `profile`, with no correction. Not for saving. */
lf_profile *lf_profile_without_curves(const lf_profile *profile);
/* The same with the datasheet's link figures, to compare a calibration with like for like. */
lf_profile *lf_profile_with_datasheet_links(const lf_profile *profile);

#endif
