/* The operators that rank 0 runs in one forward pass. They know no device: sim/step/timer.h gives
 * them their times. */
#ifndef LINKFIT_SIM_MODELS_FORWARD_FORWARD_H
#define LINKFIT_SIM_MODELS_FORWARD_FORWARD_H

#include "sim/kernels/roofline.h"
#include "sim/step/workload.h"

typedef struct {
    int first;
    int size;
    int stride;
} lf_ranks;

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
    int number; /* counts the blocks of a pass */
    int stage;
    int repeats;
} lf_block;

/* A fused product and all-reduce has both work and an exchange. */
typedef struct {
    const char *name;
    const lf_work *work;
    const lf_exchange *exchange;
    const lf_block *block;
    int calls; /* in each repeat of the block */
} lf_operator;

typedef struct {
    void (*see)(void *context, const lf_operator *call);
    void *context;
    /* Whether expert traffic moves in fused kernels, which also sort and weight the rows. */
    bool fused_dispatch;
    bool fused_combine;
} lf_observer;

/* Shows every operator to `observer`, in order. The workload must have passed its check. */
void lf_forward(const lf_workload *workload, const lf_observer *observer);

typedef struct {
    int dense_layers;
    int expert_layers;
    bool first; /* holds the embedding */
    bool last;  /* holds all that follows the layers */
} lf_stage;

lf_stage lf_pipeline_stage(const lf_workload *workload, int stage);
/* The ranks among which experts exchange their rows. */
lf_ranks lf_expert_parallel_ranks(const lf_layout *layout);

#endif
