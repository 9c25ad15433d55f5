/* A deployment as its engines are started: the model, the pools and their limits. A plain value. */
#ifndef LINKFIT_SIM_SERVING_SETUP_H
#define LINKFIT_SIM_SERVING_SETUP_H

#include "sim/step/workload.h"

#define LF_DEFAULT_MTP_ACCEPTANCE "0.9 0.6 0.4 0.2"
/* Those of `vllm serve` on a device with less than 70 GiB. */
#define LF_DEFAULT_MAX_NUM_SEQS 256
#define LF_DEFAULT_MAX_BATCHED_TOKENS 2048

/* Independent copies of the model. */
typedef struct {
    lf_layout layout; /* of each */
    int replicas;
} lf_replicas;

typedef struct {
    /* The model and how it runs, with its draft tokens and prefix hits. Its batch and layout do
     * not count. */
    lf_workload settings;
    double acceptance[LF_MAX_MTP_TOKENS]; /* the share of steps that keep each draft token */
    lf_replicas decode;
    lf_replicas prefill; /* with no replicas, the decode pool prefills too */
    /* Of each data-parallel rank, in both pools. As in vLLM, the first counts the sequences of all
     * the microbatches in a pipeline, and the second the tokens of one. */
    int max_num_seqs;
    int max_batched_tokens;
    bool unlimited_cache;
    bool offline; /* one batch is run in step, with no server around it */
} lf_serving_setup;

/* What a user states of a pool; 0 where nothing. */
typedef struct {
    int devices; /* of all replicas together, or of each where one replica needs them all */
    int replicas;
    int tp;
    int pp;
    int dp;
    int ep;
} lf_pool_sizes;

/* Sets both pools. There is a prefill pool if any of its sizes is stated, and it follows the
 * decode pool in the others. */
bool lf_setup_size_pools(lf_serving_setup *setup, lf_pool_sizes decode, lf_pool_sizes prefill,
                         GError **error);
/* Sets the acceptance from what a decode step yields, or for NaN to LF_DEFAULT_MTP_ACCEPTANCE. */
bool lf_setup_set_yield(lf_serving_setup *setup, double tokens_per_step, GError **error);
double lf_setup_yield(const lf_serving_setup *setup);
int lf_setup_devices(const lf_serving_setup *setup);
/* "2 x 16 (tp 4, dp 4, ep 16), MTP 2", or "prefill 1 x ... + decode 2 x ...". */
char *lf_setup_describe(const lf_serving_setup *setup);

#endif
