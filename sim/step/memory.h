/* What a workload keeps in each device's memory. */
#ifndef LINKFIT_SIM_STEP_MEMORY_H
#define LINKFIT_SIM_STEP_MEMORY_H

#include "sim/step/workload.h"

/* Of the pipeline stage that holds most. The reserve stands for activations. */
typedef struct {
    double weight_bytes;
    double kv_cache_bytes;
    double state_bytes; /* recurrent state, which does not grow with a sequence */
    double reserved_bytes;
    double device_bytes;
    bool fits;
} lf_memory;

static inline double lf_memory_held_bytes(const lf_memory *memory)
{
    return memory->weight_bytes + memory->kv_cache_bytes + memory->state_bytes;
}

/* The bytes that each pipeline stage's operators keep, whatever the batch. Free with g_free. */
double *lf_stage_weights(const lf_workload *workload);
/* `stage_weights` saves time where many batches are tried on one layout, and may be NULL. */
lf_memory lf_workload_memory(const lf_workload *workload, const double *stage_weights,
                             const lf_profile *profile);
/* The cache and state of one sequence, on all the devices of one data-parallel rank together. */
double lf_sequence_bytes(const lf_workload *workload, double length);

#endif
