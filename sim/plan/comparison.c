#include "sim/plan/comparison.h"

#include <math.h>

bool lf_plans_search(lf_plans *plans, const lf_profile *profile, const lf_question *question,
                     GError **error)
{
    lf_plan *plan = lf_plan_search(profile, question, error);
    if (!plan) {
        return false;
    }
    plans->plans[plans->count++] = plan;
    if (plans->count == 1 || plans->plans[0]->excuse || plan->excuse) {
        return true;
    }
    for (int side = 0; side < 2; side++) {
        plans->transplants[side] =
            lf_plan_transplant(plans->plans[1 - side], plans->plans[side]->profile, error);
        if (!plans->transplants[side]) {
            return false;
        }
    }
    return true;
}

void lf_plans_clear(lf_plans *plans)
{
    for (int side = 0; side < plans->count; side++) {
        g_clear_pointer(&plans->plans[side], lf_plan_free);
        g_clear_pointer(&plans->transplants[side], lf_plan_free);
    }
}

bool lf_plans_same_best(const lf_plans *plans)
{
    const lf_candidate *a = lf_front_best(plans->plans[0]->front);
    const lf_candidate *b = lf_front_best(plans->plans[1]->front);
    return a && b ? lf_same_layouts(&a->deployment, &b->deployment) : a == b;
}

double lf_plans_wrong_choice_loss(const lf_plans *plans, int side)
{
    double best_ps = lf_plan_requests_ps(plans->plans[side]);
    return plans->transplants[side] && best_ps > 0
               ? fmax(1 - lf_plan_requests_ps(plans->transplants[side]) / best_ps, 0)
               : NAN;
}

GPtrArray *lf_plans_notes(const lf_plans *plans)
{
    GPtrArray *notes = lf_notes_new();
    for (int side = 0; side < plans->count; side++) {
        lf_plan_note_limits(plans->plans[side], notes);
    }
    return notes;
}
