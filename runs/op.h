/* What can be timed, and how. The names are those of the run file. */
#ifndef LINKFIT_RUNS_OP_H
#define LINKFIT_RUNS_OP_H

#include "core/names.h"

typedef enum { LF_POINT_TO_POINT, LF_COLLECTIVE, LF_COMPUTE } lf_op_kind;

typedef struct {
    lf_op_kind kind;
    bool in_models; /* one of the four collectives that a model's layers issue */
    bool sliced;    /* its input is cut into one part for each rank */
    bool rooted;    /* one rank sends and the others receive */
    bool fused;     /* a kernel that computes as well as moving bytes */
} lf_op_traits;

/* Each operation once: its constant, its name and its traits. */
#define LF_OPS(ROW)                                                                                \
    ROW(PINGPONG, "pingpong", .kind = LF_POINT_TO_POINT)                                           \
    ROW(STREAM, "stream", .kind = LF_POINT_TO_POINT)                                               \
    ROW(WRITE, "write", .kind = LF_POINT_TO_POINT)                                                 \
    ROW(READ, "read", .kind = LF_POINT_TO_POINT)                                                   \
    ROW(WRITE_NOTIFY, "write_notify", .kind = LF_POINT_TO_POINT)                                   \
    ROW(ALL_REDUCE, "all_reduce", .kind = LF_COLLECTIVE, .in_models = true)                        \
    ROW(ALL_GATHER, "all_gather", .kind = LF_COLLECTIVE, .in_models = true)                        \
    ROW(REDUCE_SCATTER, "reduce_scatter", .kind = LF_COLLECTIVE, .in_models = true,                \
        .sliced = true)                                                                            \
    ROW(ALL_TO_ALL, "all_to_all", .kind = LF_COLLECTIVE, .in_models = true, .sliced = true)        \
    ROW(BROADCAST, "broadcast", .kind = LF_COLLECTIVE, .rooted = true)                             \
    ROW(SCATTER, "scatter", .kind = LF_COLLECTIVE, .rooted = true, .sliced = true)                 \
    ROW(SENDRECV, "sendrecv", .kind = LF_COLLECTIVE)                                               \
    ROW(DISPATCH, "dispatch", .kind = LF_COLLECTIVE, .fused = true)                                \
    ROW(COMBINE, "combine", .kind = LF_COLLECTIVE, .fused = true)                                  \
    ROW(MATMUL, "matmul", .kind = LF_COMPUTE)                                                      \
    ROW(MEMORY, "memory", .kind = LF_COMPUTE)                                                      \
    ROW(LAUNCH, "launch", .kind = LF_COMPUTE)                                                      \
    ROW(ATTENTION, "attention", .kind = LF_COMPUTE)                                                \
    ROW(LATENT_ATTENTION, "latent_attention", .kind = LF_COMPUTE)                                  \
    ROW(EXPERTS, "experts", .kind = LF_COMPUTE)                                                    \
    ROW(FUSED_EXPERTS, "fused_experts", .kind = LF_COMPUTE, .fused = true)                         \
    ROW(VECTOR, "vector", .kind = LF_COMPUTE)

#define LF_OP_CONSTANT(op, ...) LF_OP_##op,
typedef enum { LF_OPS(LF_OP_CONSTANT) LF_OP_COUNT } lf_op;

extern const lf_op_traits lf_ops[LF_OP_COUNT];

typedef enum { LF_METHOD_UNSTATED, LF_METHOD_ISOLATED, LF_METHOD_BACK_TO_BACK } lf_method;

/* Whether the host's cost of starting an operation is a part of its time. */
typedef enum {
    LF_MODE_UNSTATED, /* such a timing serves both modes */
    LF_MODE_GRAPH,    /* no: a replayed graph, a held stream, or a profiler's device time */
    LF_MODE_EAGER,    /* yes */
    LF_MODE_COUNT
} lf_mode;

typedef enum {
    LF_ALGORITHM_LIBRARY,
    LF_ALGORITHM_RING,
    LF_ALGORITHM_DOUBLING,
    LF_ALGORITHM_HIERARCHICAL,
    LF_ALGORITHM_AUTO, /* the cheapest of the three: a request, never a measurement */
    LF_ALGORITHM_COUNT
} lf_algorithm;

/* Indexed by the enums and ended by NULL, for lf_parse_name. */
extern const char *const lf_op_names[];
extern const char *const lf_method_names[];
extern const char *const lf_mode_names[];
extern const char *const lf_algorithm_names[];

static inline bool lf_op_is_point_to_point(lf_op op)
{
    return lf_ops[op].kind == LF_POINT_TO_POINT;
}

static inline bool lf_op_is_compute(lf_op op)
{
    return lf_ops[op].kind == LF_COMPUTE;
}

static inline bool lf_op_is_collective(lf_op op)
{
    return lf_ops[op].kind == LF_COLLECTIVE;
}

#endif
