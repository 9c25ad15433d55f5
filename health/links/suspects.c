#include "health/links/part.h"

#include "core/stats.h"

#include <math.h>

/* More links than this that rest on one timing each are stray timings, not so many faults. */
enum { MOST_LONE_TIMINGS = 3 };

const char *const lf_suspect_kind_names[] = {"link", "rank", "node", "uplink", NULL};
const char *const lf_symptom_kind_names[] = {"slow", "intermittent", "crowded", NULL};
const char *const lf_direction_names[] = {"both", "sending", "receiving", NULL};

static lf_link_finding *finding_at(const GArray *findings, guint index)
{
    return &g_array_index(findings, lf_link_finding, index);
}

static void distrust_lone_timings(GArray *findings)
{
    int lone = 0;
    for (guint i = 0; i < findings->len; i++) {
        lone += finding_at(findings, i)->symptom.timings == 1;
    }
    for (guint i = 0; lone > MOST_LONE_TIMINGS && i < findings->len; i++) {
        finding_at(findings, i)->confirmed &= finding_at(findings, i)->symptom.timings > 1;
    }
}

static bool is_slow_inside(const GArray *findings, const lf_grid *grid, int node)
{
    for (guint i = 0; i < findings->len; i++) {
        const lf_link_finding *other = finding_at(findings, i);
        bool whole_node = other->part.scope == LF_SCOPE_NODE
                              ? other->part.first == node
                              : other->part.scope == LF_SCOPE_LINK &&
                                    lf_grid_ranks_per_node(grid) == 2 &&
                                    other->part.first / 2 == node;
        if (whole_node && other->confirmed && !lf_tier_joins_nodes(grid, other->symptom.tier)) {
            return true;
        }
    }
    return false;
}

/* A node that is healthy inside and slow to all others has one thing to blame: its way out. */
static lf_suspect_kind kind_of(const lf_links *links, const GArray *findings,
                               const lf_link_finding *finding)
{
    if (finding->part.scope >= LF_SCOPE_RANK) {
        return finding->part.scope == LF_SCOPE_RANK ? LF_SUSPECT_RANK : LF_SUSPECT_LINK;
    }
    if (finding->part.scope != LF_SCOPE_NODE || finding->symptom.kind == LF_SYMPTOM_CROWDED) {
        return LF_SUSPECT_UPLINK;
    }
    bool inside_judged = false;
    for (int tier = links->grid.network_dimensions; tier < links->grid.dimensions; tier++) {
        inside_judged = inside_judged || links->tiers[tier].judged;
    }
    return inside_judged && !is_slow_inside(findings, &links->grid, finding->part.first)
               ? LF_SUSPECT_UPLINK
               : LF_SUSPECT_NODE;
}

static lf_group *ranks_of(const lf_part *part, const lf_grid *grid)
{
    if (part->scope == LF_SCOPE_TIER) {
        return lf_group_strided(0, lf_grid_ranks(grid), 1);
    }
    int each = part->scope >= LF_SCOPE_RANK ? 1 : lf_grid_ranks_per_node(grid);
    lf_group *ranks = lf_group_strided(part->first * each, part->second < 0 ? each : 2 * each, 1);
    for (int i = each; i < ranks->size; i++) {
        ranks->ranks[i] = part->second * each + i - each;
    }
    return ranks;
}

static char *name_of(const lf_part *part, lf_suspect_kind kind)
{
    switch (part->scope) {
    case LF_SCOPE_TIER:
        return g_strdup("uplinks of all nodes");
    case LF_SCOPE_NODE:
        return g_strdup_printf("%snode %d", kind == LF_SUSPECT_UPLINK ? "uplink of " : "",
                               part->first);
    case LF_SCOPE_PATH:
        return g_strdup_printf("uplinks between nodes %d and %d", part->first, part->second);
    case LF_SCOPE_RANK:
        return g_strdup_printf("rank %d", part->first);
    default:
        return g_strdup_printf("link between ranks %d and %d", part->first, part->second);
    }
}

static bool has_symptom_on(const lf_suspect *suspect, int tier)
{
    for (guint i = 0; i < suspect->symptoms->len; i++) {
        if (g_array_index(suspect->symptoms, lf_symptom, i).tier == tier) {
            return true;
        }
    }
    return false;
}

/* Another probe may see only a piece of a fault; and on a tier of two ranks, a port cannot be told
 * from its link. */
static bool explains(const lf_suspect *wider, const lf_link_finding *finding, const lf_grid *grid)
{
    const lf_part *part = &finding->part;
    int tier = finding->symptom.tier;
    bool is_wider = wider->kind == LF_SUSPECT_NODE
                        ? part->scope >= LF_SCOPE_RANK
                        : wider->kind == LF_SUSPECT_RANK && part->scope == LF_SCOPE_LINK;
    bool tier_of_two = tier == grid->dimensions - 1 && grid->extent[tier] == 2;
    return is_wider &&
           (lf_suspect_has_rank(wider, part->first) || lf_suspect_has_rank(wider, part->second)) &&
           (tier_of_two || has_symptom_on(wider, tier));
}

