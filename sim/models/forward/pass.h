/* One rank's share of a forward pass, and the calls with which model code states its operators.
 * Counts are doubles, since their products exceed 2^63. */
#ifndef LINKFIT_SIM_MODELS_FORWARD_PASS_H
#define LINKFIT_SIM_MODELS_FORWARD_PASS_H

#include "sim/models/forward/forward.h"

enum { LF_CACHE_PAGE_TOKENS = 128 };

/* The bytes of so many values. Activations are fp16, whatever a model's config names. */
static inline double lf_int8(double values)
{
    return values;
}

static inline double lf_fp16(double values)
{
    return 2 * values;
}

static inline double lf_fp32(double values)
{
    return 4 * values;
}

static inline double lf_int64(double values)
{
    return 8 * values;
}

/* The decodes or the prefills of a batch: attention runs once for each. */
typedef struct {
    bool decode;
    double sequences;
    double tokens;         /* the new ones */
    double all_tokens;     /* those and the cached ones */
    double pages;          /* of the cache, that hold them */
    double attended_pairs; /* of a query and a key, for each head */
    double selected_pairs; /* those of them that an indexer keeps */
    /* Means over the new tokens, so that like sequences of these lengths have as many pairs. */
    double query_length;
    double context_length;
} lf_cohort;

enum { LF_COHORT_DECODE, LF_COHORT_PREFILL, LF_COHORT_COUNT };

struct lf_pass {
    const lf_workload *workload;
    const lf_model *model;
    const lf_execution *execution;
    bool engine_kernels; /* an engine's own fused kernels run */
    bool compiled;       /* operators are fused, by those or by the compiler */

    double sequences;
    double tokens;
    double stage_tokens; /* of all data-parallel ranks */
    /* Between the halves of a layer a tensor-parallel rank keeps only its slice of the tokens. */
    bool split_norms;
    double kept_tokens;
    lf_cohort cohorts[LF_COHORT_COUNT];

    double hidden;
    double heads;
    double kv_heads;
    double mlp_width;
    double vocabulary_share;
    double local_experts;
    double expert_width;

    bool quantized;         /* linear layers take int8 inputs */
    bool input_quantized;   /* by the norm that opened this half of the layer */
    bool quantized_head;    /* lm_head has the precision of the other linear layers */
    double weight_bytes;    /* of one weight of a linear layer */
    double unpacking_ops;   /* fp32 operations on each weight before it is used */
    lf_dtype linear_dtype;  /* the rate at which linear layers multiply */
    lf_precision precision; /* of a linear layer that quantises its own input */
    bool quantized_cache;
    double cache_bytes; /* of one value in the KV cache */

    lf_ranks tensor_parallel;
    lf_ranks data_parallel;
    lf_ranks expert_parallel;
    lf_ranks expert_tensor_parallel; /* the ranks over which one expert is split */

    const lf_observer *observer;
    lf_block block;
    int calls; /* how often each operator stated from now on runs in its block */
    /* The embedding and the lm_head stated from now on are held already. */
    bool borrows_embedding;
    bool borrows_head;
};

/* `observer` may be NULL where only the shapes are wanted. */
lf_pass lf_pass_start(const lf_workload *workload, const lf_observer *observer);
void lf_begin_block(lf_pass *pass, const char *name, int repeats);
bool lf_corrects(const lf_pass *pass, lf_correction correction);

void lf_launch_kernel(const lf_pass *pass, const lf_kernel_call *kernel);
/* A vector kernel on `rows` of `width` values. */
void lf_vector(const lf_pass *pass, double rows, double width, const lf_work *work);
/* Products and vector work in one kernel. */
void lf_compound(const lf_pass *pass, const lf_work *work);
/* A vector kernel that is known by its bytes alone. */
void lf_move(const lf_pass *pass, const char *name, double read_bytes, double written_bytes);

/* Among a single rank these are no operator at all. `bytes` are what each rank passes in. With
 * a `fused` kernel they are one operator, which takes as long as the slower of the two. */
void lf_all_reduce(const lf_pass *pass, const lf_kernel_call *fused, lf_ranks ranks, double bytes);
void lf_all_gather(const lf_pass *pass, lf_ranks ranks, double bytes);
void lf_reduce_scatter(const lf_pass *pass, lf_ranks ranks, double bytes);
/* Where norms are split: gives this rank the tokens that its first `ranks` tensor-parallel peers
 * keep. Elsewhere it has them all. */
void lf_gather_tokens(const lf_pass *pass, int ranks);
/* Sums the ranks' parts of the hidden states. Where norms are split, each keeps its slice. */
void lf_sum_tokens(const lf_pass *pass, lf_ranks ranks, double bytes);
/* Among the expert-parallel ranks. `op` is all_to_all, or dispatch or combine with its kernel. */
void lf_all_to_all(const lf_pass *pass, const lf_kernel_call *fused, lf_op op, double sent_bytes,
                   double received_bytes);
void lf_send(const lf_pass *pass, const char *name, int from, int to, double bytes);

#endif
