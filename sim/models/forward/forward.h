/* The operators that rank 0 runs in one forward pass. They know no device: sim/step/timeline.h
 * gives them their times. */
#ifndef LINKFIT_SIM_MODELS_FORWARD_FORWARD_H
#define LINKFIT_SIM_MODELS_FORWARD_FORWARD_H

#include "sim/kernels/kernel.h"
#include "sim/models/forward/ranks.h"

/* A collective, or with LF_OP_PINGPONG a transfer from one rank to another. */
typedef struct {
    lf_op op;
    lf_ranks ranks;
    int concurrent;      /* like groups that run at the same time */
    double bytes;        /* as in a run file */
    double memory_bytes; /* read and written on the device */
} lf_exchange;

/* Operators that run in a row, `repeats` times over: a layer, say. */
typedef struct {
    const char *name;
    int number; /* counts the blocks of a pass, from 1 */
    int stage;
    int repeats;
    bool reuses_weights; /* those of an earlier block */
} lf_block;

/* A kernel, an exchange, or the two fused; the kernel then has one part. */
typedef struct {
    const lf_kernel_call *kernel;
    const lf_exchange *exchange;
    const char *exchange_name;
    const lf_block *block;
    int calls; /* in each repeat of the block */
} lf_operator;

typedef struct {
    void (*see)(void *context, const lf_operator *call);
    void *context;
    /* Whether the profile has timings of these kernels, for LF_EXCHANGE_MEASURED. */
    bool fused_dispatch;
    bool fused_combine;
} lf_observer;

/* Shows every operator to `observer`, in order. The workload must have passed its check. */
void lf_forward(const lf_workload *workload, const lf_observer *observer);

/* A model has two mixers and two feed-forwards at most. */
enum { LF_MAX_LAYER_KINDS = 4 };

/* The layers of one pipeline stage, with like ones counted together. */
typedef struct {
    int group_count;
    lf_layer_group groups[LF_MAX_LAYER_KINDS];
} lf_stage;

lf_stage lf_pipeline_stage(const lf_workload *workload, int stage);

#endif
