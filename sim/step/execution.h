/* How a model is run: its quantisation, compilation and routing, and which cost model times it.
 * A plain value. */
#ifndef LINKFIT_SIM_STEP_EXECUTION_H
#define LINKFIT_SIM_STEP_EXECUTION_H

#include "core/error.h"
#include "runs/op.h"

/* The names are msmodeling's. */
typedef enum {
    LF_LINEAR_DISABLED,
    LF_LINEAR_W8A16_STATIC,
    LF_LINEAR_W8A8_STATIC,
    LF_LINEAR_W4A8_STATIC,
    LF_LINEAR_W8A16_DYNAMIC,
    LF_LINEAR_W8A8_DYNAMIC,
    LF_LINEAR_W4A8_DYNAMIC,
    LF_LINEAR_FP8,
} lf_linear_quantization;
extern const char *const lf_linear_quantization_names[];

typedef enum {
    LF_ROUTING_REFERENCE, /* msmodeling's: rank 0's experts get every remainder */
    LF_ROUTING_BALANCED,  /* every rank receives as many rows as it sends, times the skew */
} lf_routing;
extern const char *const lf_routing_names[];

/* Each mends one quirk of msmodeling's cost model. */
typedef enum {
    LF_CORRECT_STAGE_PLACEMENT, /* a pipeline stage's ranks lie together, for transfers too */
    LF_CORRECT_LM_HEAD,         /* quantize_lm_head takes effect */
    LF_CORRECT_PADDING,         /* experts stay grouped, whatever their row counts */
    LF_CORRECT_LOOKUPS,         /* a compiled lookup reads its rows, not the whole table */
    LF_CORRECT_W4_UNPACKING,    /* unpacking a 4-bit weight costs no fp32 operation */
    LF_CORRECT_W8A16,           /* W8A16 multiplies at the fp16 rate */
    LF_CORRECT_LATENT_CONTEXT,  /* a latent prefill expands the cached context too */
    LF_CORRECTION_COUNT
} lf_correction;
extern const char *const lf_correction_names[];

enum { LF_MAX_MTP_TOKENS = 16 };

typedef struct {
    bool compile;
    bool fuse_matmul_all_reduce;
    lf_linear_quantization linear_quantization;
    bool quantize_attention;
    bool quantize_lm_head;
    int mtp_tokens;
    double prefix_cache_hit_rate; /* the share of each prefill's new tokens that is found cached */

    lf_routing routing;
    double routing_skew; /* the busiest rank's rows over the mean, with balanced routing */
    bool causal_attention;
    bool corrects[LF_CORRECTION_COUNT];
    lf_algorithm algorithm;
    double reserved_bytes; /* of each device's memory, for activations */
} lf_execution;

/* The reference preset is msmodeling's text_generate, quirks included: eager, W8A8_DYNAMIC. */
lf_execution lf_reference_execution(void);
/* The physical preset is what an engine really does: it leaves out all the quirks. */
void lf_make_physical(lf_execution *execution);
/* For predictions of a service: compiled, and without the quirks that would mislead a choice. */
lf_execution lf_serving_execution(void);
/* Refuses settings that are out of range or that clash. */
bool lf_execution_check(const lf_execution *execution, GError **error);

#endif
