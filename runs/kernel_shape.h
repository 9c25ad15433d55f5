/* The dimensions of one kernel call, as the run file's `shape` has them: "m=16 n=4096 k=7168". */
#ifndef LINKFIT_RUNS_KERNEL_SHAPE_H
#define LINKFIT_RUNS_KERNEL_SHAPE_H

#include "core/error.h"

typedef enum {
    LF_DIM_M,
    LF_DIM_N,
    LF_DIM_K,
    LF_DIM_BATCH,
    LF_DIM_QUERY,   /* new tokens of a sequence */
    LF_DIM_CONTEXT, /* its cached tokens */
    LF_DIM_HEADS,
    LF_DIM_KV_HEADS,
    LF_DIM_HEAD_DIM,
    LF_DIM_TOKENS,
    LF_DIM_HIDDEN,
    LF_DIM_WIDTH, /* an expert's intermediate size */
    LF_DIM_EXPERTS,
    LF_DIM_TOP_K,
    LF_DIM_RANKS,  /* that share the experts */
    LF_DIM_ROWS,   /* routed to this die */
    LF_DIM_ACTIVE, /* this die's experts that have a row */
    LF_DIM_COLD,   /* 1 where the weights or the KV cache were not in the L2 cache */
    LF_DIM_COUNT
} lf_dim;
extern const char *const lf_dim_names[];

typedef struct {
    double of[LF_DIM_COUNT]; /* 0 where unstated */
} lf_kernel_shape;

/* Spaces or commas separate the dimensions. */
bool lf_kernel_shape_parse(const char *text, lf_kernel_shape *shape, GError **error);
/* The stated dimensions, in the order above. */
char *lf_kernel_shape_format(const lf_kernel_shape *shape);

#endif
