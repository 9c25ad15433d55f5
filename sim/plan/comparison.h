/* One question on one profile or two. */
#ifndef LINKFIT_SIM_PLAN_COMPARISON_H
#define LINKFIT_SIM_PLAN_COMPARISON_H

#include "sim/plan/plan.h"

typedef struct {
    int count;
    lf_plan *plans[2];
    /* The output tokens a second a device that the other side's best layouts reach on this side's
     * profile, with their batches found anew. NaN where either side has no deployment. */
    double wrong_choice_tokens_ps[2];
} lf_plans;

/* Adds a side to `plans`, which start as all zero. The profile must outlive them. */
bool lf_plans_search(lf_plans *plans, const lf_profile *profile, const lf_question *question,
                     GError **error);
void lf_plans_clear(lf_plans *plans);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lf_plans, lf_plans_clear)

bool lf_plans_same_best(const lf_plans *plans);
/* The output tokens a second a device of a side's best deployment, at its capacity. */
double lf_plans_best_tokens_ps(const lf_plans *plans, int side);
/* The share of those that the side loses with the other's layouts, or NaN. */
double lf_plans_wrong_choice_loss(const lf_plans *plans, int side);
/* The limits of the cost model that bear on either side's best. */
GPtrArray *lf_plans_notes(const lf_plans *plans);

#endif
