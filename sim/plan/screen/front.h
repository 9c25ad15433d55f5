/* A Pareto front: the candidates that no other beats in both TPOT and rate. */
#ifndef LINKFIT_SIM_PLAN_SCREEN_FRONT_H
#define LINKFIT_SIM_PLAN_SCREEN_FRONT_H

#include "sim/plan/screen/steady.h"

/* An array of lf_candidate, in which both TPOT and rate rise. */
GArray *lf_front_new(void);
/* Whether the front has a candidate that is at least as good in both. */
bool lf_front_covers(const GArray *front, double tpot_s, double requests_ps);
/* Of two that are as good as equal, the earlier stays. */
void lf_front_offer(GArray *front, const lf_candidate *candidate);

/* Whether any of an array of candidates, which may be NULL, has these layouts. */
bool lf_has_layouts(const GArray *candidates, const lf_deployment *deployment);

static inline const lf_candidate *lf_front_at(const GArray *front, size_t index)
{
    return &g_array_index(front, lf_candidate, index);
}

#endif
