/* A transformer layer, and the logits that follow the last one. */
#ifndef LINKFIT_SIM_MODELS_FORWARD_LAYER_H
#define LINKFIT_SIM_MODELS_FORWARD_LAYER_H

#include "sim/models/forward/pass.h"

void lf_dense_layer(lf_pass *pass);
void lf_expert_layer(lf_pass *pass);

/* The tokens of each sequence whose logits a step needs. */
typedef enum {
    LF_LOGITS_OF_LAST,   /* a prefill */
    LF_LOGITS_OF_DRAFTS, /* a decode that verifies its drafts: those, and the token before them */
    LF_LOGITS_OF_ALL,    /* any other decode */
} lf_logit_rows;

lf_logit_rows lf_logit_rows_of(const lf_pass *pass);
/* Computes the logits of the last `kept` tokens of each sequence, or of all where it needs all. */
void lf_logits(const lf_pass *pass, double kept);

#endif
