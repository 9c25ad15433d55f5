/* What an engine's steps cost: the step model's device time, and the engine costs of the profile.
 *
 *   step = device + step_overhead_s + scheduler_overhead_s + request_overhead_s x requests
 *
 * A request counts once more for each of its drafts, which the host verifies.
 *
 * A step that prefills is not replayed from a graph, nor is any step of an eager engine. The host
 * launches its kernels one by one while the device runs them, so it lasts at least prefill_floor_s.
 *
 * Under live traffic the busiest rank's experts get expert_imbalance times the rows that chance
 * would give them. An offline batch has neither that nor a scheduler, and streams to no request. */
#ifndef LINKFIT_SIM_SERVING_COSTS_H
#define LINKFIT_SIM_SERVING_COSTS_H

#include "sim/serving/cluster.h"
#include "sim/serving/setup.h"
#include "sim/step/timeline.h"

/* One step of an engine of this layout, which must have passed lf_workload_check. In a pipeline,
 * the time in which every microbatch passes once. */
double lf_time_step_load(lf_timer *timer, const lf_serving_setup *setup, const lf_layout *layout,
                         const lf_step_load *load);
/* Of a prompt's cache. The pools lie at opposite ends of the devices that the setup takes. */
lf_handover lf_time_handover(lf_timer *timer, const lf_serving_setup *setup, int tokens);

/* The steps of one layout. It remembers device times, and reads the host's costs from the timer's
 * profile each time. The timer and the setup must outlive it. */
typedef struct lf_step_costs lf_step_costs;

lf_step_costs *lf_step_costs_new(lf_timer *timer, const lf_serving_setup *setup,
                                 const lf_layout *layout);
void lf_step_costs_free(lf_step_costs *costs);
/* lf_time_step_load to within about 1%, for lf_engine_spec. */
double lf_step_costs_seconds(void *costs, const lf_step_load *load);

#endif
