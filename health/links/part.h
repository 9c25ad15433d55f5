/* The parts of a fabric that can be blamed, and the pairs that pass through each. */
#ifndef LINKFIT_HEALTH_LINKS_PART_H
#define LINKFIT_HEALTH_LINKS_PART_H

#include "health/links/probe.h"

/* The chance that a healthy scan names anything, for each symptom. */
#define LF_LINKS_FALSE_ALARM 0.005

/* From the widest to the narrowest. */
typedef enum {
    LF_SCOPE_TIER,
    LF_SCOPE_NODE,
    LF_SCOPE_PATH, /* between two nodes */
    LF_SCOPE_RANK,
    LF_SCOPE_LINK,
} lf_scope;

typedef struct {
    lf_scope scope;
    int first;  /* a node or a rank */
    int second; /* of a path or a link, the higher end; else -1 */
} lf_part;

typedef struct {
    lf_part part;
    lf_direction direction; /* as the first end sees it */
    lf_pair *const *members;
    guint count;
} lf_candidate_part;

typedef struct {
    GArray *all; /* lf_candidate_part */
    lf_pair **storage;
} lf_candidates;

/* The search of one probe. */
typedef struct {
    lf_probe *probe;
    const lf_grid *grid;
    double margin;      /* the threshold, as a log ratio */
    double false_alarm; /* this probe's share */
    GArray *findings;   /* lf_link_finding, of all probes */
    GPtrArray *notes;
    double healthy; /* the level of a healthy pair, which lf_find_slow sets */
    double bar;     /* and that above which it names a link; NaN for too few pairs */
} lf_search;

typedef struct {
    lf_part part;
    lf_symptom symptom;
    bool confirmed;
} lf_link_finding;

/* Every part of that scope which has pairs that are not set aside. */
lf_candidates lf_list_candidates(const lf_search *search, lf_scope scope, lf_direction direction);
void lf_candidates_clear(lf_candidates *candidates);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lf_candidates, lf_candidates_clear)

static inline lf_candidate_part *lf_candidate_at(const lf_candidates *candidates, guint index)
{
    return &g_array_index(candidates->all, lf_candidate_part, index);
}

/* Whether the pair starts at the part's first end. */
bool lf_part_sends(const lf_part *part, const lf_grid *grid, const lf_pair *pair);
bool lf_tier_joins_nodes(const lf_grid *grid, int tier);

/* A confirmed finding with the counts of the candidate's members that are not set aside. */
lf_link_finding lf_finding_of(const lf_search *search, const lf_candidate_part *candidate,
                              lf_symptom_kind kind, double slowdown);
void lf_set_aside(const lf_candidate_part *candidate);

/* The chance of `late` or more among `count` timings, were they like the others (Fisher). */
double lf_chance_of_so_many(int64_t late, int64_t count, int64_t other_late, int64_t other_count);

/* The three searches of a probe, in the order in which they run. Each adds to the findings, and
 * sets aside the pairs that it explains. The first finds pairs that are slow together and fast
 * alone, and keeps only their retests. The second gives false where so many links are slow that
 * the tier has no one healthy speed. */
void lf_find_crowding(const lf_search *search);
bool lf_find_slow(lf_search *search);
void lf_find_intermittent(const lf_search *search);

/* Sets the suspects and the unconfirmed of `links`, whose grid and tiers are filled in, from the
 * findings of all probes, so that one fault is named once. */
void lf_name_suspects(lf_links *links, GArray *findings);
/* Adds what the run leaves out to the notes and the verdict. */
void lf_judge_coverage(lf_links *links, const lf_run *run);

#endif
