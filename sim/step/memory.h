/* What a workload keeps in each device's memory. */
#ifndef LINKFIT_SIM_STEP_MEMORY_H
#define LINKFIT_SIM_STEP_MEMORY_H

#include "sim/step/workload.h"

/* Of the pipeline stage that holds most. Activations are not modelled: the reserve stands for them.
 */
typedef struct {
    double weight_bytes;
    double kv_cache_bytes;
    double reserved_bytes;
    double device_bytes;
    bool fits;
} lf_memory;

lf_memory lf_workload_memory(const lf_workload *workload, const lf_profile *profile);
/* The cache that one token leaves on all the devices of one data-parallel rank together. */
double lf_cache_bytes_per_token(const lf_workload *workload);

#endif
