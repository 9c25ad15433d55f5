/* Where the groups of a layout lie among the ranks of a job. */
#ifndef LINKFIT_SIM_MODELS_FORWARD_RANKS_H
#define LINKFIT_SIM_MODELS_FORWARD_RANKS_H

#include "runs/group.h"
#include "sim/step/workload.h"

/* Evenly spaced ranks of one pipeline stage. Where stages are interleaved, `gap` ranks of the
 * others follow each `run` of the stage's own. */
typedef struct {
    int first;
    int size;
    int stride;
    int run;
    int gap;
} lf_ranks;

int lf_rank_at(lf_ranks ranks, int index);
lf_group *lf_ranks_group(lf_ranks ranks);

/* Of the first stage; `stride` counts its own ranks only. */
lf_ranks lf_stage_ranks(const lf_workload *workload, int size, int stride);
/* The ranks among which experts exchange their rows. */
lf_ranks lf_expert_parallel_ranks(const lf_workload *workload);
/* From a rank to its peer in the next stage. */
int lf_stage_distance(const lf_workload *workload);

#endif