static void add_finding(GArray *suspects, const lf_link_finding *finding, lf_suspect_kind kind,
                        const lf_grid *grid)
{
    g_autofree char *name = name_of(&finding->part, kind);
    for (guint i = 0; i < suspects->len; i++) {
        lf_suspect *known = &g_array_index(suspects, lf_suspect, i);
        bool same = g_str_equal(known->name, name);
        if (same || explains(known, finding, grid)) {
            lf_symptom symptom = finding->symptom;
            symptom.direction = same ? symptom.direction : LF_BOTH_WAYS;
            if (same || !has_symptom_on(known, symptom.tier)) {
                g_array_append_val(known->symptoms, symptom);
                known->slowdown = fmax(known->slowdown, symptom.slowdown);
            }
            return;
        }
    }
    lf_suspect suspect = {kind, g_steal_pointer(&name), ranks_of(&finding->part, grid),
                          g_array_new(FALSE, FALSE, sizeof(lf_symptom)),
                          fmax(1, finding->symptom.slowdown)};
    g_array_append_val(suspect.symptoms, finding->symptom);
    g_array_append_val(suspects, suspect);
}

static void clear_suspect(gpointer data)
{
    lf_suspect *suspect = data;
    g_free(suspect->name);
    g_free(suspect->ranks);
    g_array_unref(suspect->symptoms);
}

static int by_scope(const void *a, const void *b)
{
    return LF_ORDER(((const lf_link_finding *)a)->part.scope,
                    ((const lf_link_finding *)b)->part.scope);
}

static int by_falling_slowdown(const void *a, const void *b)
{
    return LF_ORDER(((const lf_suspect *)b)->slowdown, ((const lf_suspect *)a)->slowdown);
}

static GArray *gather(const lf_links *links, const GArray *findings, bool confirmed)
{
    GArray *suspects = g_array_new(FALSE, FALSE, sizeof(lf_suspect));
    g_array_set_clear_func(suspects, clear_suspect);
    for (guint i = 0; i < findings->len; i++) {
        const lf_link_finding *finding = finding_at(findings, i);
        bool explained = false;
        for (guint known = 0; !confirmed && known < links->suspects->len; known++) {
            const lf_suspect *suspect = lf_suspect_at(links->suspects, known);
            explained = explained || explains(suspect, finding, &links->grid) ||
                        (suspect->kind == LF_SUSPECT_LINK &&
                         lf_suspect_has_rank(suspect, finding->part.first) &&
                         lf_suspect_has_rank(suspect, finding->part.second));
        }
        if (finding->confirmed == confirmed && !explained) {
            add_finding(suspects, finding, kind_of(links, findings, finding), &links->grid);
        }
    }
    g_array_sort(suspects, by_falling_slowdown);
    return suspects;
}

void lf_name_suspects(lf_links *links, GArray *findings)
{
    distrust_lone_timings(findings);
    g_array_sort(findings, by_scope);
    links->suspects = gather(links, findings, true);
    links->unconfirmed = gather(links, findings, false);
}

bool lf_suspect_has_rank(const lf_suspect *suspect, int rank)
{
    for (int i = 0; i < suspect->ranks->size; i++) {
        if (suspect->ranks->ranks[i] == rank) {
            return true;
        }
    }
    return false;
}

char *lf_symptom_describe(const lf_symptom *symptom)
{
    static const char *const ways[] = {"", " when sending", " when receiving"};
    GString *text = g_string_new(NULL);
    lf_label excess = lf_format_percent(symptom->slowdown - 1);
    if (symptom->kind == LF_SYMPTOM_CROWDED) {
        g_string_printf(text, "up to %.2f times as long together as alone", symptom->slowdown);
    } else if (symptom->kind == LF_SYMPTOM_INTERMITTENT) {
        g_string_printf(text, "%s of timings late%s, which adds %s to the mean",
                        lf_format_percent(symptom->late_share).text, ways[symptom->direction],
                        excess.text);
    } else {
        g_string_printf(text, "takes %s longer%s", excess.text, ways[symptom->direction]);
    }
    g_string_append_printf(text, " (%s of %s; %d timing%s of %d pair%s%s)",
                           lf_op_names[symptom->op], lf_format_bytes((double)symptom->bytes).text,
                           symptom->timings, symptom->timings == 1 ? "" : "s", symptom->pairs,
                           symptom->pairs == 1 ? "" : "s",
                           symptom->retested ? "; retested alone" : "");
    return g_string_free(text, FALSE);
}
