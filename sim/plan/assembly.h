/* The second half of a search: filling a cluster with the replicas of a survey. */
#ifndef LINKFIT_SIM_PLAN_ASSEMBLY_H
#define LINKFIT_SIM_PLAN_ASSEMBLY_H

#include "sim/plan/survey.h"

/* The front of whole deployments on the question's devices, by TPOT. The survey may have been made
 * for more devices. With `best_only` just the last of the front is reliable, and comes sooner. */
GArray *lf_assemble(lf_timer *timer, const lf_question *question, const lf_survey *survey,
                    bool best_only);

#endif
