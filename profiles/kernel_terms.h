/* The parameters of the kernel formula, which sim/kernels/formula.c states. */
#ifndef LINKFIT_PROFILES_KERNEL_TERMS_H
#define LINKFIT_PROFILES_KERNEL_TERMS_H

typedef enum {
    /* The defaults of these, 0 or a factor of 1, leave msmodeling's roofline. */
    LF_TERM_SERIAL_SHARE,
    LF_TERM_CACHE_GAIN,
    LF_TERM_CACHED_WEIGHTS,
    LF_TERM_CACHED_KV,
    LF_TERM_LONG_ROWS,
    LF_TERM_DEPTH_COST,
    LF_TERM_INT8_COST,
    LF_TERM_DEQUANTISING,
    LF_TERM_SPREAD_COST,
    LF_TERM_ROW_COST,
    LF_TERM_ATTENTION_COST,
    LF_TERM_KV_SPEED,
    LF_TERM_KV_LOADING,
    LF_TERM_SOFTMAX,
    LF_TERM_QUERY_COST,
    LF_TERM_SEQUENCE_COST,
    LF_TERM_GROUPED_COST,
    LF_TERM_REREADING,
    LF_TERM_DISPATCH_COST,
    LF_TERM_COMBINE_COST,
    /* The roofline's own, which a profile keeps under msmodeling's names. */
    LF_TERM_COMPUTE_EFFICIENCY,
    LF_TERM_MEMORY_EFFICIENCY,
    LF_TERM_MATRIX_COST,
    LF_TERM_VECTOR_COST,
    LF_TERM_COUNT
} lf_term;

enum { LF_ADDED_TERM_COUNT = LF_TERM_COMPUTE_EFFICIENCY };

#endif
