/* A kernel by its kind, data type and dimensions, and what is said of its time. */
#ifndef LINKFIT_SIM_KERNELS_KERNEL_H
#define LINKFIT_SIM_KERNELS_KERNEL_H

#include "profiles/profile.h"
#include "runs/kernel_case.h"

enum { LF_SOFTMAX_OPS_PER_SCORE = 4 };

typedef struct {
    const char *name;
    double bytes;      /* all inputs and all outputs */
    double held_bytes; /* the weights and tables that it keeps in memory, read or not */
    double matrix_ops;
    double vector_fp16_ops;
    double vector_fp32_ops;
    lf_dtype matrix_dtype;
    int launches; /* 0 counts as 1 */
} lf_work;

typedef enum {
    LF_KERNEL_VECTOR,
    LF_KERNEL_MATMUL,
    LF_KERNEL_ATTENTION,
    LF_KERNEL_LATENT_ATTENTION,
    LF_KERNEL_EXPERTS, /* both grouped products, and what lies between them */
    LF_KERNEL_DISPATCH,
    LF_KERNEL_COMBINE,
    LF_KERNEL_COMPOUND, /* products and vector work in one, known by its work alone */
} lf_kernel_kind;

typedef struct {
    double tokens;
    double hidden; /* 0 where the kernel is known by its bytes alone */
} lf_vector_shape;

/* An m x k input times k x n weights. */
typedef struct {
    double m;
    double n;
    double k;
} lf_matmul_shape;

/* Each of `batch` sequences has `query` new tokens after `context` cached ones. */
typedef struct {
    double batch;
    double query;
    double context;
    double heads;
    double kv_heads;
    double head_dim; /* in latent attention, the values that a token leaves in the cache */
} lf_attention_shape;

/* Also of dispatch and combine. */
typedef struct {
    double tokens; /* that each rank routes */
    double hidden;
    double width;
    double rows;   /* that this rank's experts get */
    double active; /* this rank's experts that get any */
    int experts;
    int top_k;
    int ranks;
} lf_experts_shape;

enum { LF_MAX_KERNEL_PARTS = 5 };

typedef struct {
    lf_kernel_kind kind;
    lf_precision precision;
    union {
        const lf_vector_shape *vector;
        const lf_matmul_shape *matmul;
        const lf_attention_shape *attention;
        const lf_experts_shape *experts;
    } shape;
    /* Its work, in the parts that a step's breakdown names: quantising and multiplying, say. */
    const lf_work *parts;
    int part_count;
} lf_kernel_call;

typedef enum {
    LF_BOUND_MEMORY,
    LF_BOUND_COMPUTE,
    LF_BOUND_COMMUNICATION,
    LF_BOUND_LAUNCH,
    LF_BOUND_COUNT
} lf_bound;
extern const char *const lf_bound_names[];

typedef struct {
    double seconds;   /* of one call */
    double nominal_s; /* the part that rests on nominal or assumed figures */
    lf_bound bound;
    lf_source source;
    int tier; /* where communication is the bound */
} lf_timing;

/* Towards one end of the parameters' intervals. */
typedef enum { LF_LEAN_FAST = -1, LF_LEAN_NONE, LF_LEAN_SLOW } lf_lean;
/* That end of a time's interval, or its value where the end is unknown. */
double lf_leaning_seconds(lf_estimate time_s, lf_lean lean);

#endif
