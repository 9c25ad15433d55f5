#include "sim/network/fabric/walk.h"

#include "sim/network/fabric/paths.h"

/* What a step's time follows from, at any size: the busiest hop of each pair of tier and rail. */
typedef struct {
    lf_pattern pattern; /* first, so that a pointer to it is a key */
    int count;
    lf_hop hops[];
} walked_step;

static guint hash_pattern(gconstpointer key)
{
    const lf_pattern *pattern = key;
    return ((guint)pattern->limit * 8191 + (guint)pattern->distance) * 2 + pattern->kind;
}

static gboolean equal_patterns(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, sizeof(lf_pattern)) == 0;
}

static int peer_of(const lf_members *members, lf_pattern pattern, int index)
{
    if (pattern.kind == LF_PATTERN_ROTATE) {
        return index - index % pattern.limit + (index + pattern.distance) % pattern.limit;
    }
    int peer = 0;
    for (int tier = 0; tier < members->fabric->grid.dimensions; tier++) {
        int block = members->block[tier];
        peer += (index / block + pattern.distance / block) % lf_members_span(members, tier) * block;
    }
    return peer;
}

static void add_hop(walked_step *step, lf_hop hop)
{
    for (int i = 0; i < step->count; i++) {
        lf_hop *like = &step->hops[i];
        if (like->tier == hop.tier && like->rail_tier == hop.rail_tier) {
            like->uplink_flows = MAX(like->uplink_flows, hop.uplink_flows);
            like->spine_flows = MAX(like->spine_flows, hop.spine_flows);
            like->port_flows = MAX(like->port_flows, hop.port_flows);
            return;
        }
    }
    step->hops[step->count++] = hop;
}

static walked_step *walk(const lf_members *members, lf_pattern pattern)
{
    size_t tiers = (size_t)members->fabric->grid.dimensions;
    walked_step *step = g_malloc(sizeof *step + tiers * tiers * sizeof(lf_hop));
    *step = (walked_step){.pattern = pattern};
    g_auto(lf_link_loads) loads = {.members = members, .grain = 1};
    int senders = members->size * members->copies;
    g_autofree lf_path *paths = g_new(lf_path, (size_t)senders);
    for (int index = 0; index < senders; index++) {
        int member = index % members->size;
        paths[index] =
            lf_path_between(&loads, index, index - member + peer_of(members, pattern, member));
        lf_path_load(&paths[index], 1);
    }
    for (int index = 0; index < senders; index++) {
        add_hop(step, lf_path_hop(&loads, &paths[index]));
    }
    return step;
}

static double slowest_hop_seconds(const lf_members *members, const walked_step *step, double bytes)
{
    double seconds = 0;
    for (int i = 0; i < step->count; i++) {
        seconds = lf_slower(seconds, lf_hop_seconds(members, step->hops[i], bytes));
    }
    return seconds;
}

double lf_walk_seconds(const lf_members *members, lf_pattern pattern, double bytes)
{
    lf_group_memo *memo = members->memo;
    pattern.copies = members->copies;
    if (!memo) {
        g_autofree walked_step *step = walk(members, pattern);
        return slowest_hop_seconds(members, step, bytes);
    }
    if (!memo->steps) {
        memo->steps = g_hash_table_new_full(hash_pattern, equal_patterns, g_free, NULL);
    }
    walked_step *step = g_hash_table_lookup(memo->steps, &pattern);
    if (!step) {
        step = walk(members, pattern);
        g_hash_table_add(memo->steps, step);
    }
    return slowest_hop_seconds(members, step, bytes);
}
