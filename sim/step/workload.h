/* One forward pass to simulate: a model, a batch and a parallel layout. A plain value. */
#ifndef LINKFIT_SIM_STEP_WORKLOAD_H
#define LINKFIT_SIM_STEP_WORKLOAD_H

#include "profiles/profile.h"
#include "runs/op.h"
#include "sim/models/model.h"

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

/* The data-parallel size follows: devices / (tp * pp). */
typedef struct {
    int devices;
    int tp;
    int pp;
    int ep;
} lf_layout;

typedef struct {
    lf_model model;
    lf_layout layout;

    int queries; /* over all data-parallel ranks */
    int query_length;
    int context_length;
    double prefix_cache_hit_rate;
    bool decode;
    int mtp_tokens;

    bool compile;
    bool fuse_matmul_all_reduce;
    lf_linear_quantization linear_quantization;
    bool quantize_attention;
    bool quantize_lm_head;

    lf_routing routing;
    double routing_skew; /* the busiest rank's rows over the mean, with balanced routing */
    bool causal_attention;
    bool corrects[LF_CORRECTION_COUNT];
    lf_algorithm algorithm;
    double reserved_bytes; /* of each device's memory, for activations */
} lf_workload;

/* text_generate's defaults: one token of one query on one device, eager, W8A8_DYNAMIC. */
lf_workload lf_workload_for(const lf_model *model);
/* A compiled prefill over as many of `devices` as the model can use: tensor-parallel, and for a
 * mixture of experts also expert-parallel. */
lf_workload lf_spread_workload(const lf_model *model, int devices);
/* That, over the largest group that the profile's calibration measured, or else over two nodes.
 * To compare two profiles, take the workload from one of them. */
lf_workload lf_default_workload(const lf_model *model, const lf_profile *profile);

int lf_layout_dp(const lf_layout *layout);
bool lf_layout_equal(const lf_layout *a, const lf_layout *b);
/* "tp 16, dp 2, ep 32": the sizes above 1. */
lf_label lf_layout_label(const lf_layout *layout);
/* Whether the attention heads can be split over `tp` devices. */
bool lf_model_splits(const lf_model *model, int tp);
/* Refuses a layout that does not divide the model or the devices, and settings that clash. */
bool lf_workload_check(const lf_workload *workload, GError **error);
/* "Qwen/Qwen3-32B, prefill of 2 x 3500 tokens on 32 devices (tp 32), W8A8_DYNAMIC, compiled". */
char *lf_workload_describe(const lf_workload *workload);
/* Its end, from the quantisation on. */
char *lf_workload_describe_settings(const lf_workload *workload);

#endif
