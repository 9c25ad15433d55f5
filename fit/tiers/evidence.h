/* The curves that bear on each of a tier's figures, and what they say of it. */
#ifndef LINKFIT_FIT_TIERS_EVIDENCE_H
#define LINKFIT_FIT_TIERS_EVIDENCE_H

#include "fit/tiers/ends.h"
#include "sim/network/formula.h"

/* Arrays of lf_ends, over all tiers. */
typedef struct {
    GArray *rates;       /* pairs that reach their tier's limit */
    GArray *one_way;     /* ping-pongs with small sizes */
    GArray *collectives; /* in each tier, those of one timing method */
} lf_evidence;

lf_evidence lf_select_evidence(const lf_calibration *calibration, int tiers);
void lf_evidence_clear(lf_evidence *evidence);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lf_evidence, lf_evidence_clear)

static inline const lf_ends *lf_ends_at(const GArray *list, guint index)
{
    return &g_array_index(list, lf_ends, index);
}

/* The library's own operation on an otherwise idle fabric. */
static inline bool lf_curve_is_plain(const lf_curve *curve)
{
    return curve->algorithm == LF_ALGORITHM_LIBRARY && curve->concurrent == 1;
}

/* The next two are NaN where the view does not show them. The limit that the tier's pairs approach.
 */
double lf_fit_bandwidth(const lf_evidence *evidence, int tier, lf_view view);
/* The efficiency at which the formula, with the rest of `link`, meets the tier's collectives. */
double lf_fit_efficiency(const lf_evidence *evidence, int tier, lf_view view, lf_link link);
/* The most bytes a second that any pair of the tier moved; 0 for none. */
double lf_best_pair_rate(const lf_calibration *calibration, int tier);

/* What the data says of the static cost. */
typedef struct {
    bool identified; /* a collective at two group sizes splits it from the latency */
    double most_s;   /* no operation was faster; infinite without small messages */
    /* Where it is not identified: the nominal one, lowered to leave room for nominal latencies. */
    double default_s;
} lf_static_cost;

lf_static_cost lf_judge_static_cost(const lf_evidence *evidence, const lf_profile *nominal);
/* Sets the static cost and the latencies of `fit`, each NaN where the view does not show it. */
void lf_fit_latencies(const lf_evidence *evidence, lf_view view, const lf_static_cost *judged,
                      lf_launch_fit *fit);

#endif
