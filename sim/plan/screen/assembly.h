/* The second half of the screen: filling a cluster with the replicas of a survey. */
#ifndef LINKFIT_SIM_PLAN_SCREEN_ASSEMBLY_H
#define LINKFIT_SIM_PLAN_SCREEN_ASSEMBLY_H

#include "sim/plan/screen/front.h"
#include "sim/plan/screen/survey.h"

/* Both are arrays of lf_candidate: whole deployments that meet the limits in the screen. */
typedef struct {
    GArray *front; /* by TPOT */
    /* The few with the highest rates, the highest first. Shared and separate pools each have their
     * own places, since the screen errs differently on them. */
    GArray *leaders;
} lf_shortlist;

/* Of what `engine` can start on `devices`. The survey must reach that far. The layouts of the
 * candidates in `tried`, which may be NULL, are left out. */
lf_shortlist lf_assemble(const lf_screen *screen, const lf_survey *survey, int devices,
                         lf_engine_kind engine, const GArray *tried);
/* That of the first leader, or 0. */
double lf_shortlist_rate(const lf_shortlist *shortlist);
void lf_shortlist_clear(lf_shortlist *shortlist);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lf_shortlist, lf_shortlist_clear)

#endif
