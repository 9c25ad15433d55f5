/* Whether a run times enough pairs for "no suspect" to clear the fabric. */
#include "health/links/part.h"

/* A scan that would miss a link at half speed says so. */
#define POOR_RESOLUTION 1.0
#define LEAST_TIMED_SHARE 0.5

/* Wiring, such as cables from port to port, leaves every rank of a tier as many peers. */
static bool is_cut_by_wiring(const lf_links *links, const lf_group *cut)
{
    int ranks = lf_grid_ranks(&links->grid);
    if (!cut || cut->size != 2 || MAX(cut->ranks[0], cut->ranks[1]) >= ranks) {
        return false;
    }
    int tier = lf_grid_tier(&links->grid, cut->ranks[0], cut->ranks[1]);
    g_autofree int *peers = g_new0(int, (size_t)ranks);
    int most = 1;
    for (guint i = 0; i < links->pairs->len; i++) {
        const lf_pair_time *pair = &g_array_index(links->pairs, lf_pair_time, i);
        peers[pair->from] += pair->tier == tier;
        most = MAX(most, peers[pair->from]);
    }
    return peers[cut->ranks[0]] == most && peers[cut->ranks[1]] == most;
}

static void note_cuts(lf_links *links, const char *unreachable)
{
    g_auto(GStrv) cuts = g_strsplit(unreachable, ";", -1);
    for (char **text = cuts; *text && !links->has_dead_link; text++) {
        g_autofree lf_group *cut = lf_group_parse(g_strstrip(*text), NULL);
        links->has_dead_link = !is_cut_by_wiring(links, cut);
    }
    lf_note(links->notes, "these pairs could not reach each other at all: %s%s", unreachable,
            links->has_dead_link ? "; that is no even wiring, so look for a dead link" : "");
}

/* The ranks that took part in anything, by rank of the grid. */
static bool *job_of(const lf_run *run, int ranks)
{
    bool *in_job = g_new0(bool, (gsize)ranks);
    g_autoptr(GHashTable) groups = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < run->samples->len; i++) {
        const lf_group *group = lf_run_sample(run, i)->group;
        bool is_new = g_hash_table_add(groups, (gpointer)group);
        for (int member = 0; is_new && member < group->size; member++) {
            in_job[group->ranks[member]] = true;
        }
    }
    return in_job;
}

typedef struct {
    double pairs;   /* directed, that the job has on the tier */
    int idle_ports; /* ranks that have peers there, and were timed with none */
} tier_coverage;

static tier_coverage cover_tier(const lf_links *links, const bool *in_job, int tier)
{
    int ranks = lf_grid_ranks(&links->grid);
    int inner = lf_grid_stride(&links->grid, tier);
    int outer = inner * links->grid.extent[tier];
    g_autofree int *in_inner = g_new0(int, (gsize)ranks);
    g_autofree int *in_outer = g_new0(int, (gsize)ranks);
    g_autofree bool *timed = g_new0(bool, (gsize)ranks);
    for (int rank = 0; rank < ranks; rank++) {
        in_inner[rank / inner] += in_job[rank];
        in_outer[rank / outer] += in_job[rank];
    }
    for (guint i = 0; i < links->pairs->len; i++) {
        const lf_pair_time *pair = &g_array_index(links->pairs, lf_pair_time, i);
        if (pair->tier == tier) {
            timed[pair->from] = timed[pair->to] = true;
        }
    }
    tier_coverage coverage = {0};
    for (int rank = 0; rank < ranks; rank++) {
        int peers = in_job[rank] ? in_outer[rank / outer] - in_inner[rank / inner] : 0;
        coverage.pairs += peers;
        coverage.idle_ports += peers > 0 && !timed[rank];
    }
    return coverage;
}

static void note_tier(lf_links *links, int tier)
{
    if (links->tiers[tier].pairs > 0 && !links->tiers[tier].judged) {
        lf_note(links->notes, "tier %d has too few pairs to compare, and is not judged", tier);
    } else if (links->tiers[tier].resolution > POOR_RESOLUTION) {
        lf_note(links->notes,
                "tier %d is so noisy that a link at half speed could go unnamed; scan an idle "
                "cluster, or for longer",
                tier);
    }
}

void lf_judge_coverage(lf_links *links, const lf_run *run)
{
    const char *unreachable = lf_facts_get(run->facts, LF_FACT_UNREACHABLE);
    g_autofree bool *in_job = job_of(run, lf_grid_ranks(&links->grid));
    double all = 0;
    for (int tier = 0; tier < links->grid.dimensions; tier++) {
        tier_coverage coverage = cover_tier(links, in_job, tier);
        int timed = links->tiers[tier].pairs;
        /* Where some pairs have no cable, it is enough that every port is timed. */
        bool too_few = !unreachable && timed < LEAST_TIMED_SHARE * coverage.pairs;
        links->is_partial |= timed > 0 && (too_few || coverage.idle_ports > 0);
        all += coverage.pairs;
        note_tier(links, tier);
    }
    if (links->pairs->len < all) {
        lf_note(links->notes,
                "the run times %u of the job's %.0f directed pairs%s; `linkfit-bench --all-pairs` "
                "times them all",
                links->pairs->len, all, links->is_partial ? ", too few to clear the rest" : "");
    }
    if (unreachable) {
        note_cuts(links, unreachable);
    }
}
