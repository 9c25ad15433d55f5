/* Multi-token prediction: one more layer for each draft token, each fed the token before it. */
#ifndef LINKFIT_SIM_MODELS_FORWARD_DRAFTING_H
#define LINKFIT_SIM_MODELS_FORWARD_DRAFTING_H

#include "sim/models/forward/pass.h"

/* Follows the main model's logits. */
void lf_draft_tokens(lf_pass *pass);

#endif
