#include "health/links/part.h"

#include "core/stats.h"

#include <math.h>

/* A scan loads an uplink fully in only some of its steps. */
#define LEAST_CROWDED_SHARE 0.25
#define FULL_LOAD_QUANTILE 0.9
enum { LEAST_CROWDED_PAIRS = 3 };

typedef struct {
    double share; /* of the retested pairs */
    double slowdown;
} crowding;

static bool is_crowded(const lf_pair *pair, double margin)
{
    return lf_timings_quantile(&pair->scan, 0.25) - lf_timings_quantile(&pair->alone, 0.75) >
           margin;
}

static crowding crowding_of(const lf_candidate_part *candidate, double margin)
{
    g_autofree double *excesses = g_new(double, candidate->count);
    size_t crowded = 0;
    int retested = 0;
    for (guint i = 0; i < candidate->count; i++) {
        const lf_pair *pair = candidate->members[i];
        retested += pair->alone.count > 0 && pair->scan.count > 0;
        if (is_crowded(pair, margin)) {
            excesses[crowded++] =
                lf_timings_quantile(&pair->scan, 0.5) - lf_timings_quantile(&pair->alone, 0.5);
        }
    }
    if (crowded < LEAST_CROWDED_PAIRS) {
        return (crowding){0, 1};
    }
    return (crowding){(double)crowded / retested,
                      exp(lf_quantile(excesses, crowded, FULL_LOAD_QUANTILE))};
}

static void forget_scan(const lf_candidate_part *candidate)
{
    for (guint i = 0; i < candidate->count; i++) {
        lf_pair *pair = candidate->members[i];
        pair->scan.count = 0;
        pair->set_aside = pair->alone.count == 0;
    }
}

/* One weak uplink also slows its peers' pairs to it, so the worst node is taken out first. */
static bool find_worst_node(const lf_search *search, const lf_candidates *nodes)
{
    const lf_candidate_part *worst = NULL;
    crowding most = {0, 1};
    for (guint i = 0; i < nodes->all->len; i++) {
        crowding seen = crowding_of(lf_candidate_at(nodes, i), search->margin);
        if (seen.share >= LEAST_CROWDED_SHARE && seen.share > most.share) {
            worst = lf_candidate_at(nodes, i);
            most = seen;
        }
    }
    if (worst) {
        lf_link_finding finding = lf_finding_of(search, worst, LF_SYMPTOM_CROWDED, most.slowdown);
        g_array_append_val(search->findings, finding);
        forget_scan(worst);
    }
    return worst != NULL;
}

/* Whether many of the pairs that are left took longer in the scan than pairs do alone. Few of them
 * were retested, so the retests may have missed that they are crowded too. */
static bool rest_is_slow(const lf_candidate_part *tier, double margin)
{
    g_autofree double *alone = g_new(double, tier->count);
    size_t retested = 0;
    for (guint i = 0; i < tier->count; i++) {
        if (tier->members[i]->alone.count > 0) {
            alone[retested++] = lf_timings_quantile(&tier->members[i]->alone, 0.75);
        }
    }
    double bar = lf_median(alone, retested) + margin;
    int left = 0;
    int slow = 0;
    for (guint i = 0; i < tier->count; i++) {
        left += tier->members[i]->scan.count > 0;
        slow += lf_timings_quantile(&tier->members[i]->scan, 0.25) > bar;
    }
    return slow >= LEAST_CROWDED_SHARE * left;
}

void lf_find_crowding(const lf_search *search)
{
    if (!search->probe->retested) {
        return;
    }
    g_auto(lf_candidates) tiers = lf_list_candidates(search, LF_SCOPE_TIER, LF_BOTH_WAYS);
    const lf_candidate_part *tier = lf_candidate_at(&tiers, 0);
    crowding overall = crowding_of(tier, search->margin);
    lf_link_finding everywhere = lf_finding_of(search, tier, LF_SYMPTOM_CROWDED, overall.slowdown);

    bool between_nodes = lf_tier_joins_nodes(search->grid, search->probe->tier);
    g_auto(lf_candidates) nodes = lf_list_candidates(search, LF_SCOPE_NODE, LF_BOTH_WAYS);
    guint found = 0;
    while (between_nodes && find_worst_node(search, &nodes)) {
        found++;
    }
    if (found == 0 && overall.share < LEAST_CROWDED_SHARE) {
        return;
    }
    /* Where most nodes are crowded it is how the fabric is built, and no one node's fault. */
    if (found == 0 || 2 * found > nodes.all->len || rest_is_slow(tier, search->margin)) {
        g_array_set_size(search->findings, search->findings->len - found);
        if (between_nodes) {
            g_array_append_val(search->findings, everywhere);
        } else {
            lf_note(search->notes,
                    "pairs of tier %d take up to %.2f times as long together as alone, so only "
                    "those that were measured alone are judged",
                    search->probe->tier, overall.slowdown);
        }
    }
    forget_scan(tier);
}
