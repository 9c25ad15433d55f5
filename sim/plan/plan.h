/* The answer to a question on one profile: a deployment, and how far it can be trusted. */
#ifndef LINKFIT_SIM_PLAN_PLAN_H
#define LINKFIT_SIM_PLAN_PLAN_H

#include "sim/plan/assessment.h"
#include "sim/plan/search.h"

/* A deployment that serves more than all that the engine can start. */
typedef struct {
    const lf_rule *rule; /* that excludes it; NULL where there is no such deployment */
    lf_deployment deployment;
    double gain; /* in rate, as a fraction; INFINITY where the engine can start nothing */
} lf_exclusion;

typedef struct {
    const lf_profile *profile;
    lf_question question; /* its devices are those that the plan fills */
    int64_t layouts_timed;
    int longest_request_tokens;
    lf_exclusion exclusion;
    GArray *front; /* lf_candidate, simulated, by TPOT; the last is the best at its capacity */
    char *excuse;  /* why there is no deployment, or NULL */

    /* The rest only where there is one. */
    lf_trial best; /* at the load, or else at its capacity */
    int servers;
    lf_assessment assessment;
} lf_plan;

/* For the question's load on the fewest servers, or else for the highest rate on all its devices.
 * The profile must outlive the plan. */
lf_plan *lf_plan_search(const lf_profile *profile, const lf_question *asked, GError **error);
/* Each makes a plan of what the search of the same name has found. */
lf_plan *lf_plan_highest_rate(lf_search *search, int devices, const lf_trial *best, GError **error);
lf_plan *lf_plan_fewest_servers(lf_search *search, const lf_trial *best, GError **error);
void lf_plan_free(lf_plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lf_plan, lf_plan_free)

/* Output tokens a second at this rate of requests, over all devices, idle ones too. */
double lf_plan_tokens_per_device(const lf_plan *plan, double requests_ps);
/* The best deployment's rate: the load, which is exact, or else its capacity. */
lf_estimate lf_plan_requests_ps(const lf_plan *plan);
/* How much the best deployment's rate could rise, as a fraction. */
double lf_plan_headroom(const lf_plan *plan);
/* For `copies` times the best deployment's rate. */
lf_estimate lf_plan_servers_needed(const lf_plan *plan, double copies);
/* "roce, intra-node". */
char *lf_plan_tier_names(const lf_plan *plan, const bool *chosen);
/* Notes the links in use that nobody measured, with the command that measures them. */
void lf_plan_note_unmeasured(const lf_plan *plan, const char *subject, GPtrArray *notes);
/* Notes a better deployment that the engine cannot start. */
void lf_plan_note_exclusion(const lf_plan *plan, GPtrArray *notes);
/* Notes the limits of the cost model and of the search that bear on the best deployment. */
void lf_plan_note_limits(const lf_plan *plan, GPtrArray *notes);
/* "infeasible", or "inconclusive" where there are any uncertainties, or else "conclusive". */
const char *lf_verdict_name(bool is_feasible, const GPtrArray *uncertainties);

#endif
