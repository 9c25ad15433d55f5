/* The curves that bear on each of a tier's figures, and what they say of it. */
#ifndef LINKFIT_FIT_TIERS_EVIDENCE_H
#define LINKFIT_FIT_TIERS_EVIDENCE_H

#include "fit/tiers/ends.h"

/* The arrays hold lf_ends, over all tiers. */
typedef struct {
    const lf_profile *profile;
    GArray *rates;             /* pairs that reach their tier's limit */
    GArray *collectives;       /* in each tier, those of one timing method */
    GArray *one_way;           /* ping-pongs that give a latency */
    GArray *small_collectives; /* and collectives that do */
    bool is_eager;             /* the last two include the host's cost, and so give only bounds */
} lf_evidence;

lf_evidence lf_select_evidence(const lf_profile *profile);
void lf_evidence_clear(lf_evidence *evidence);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lf_evidence, lf_evidence_clear)

static inline const lf_ends *lf_ends_at(const GArray *list, guint index)
{
    return &g_array_index(list, lf_ends, index);
}

/* Whether the run names HCCL as a transport. */
bool lf_timed_through_hccl(const lf_calibration *calibration);

/* The limit that the tier's pairs approach; NaN where the view does not show it. */
double lf_fit_bandwidth(const lf_evidence *evidence, int tier, lf_view view);
/* The efficiency at which the physics, with the rest of `links`, meets the tier's collectives; NaN
 * where the view does not show it. */
double lf_fit_efficiency(const lf_evidence *evidence, int tier, lf_view view,
                         const lf_network *links);

/* What the data says of the static cost. */
typedef struct {
    bool identified; /* a collective at two group sizes splits it from the latency */
    double most_s;   /* no operation was faster; infinite without small messages */
    /* Where it is not identified: the nominal one, lowered to leave room for nominal latencies. */
    double default_s;
} lf_static_cost;

lf_static_cost lf_judge_static_cost(const lf_evidence *evidence);
/* Sets the static cost and the latencies of `fit`, each NaN where the view does not show it. */
void lf_fit_latencies(const lf_evidence *evidence, lf_view view, const lf_static_cost *judged,
                      lf_launch_fit *fit);

#endif
