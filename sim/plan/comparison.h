/* One question on one profile or two. */
#ifndef LINKFIT_SIM_PLAN_COMPARISON_H
#define LINKFIT_SIM_PLAN_COMPARISON_H

#include "sim/plan/plan.h"

typedef struct {
    int count;
    lf_plan *plans[2];
    /* The other side's best layouts on this side's profile; NULL where either side has none. */
    lf_plan *transplants[2];
} lf_plans;

/* Adds a side to `plans`, which start as all zero. The profile must outlive them. */
bool lf_plans_search(lf_plans *plans, const lf_profile *profile, const lf_question *question,
                     GError **error);
void lf_plans_clear(lf_plans *plans);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lf_plans, lf_plans_clear)

bool lf_plans_same_best(const lf_plans *plans);
/* The share of its best throughput that a side loses with the other's layouts, or NaN. */
double lf_plans_wrong_choice_loss(const lf_plans *plans, int side);
/* The limits of the cost model that bear on either side's best. */
GPtrArray *lf_plans_notes(const lf_plans *plans);

#endif
