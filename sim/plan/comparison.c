#include "sim/plan/comparison.h"

static bool transplant(const lf_plan *chosen, const lf_profile *profile, double *tokens_ps,
                       GError **error)
{
    lf_question question = chosen->question;
    question.only = &chosen->best.candidate.deployment;
    question.least_mtp_tokens = question.only->mtp_tokens;
    question.most_mtp_tokens = question.only->mtp_tokens;
    g_autoptr(lf_search) search = lf_search_new(profile, &question, error);
    if (!search) {
        return false;
    }
    lf_trial trial = lf_search_highest_rate(search, question.devices);
    *tokens_ps =
        trial.holds ? lf_plan_tokens_per_device(chosen, trial.candidate.service.requests_ps) : 0;
    return lf_timer_check(search->screen.timer, error);
}

bool lf_plans_search(lf_plans *plans, const lf_profile *profile, const lf_question *question,
                     GError **error)
{
    lf_plan *plan = lf_plan_search(profile, question, error);
    if (!plan) {
        return false;
    }
    plans->plans[plans->count++] = plan;
    bool has_both = plans->count == 2 && !plans->plans[0]->excuse && !plan->excuse;
    for (int side = 0; side < 2; side++) {
        double *tokens_ps = &plans->wrong_choice_tokens_ps[side];
        *tokens_ps = has_both ? lf_plans_best_tokens_ps(plans, side) : NAN;
        if (has_both && !lf_plans_same_best(plans) &&
            !transplant(plans->plans[1 - side], plans->plans[side]->profile, tokens_ps, error)) {
            return false;
        }
    }
    return true;
}

void lf_plans_clear(lf_plans *plans)
{
    for (int side = 0; side < plans->count; side++) {
        g_clear_pointer(&plans->plans[side], lf_plan_free);
    }
}

bool lf_plans_same_best(const lf_plans *plans)
{
    const lf_plan *a = plans->plans[0];
    const lf_plan *b = plans->plans[1];
    return a->excuse || b->excuse
               ? a->excuse && b->excuse
               : lf_same_layouts(&a->best.candidate.deployment, &b->best.candidate.deployment);
}

double lf_plans_best_tokens_ps(const lf_plans *plans, int side)
{
    const lf_plan *plan = plans->plans[side];
    return lf_plan_tokens_per_device(plan, plan->assessment.capacity_ps.value);
}

double lf_plans_wrong_choice_loss(const lf_plans *plans, int side)
{
    double kept = plans->wrong_choice_tokens_ps[side] / lf_plans_best_tokens_ps(plans, side);
    return kept > 1 ? 0 : 1 - kept;
}

GPtrArray *lf_plans_notes(const lf_plans *plans)
{
    GPtrArray *notes = lf_notes_new();
    for (int side = 0; side < plans->count; side++) {
        lf_plan_note_limits(plans->plans[side], notes);
    }
    return notes;
}
