/* A mixer is the half of a layer that looks across tokens. Each is one file in this folder. */
#ifndef LINKFIT_SIM_MODELS_MIXERS_MIXER_H
#define LINKFIT_SIM_MODELS_MIXERS_MIXER_H

#include "sim/models/forward/operators.h"

/* What one sequence keeps between steps. */
typedef struct {
    double cache_bytes;     /* grows with its length, and lies in pages */
    double recurrent_bytes; /* does not */
} lf_state;

struct lf_mixer {
    /* States the operators that follow the layer's first norm, up to its output projection. */
    void (*run)(const lf_pass *pass);
    /* In one layer on one rank, for a sequence of `length` tokens. */
    lf_state (*state)(const lf_pass *pass, double length);
    bool takes_quantized_input; /* from that norm, where it can quantise */
};

extern const lf_mixer lf_grouped_query_attention;
extern const lf_mixer lf_latent_attention;
extern const lf_mixer lf_sparse_attention;
/* Sparse, on the keys that an earlier layer picked. */
extern const lf_mixer lf_preselected_attention;
extern const lf_mixer lf_linear_attention;

enum { LF_ROPE_OPS_PER_VALUE = 3 };

/* The rotary embedding of so many heads of each token, as one kernel. */
void lf_rotate(const lf_pass *pass, double heads);
void lf_write_cache(const lf_pass *pass, double values_per_token);

typedef struct {
    lf_kernel_kind kind;
    double kv_heads;
    double head_dim;
    lf_work (*work)(const lf_pass *pass, const lf_cohort *cohort);
} lf_attention_core;

/* Runs the core over the paged cache: once for the batch's decodes, and once for its prefills. */
void lf_attend(const lf_pass *pass, lf_attention_core core);

/* Latent attention in two halves: up to the write of the cache, and from its core on. */
void lf_project_latents(const lf_pass *pass);
void lf_attend_to_latents(const lf_pass *pass);

#endif
