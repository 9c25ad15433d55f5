/* The kinds of attention block. Each runs from the layer's first norm to its output projection. */
#ifndef LINKFIT_SIM_MODELS_FORWARD_ATTENTION_H
#define LINKFIT_SIM_MODELS_FORWARD_ATTENTION_H

#include "sim/models/forward/pass.h"

#include <math.h>

typedef struct {
    void (*run)(const lf_pass *pass);
    double (*weight_bytes)(const lf_pass *pass);
    double (*cached_values)(const lf_pass *pass); /* of one token in one layer, on one rank */
} lf_attention;

extern const lf_attention lf_grouped_query_attention;
extern const lf_attention lf_latent_attention;

enum { LF_SOFTMAX_OPS_PER_SCORE = 4 };

/* What a paged attention kernel reads beside the tensors. */
static inline double lf_attention_metadata_bytes(const lf_pass *pass)
{
    double page_table = pass->sequences * ceil(pass->sequence_length / LF_CACHE_PAGE_TOKENS);
    double query_starts = pass->sequences + 1;
    double lengths = 2 * pass->sequences; /* of each query and of each sequence */
    return lf_int64(page_table + query_starts + lengths);
}

static inline void lf_write_cache(const lf_pass *pass, double values_per_token)
{
    double bytes = pass->cache_bytes * pass->tokens * values_per_token;
    lf_move(pass, "cache_write", bytes + lf_int64(pass->tokens), bytes);
}

#endif
