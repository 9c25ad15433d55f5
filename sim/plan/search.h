/* The two searches of a plan. Each screens in closed form, and confirms the leading candidates with
 * the request simulator. */
#ifndef LINKFIT_SIM_PLAN_SEARCH_H
#define LINKFIT_SIM_PLAN_SEARCH_H

#include "sim/plan/screen/assembly.h"
#include "sim/plan/trial.h"

/* Keep one for many searches: it remembers the replicas that it has screened. */
typedef struct {
    lf_screen screen;
    lf_survey survey;
    int server;    /* its devices */
    GError *fault; /* the first thing that the screen could not time */
} lf_search;

/* Refuses a question that the model or the profile rules out. Both must outlive the search. */
lf_search *lf_search_new(const lf_profile *profile, const lf_question *question, GError **error);
void lf_search_free(lf_search *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lf_search, lf_search_free)

/* Fails if something could not be timed, which leaves every result of the search in question. */
bool lf_search_check(lf_search *search, GError **error);

/* The devices of so many servers, within the question's. */
int lf_search_devices(const lf_search *search, int servers);
lf_shortlist lf_search_shortlist(lf_search *search, int devices, lf_engine_kind engine);

/* Where no deployment is found, the trial does not hold. */

/* The deployment that takes the highest rate on these devices, at that rate. */
lf_trial lf_search_highest_rate(lf_search *search, int devices);
/* A deployment on the fewest servers that holds this rate, at that rate. */
lf_trial lf_search_fewest_servers(lf_search *search, double requests_ps);
/* A deployment that the engine cannot start, at a capacity above `floor_ps`. */
lf_trial lf_search_excluded(lf_search *search, int devices, double floor_ps);
/* An array of lf_candidate with simulated services, by TPOT: `best`, and a few that are faster. */
GArray *lf_search_front(lf_search *search, int devices, const lf_trial *best);

#endif
