/* The physics of a transfer, corrected by what its anchors were measured to take. */
#ifndef LINKFIT_SIM_NETWORK_PREDICT_CORRECTION_H
#define LINKFIT_SIM_NETWORK_PREDICT_CORRECTION_H

#include "sim/network/fabric/fabric.h"
#include "sim/network/predict/anchors.h"

/* In logarithm. On real A3 data, the physics alone misses an operation that was not measured by 20
 * to 40% at the median, and by a factor of two often enough. */
#define LF_UNCERTAINTY_OF_PHYSICS 0.8
/* What the host may add to an eager call: PyTorch's small all-reduce takes 150 us on A3. */
#define LF_MOST_HOST_COST_S 150e-6

typedef struct {
    const lf_transfer *transfer;
    lf_anchors anchors; /* there is a nearest one */
    int launch;
    const lf_fabric *measured; /* the links on which the anchors were timed */
    const lf_fabric *changed;  /* those of a what-if that touches the transfer; else NULL */
} lf_query;

/* NaN where the physics lacks a figure that it takes to get from the anchors to the transfer. */
lf_estimate lf_corrected_time(const lf_query *query);

#endif
