/* The exchanges and kernels that some steps run, each listed once: what a calibration for those
 * steps has to measure. */
#ifndef LINKFIT_SIM_STEP_INVENTORY_H
#define LINKFIT_SIM_STEP_INVENTORY_H

#include "sim/models/forward/forward.h"

typedef struct {
    lf_exchange exchange; /* lf_ranks_group gives its ranks */
    double calls;
} lf_listed_exchange;

typedef struct {
    lf_kernel_kind kind;
    lf_precision precision;
    union {
        lf_matmul_shape matmul;
        lf_attention_shape attention;
        lf_experts_shape experts; /* also of dispatch and combine */
    } shape;
    double calls;
    double bytes; /* of one call */
} lf_listed_kernel;

/* Both in the order of their first call. Vector and compound kernels are left out. */
typedef struct {
    GArray *exchanges; /* lf_listed_exchange */
    GArray *kernels;   /* lf_listed_kernel */
} lf_inventory;

/* The workloads must have passed their check. */
lf_inventory lf_take_inventory(const lf_workload *workloads, int count);
void lf_inventory_clear(lf_inventory *inventory);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lf_inventory, lf_inventory_clear)

#endif
