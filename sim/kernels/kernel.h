/* A kernel by its kind, data type and dimensions, and the time that it takes on a device. */
#ifndef LINKFIT_SIM_KERNELS_KERNEL_H
#define LINKFIT_SIM_KERNELS_KERNEL_H

#include "profiles/profile.h"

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

/* The types of a kernel's weights and inputs. */
typedef enum {
    LF_PRECISION_BF16,
    LF_PRECISION_FP32,
    LF_PRECISION_INT8,         /* the input is quantised already */
    LF_PRECISION_W8A8_DYNAMIC, /* these two quantise their input */
    LF_PRECISION_W8A8_STATIC,
    LF_PRECISION_W8A16,
    LF_PRECISION_W4A8,
    LF_PRECISION_W4A16,
} lf_precision;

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

enum { LF_MAX_KERNEL_PARTS = 4 };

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
    int tier; /* these two, where communication is the bound */
    lf_source source;
} lf_timing;

static inline bool lf_rests_on_measurement(lf_source source)
{
    return source == LF_SOURCE_MEASURED || source == LF_SOURCE_EXTRAPOLATED;
}

/* Towards one end of the parameters' intervals. */
typedef enum { LF_LEAN_FAST = -1, LF_LEAN_NONE, LF_LEAN_SLOW } lf_lean;
/* That end of a time's interval, or its value where the end is unknown. */
double lf_leaning_seconds(lf_estimate time_s, lf_lean lean);

/* What a device sustains, efficiencies included. A rate is 0 where the profile lacks the type.
 * The profile must outlive it. */
typedef struct {
    const lf_profile *profile;
    double memory_bytes_ps;
    double compute_efficiency;
    double matrix_launch_s;
    double vector_launch_s;
} lf_kernel_rates;

typedef struct {
    double seconds; /* the larger of memory_s and arithmetic_s, plus fixed_s */
    double memory_s;
    double arithmetic_s; /* infinite where the device lacks a type that the work needs */
    double fixed_s;
} lf_work_time;

lf_kernel_rates lf_kernel_rates_of(const lf_profile *profile, lf_lean lean);
lf_work_time lf_roofline_time(const lf_kernel_rates *rates, const lf_work *work);
/* Gives each part of the kernel its time. Refuses a data type for which the device has no rate. */
bool lf_time_kernel(const lf_kernel_rates *rates, const lf_kernel_call *kernel, lf_timing *timings,
                    GError **error);

#endif
