/* The passes that propose draft tokens for the next step to verify. */
#ifndef LINKFIT_SIM_MODELS_FORWARD_DRAFTING_H
#define LINKFIT_SIM_MODELS_FORWARD_DRAFTING_H

#include "sim/models/forward/pass.h"

/* The drafter's view of a step: its model, whose `draft` group holds the layers that have weights
 * and a cache of their own, and its settings. */
lf_workload lf_drafter_workload(const lf_workload *workload);

/* Follows the main model's logits. */
void lf_draft_tokens(lf_pass *pass);
void lf_draft_as_reference(lf_pass *pass);

#endif
