/* A Pareto front: the candidates that no other beats in both latency and rate. */
#ifndef LINKFIT_SIM_PLAN_FRONT_H
#define LINKFIT_SIM_PLAN_FRONT_H

#include "sim/serving/steady.h"

typedef struct {
    double latency_s;
    double requests_ps;
    lf_deployment deployment;
    lf_serving_times times;
} lf_candidate;

/* An array of lf_candidate, in which both latency and rate rise. */
GArray *lf_front_new(void);
/* Whether the front has a candidate that is at least as good in both. */
bool lf_front_covers(const GArray *front, double latency_s, double requests_ps);
/* Of two that are as good as equal, the earlier stays. */
void lf_front_offer(GArray *front, const lf_candidate *candidate);

static inline const lf_candidate *lf_front_at(const GArray *front, size_t index)
{
    return &g_array_index(front, lf_candidate, index);
}

/* The one with the highest rate, or NULL. */
static inline const lf_candidate *lf_front_best(const GArray *front)
{
    return front->len > 0 ? lf_front_at(front, front->len - 1) : NULL;
}

#endif
