/* How a model is run: its quantisation, compilation and routing, and which cost model times it.
 * A plain value. */
#ifndef LINKFIT_SIM_STEP_EXECUTION_H
#define LINKFIT_SIM_STEP_EXECUTION_H

#include "core/error.h"
#include "runs/op.h"

/* The names are msmodeling's, but for W4A16. */
typedef enum {
    LF_LINEAR_DISABLED,
    LF_LINEAR_W8A16_STATIC,
    LF_LINEAR_W8A8_STATIC,
    LF_LINEAR_W4A8_STATIC,
    LF_LINEAR_W8A16_DYNAMIC,
    LF_LINEAR_W8A8_DYNAMIC,
    LF_LINEAR_W4A8_DYNAMIC,
    LF_LINEAR_FP8,
    LF_LINEAR_W4A16,
    LF_LINEAR_W4A16_STATIC,
    LF_LINEAR_W4A16_DYNAMIC,
} lf_linear_quantization;
extern const char *const lf_linear_quantization_names[];

typedef enum {
    LF_ROUTING_REFERENCE, /* msmodeling's: rank 0's experts get every remainder */
    LF_ROUTING_BALANCED,  /* every rank receives as many rows as it sends, times the skew */
    LF_ROUTING_RANDOM, /* each token picks its experts at random; all wait for the busiest rank */
} lf_routing;
extern const char *const lf_routing_names[];

/* How rows travel to their experts and back. */
typedef enum {
    LF_EXCHANGE_MEASURED, /* in dispatch and combine kernels where the profile has their timings */
    LF_EXCHANGE_ENGINE,   /* in those up to 512 tokens a rank, as in vllm-ascend */
    LF_EXCHANGE_FUSED,    /* always in those */
    LF_EXCHANGE_ALL_TO_ALL,
} lf_expert_exchange;
extern const char *const lf_expert_exchange_names[];

/* Where an engine puts the ranks of a pipeline stage. */
typedef enum {
    LF_STAGES_INTERLEAVED, /* vLLM's order is dp, pp, tp: stages lie tp ranks apart */
    LF_STAGES_CONTIGUOUS,  /* SGLang's is pp, dp, tp: a stage's ranks lie together */
} lf_stage_order;
extern const char *const lf_stage_order_names[];

/* What proposes the draft tokens. */
typedef enum {
    LF_DRAFT_MTP,    /* the model's own multi-token prediction layers */
    LF_DRAFT_EAGLE3, /* one small dense layer, which any model can be given */
} lf_draft;
extern const char *const lf_draft_names[];

/* Each corrects one quirk of msmodeling's cost model. */
typedef enum {
    LF_CORRECT_STAGE_PLACEMENT, /* pipeline stages lie in the engine's order */
    LF_CORRECT_LM_HEAD,         /* quantize_lm_head takes effect */
    LF_CORRECT_PADDING,         /* experts stay grouped, whatever their row counts */
    LF_CORRECT_LOOKUPS,         /* a compiled lookup reads its rows, not the whole table */
    LF_CORRECT_W4_UNPACKING,    /* unpacking a 4-bit weight costs no fp32 operation */
    LF_CORRECT_W8A16,           /* W8A16 multiplies at the fp16 rate */
    LF_CORRECT_LATENT_CONTEXT,  /* a latent prefill expands the cached context too */
    LF_CORRECT_SPLIT_EXPERTS,   /* split experts gather their tokens, and sum before they reduce */
    LF_CORRECT_SPLIT_NORMS,     /* each tensor-parallel rank norms its slice of a large batch */
    LF_CORRECT_KV_PAGES,        /* a page of the cache belongs to one sequence */
    LF_CORRECT_EMBEDDINGS,      /* they are split by tp, and count once where tied */
    LF_CORRECT_FP8,             /* FP8 multiplies at the fp8 rate, which a die may lack */
    LF_CORRECT_DRAFTS,          /* draft passes share their weights; later ones see one token */
    LF_CORRECT_ENGINE_KERNELS,  /* the engine's fused kernels run, compiled or not */
    LF_CORRECTION_COUNT
} lf_correction;
extern const char *const lf_correction_names[];

enum { LF_MAX_MTP_TOKENS = 16 };
#define LF_GIBIBYTE ((double)(1 << 30))

typedef struct {
    bool compile;
    bool fuse_matmul_all_reduce;
    lf_linear_quantization linear_quantization;
    bool quantize_attention;
    bool quantize_lm_head;
    int mtp_tokens; /* draft tokens, from either kind of draft */
    lf_draft draft;
    double prefix_cache_hit_rate; /* the share of each prefill's new tokens that is found cached */

    lf_routing routing;
    /* The busiest rank's rows over the mean, beyond chance. It is below 1 for a caller that times
     * the busiest data-parallel rank while the others have fewer tokens. */
    double routing_skew;
    lf_expert_exchange expert_exchange;
    lf_stage_order stage_order; /* with LF_CORRECT_STAGE_PLACEMENT */
    bool causal_attention;
    bool corrects[LF_CORRECTION_COUNT];
    lf_algorithm algorithm;
    double reserved_bytes; /* of each device's memory, for activations */
} lf_execution;

/* The reference preset is msmodeling's text_generate, quirks included: eager, W8A8_DYNAMIC. */
lf_execution lf_reference_execution(void);
/* The physical preset is what an engine really does: it leaves out all the quirks. */
void lf_make_physical(lf_execution *execution);
/* Whether no quirk is left, whichever routing and expert exchange were chosen instead. */
bool lf_is_physical(const lf_execution *execution);
/* For predictions of a service: the physical preset, compiled. */
lf_execution lf_serving_execution(void);
/* Refuses settings that are out of range or that clash. */
bool lf_execution_check(const lf_execution *execution, GError **error);

#endif
