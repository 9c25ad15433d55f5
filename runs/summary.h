/* What a run holds, in a line for each sweep. */
#ifndef LINKFIT_RUNS_SUMMARY_H
#define LINKFIT_RUNS_SUMMARY_H

#include "runs/run.h"

/* The rows of one operation on groups of one size. */
typedef struct {
    const lf_sample *first;
    int rows;
    uint64_t least_bytes;
    uint64_t most_bytes;
} lf_sweep_summary;

/* lf_sweep_summary, in the order of the run, which must outlive them. */
GPtrArray *lf_summarise_sweeps(const lf_run *run);

#endif
