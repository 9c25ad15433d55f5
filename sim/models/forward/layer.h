/* A transformer layer, and the logits that follow the last one. */
#ifndef LINKFIT_SIM_MODELS_FORWARD_LAYER_H
#define LINKFIT_SIM_MODELS_FORWARD_LAYER_H

#include "sim/models/forward/pass.h"

/* The half of a layer that treats each token alone. */
struct lf_feed_forward {
    const char *layer_name;
    void (*run)(lf_pass *pass);
    bool takes_quantized_input; /* from the norm before it, where that can quantise */
};

extern const lf_feed_forward lf_dense_mlp;
extern const lf_feed_forward lf_experts;

/* One layer of the group. */
void lf_layer(lf_pass *pass, const lf_layer_group *group);
void lf_final_norm(lf_pass *pass);

/* The tokens of each sequence whose logits a step needs. */
typedef enum {
    LF_LOGITS_OF_LAST,   /* a prefill, or a decode beside one */
    LF_LOGITS_OF_DRAFTS, /* a decode that verifies its drafts: those, and the token before them */
    LF_LOGITS_OF_ALL,    /* any other decode */
} lf_logit_rows;

lf_logit_rows lf_logit_rows_of(const lf_pass *pass);
/* The draft tokens that the step verifies, of all its sequences. */
double lf_verified_drafts(const lf_pass *pass);
/* Computes the logits of each sequence's last token and of `drafts` more, or else of all tokens. */
void lf_logits(const lf_pass *pass, double drafts);

#endif
