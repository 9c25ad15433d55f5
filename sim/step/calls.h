/* What the bench should measure first for a deployment. */
#ifndef LINKFIT_SIM_STEP_CALLS_H
#define LINKFIT_SIM_STEP_CALLS_H

#include "runs/run.h"
#include "sim/step/workload.h"

/* A row for each exchange and each kernel that the bench can time, of the prefill and decode steps
 * of small and large batches. Their times mean nothing. The layout must have passed its check. */
lf_run *lf_deployment_calls(const lf_model *model, const lf_layout *layout, const lf_grid *grid);

#endif
