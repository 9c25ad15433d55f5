#include "health/links/part.h"

#include <gsl/gsl_cdf.h>

typedef struct {
    lf_part part;
    lf_pair *pair;
} membership;

bool lf_tier_joins_nodes(const lf_grid *grid, int tier)
{
    return tier < grid->network_dimensions && !grid->flat;
}

static int end_of(lf_scope scope, const lf_grid *grid, int rank)
{
    return scope >= LF_SCOPE_RANK ? rank : rank / lf_grid_ranks_per_node(grid);
}

bool lf_part_sends(const lf_part *part, const lf_grid *grid, const lf_pair *pair)
{
    return end_of(part->scope, grid, pair->from) == part->first;
}

static void enrol(GArray *members, lf_part part, lf_direction wanted, bool sends, lf_pair *pair)
{
    if (wanted == LF_BOTH_WAYS || (wanted == LF_SENDING) == sends) {
        membership member = {part, pair};
        g_array_append_val(members, member);
    }
}

static void enrol_pair(GArray *members, const lf_grid *grid, lf_scope scope, lf_direction direction,
                       lf_pair *pair)
{
    int from = end_of(scope, grid, pair->from);
    int to = end_of(scope, grid, pair->to);
    if (scope == LF_SCOPE_TIER) {
        enrol(members, (lf_part){scope, 0, -1}, LF_BOTH_WAYS, true, pair);
    } else if (scope == LF_SCOPE_PATH || scope == LF_SCOPE_LINK) {
        if (from != to) {
            enrol(members, (lf_part){scope, MIN(from, to), MAX(from, to)}, direction, from < to,
                  pair);
        }
    } else if (from != to || direction == LF_BOTH_WAYS) {
        enrol(members, (lf_part){scope, from, -1}, direction, true, pair);
        if (from != to) {
            enrol(members, (lf_part){scope, to, -1}, direction, false, pair);
        }
    }
}

static int by_part(const void *a, const void *b)
{
    const lf_part *left = &((const membership *)a)->part;
    const lf_part *right = &((const membership *)b)->part;
    return left->first != right->first ? left->first - right->first : left->second - right->second;
}

lf_candidates lf_list_candidates(const lf_search *search, lf_scope scope, lf_direction direction)
{
    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(membership));
    bool has_nodes =
        lf_tier_joins_nodes(search->grid, 0) && lf_grid_ranks_per_node(search->grid) > 1;
    bool exists = has_nodes || (scope != LF_SCOPE_NODE && scope != LF_SCOPE_PATH);
    for (guint i = 0; exists && i < search->probe->pairs->len; i++) {
        lf_pair *pair = lf_probe_pair(search->probe, i);
        if (!pair->set_aside) {
            enrol_pair(members, search->grid, scope, direction, pair);
        }
    }
    g_array_sort(members, by_part);

    lf_candidates candidates = {g_array_new(FALSE, FALSE, sizeof(lf_candidate_part)),
                                g_new(lf_pair *, members->len)};
    for (guint i = 0; i < members->len; i++) {
        const membership *member = &g_array_index(members, membership, i);
        candidates.storage[i] = member->pair;
        if (i == 0 || by_part(member - 1, member) != 0) {
            lf_candidate_part next = {member->part, direction, candidates.storage + i, 0};
            g_array_append_val(candidates.all, next);
        }
        lf_candidate_at(&candidates, candidates.all->len - 1)->count++;
    }
    return candidates;
}

void lf_candidates_clear(lf_candidates *candidates)
{
    g_clear_pointer(&candidates->all, g_array_unref);
    g_clear_pointer(&candidates->storage, g_free);
}

lf_link_finding lf_finding_of(const lf_search *search, const lf_candidate_part *candidate,
                              lf_symptom_kind kind, double slowdown)
{
    const lf_probe *probe = search->probe;
    lf_symptom symptom = {.kind = kind,
                          .tier = probe->tier,
                          .op = probe->op,
                          .bytes = probe->bytes,
                          .latency_bound = probe->latency_bound,
                          .direction = candidate->direction,
                          .slowdown = slowdown};
    for (guint i = 0; i < candidate->count; i++) {
        const lf_pair *pair = candidate->members[i];
        if (!pair->set_aside) {
            symptom.pairs++;
            symptom.timings += pair->scan.count + pair->alone.count;
            symptom.retested = symptom.retested || pair->alone.count > 0;
        }
    }
    return (lf_link_finding){candidate->part, symptom, true};
}

void lf_set_aside(const lf_candidate_part *candidate)
{
    for (guint i = 0; i < candidate->count; i++) {
        candidate->members[i]->set_aside = true;
    }
}

double lf_chance_of_so_many(int64_t late, int64_t count, int64_t other_late, int64_t other_count)
{
    if (late == 0) {
        return 1;
    }
    int64_t all_late = late + other_late;
    return gsl_cdf_hypergeometric_Q((unsigned)(late - 1), (unsigned)all_late,
                                    (unsigned)(count + other_count - all_late), (unsigned)count);
}
