/* Requests through a deployment, on the step model's costs. */
#ifndef LINKFIT_SIM_SERVING_SIMULATOR_H
#define LINKFIT_SIM_SERVING_SIMULATOR_H

#include "sim/serving/metrics.h"
#include "sim/serving/setup.h"
#include "sim/step/timer.h"

/* Keep one for many loads: it remembers the steps that it has timed. */
typedef struct lf_simulator lf_simulator;

/* Refuses a layout that the model or the grid cannot take. The timer must outlive the simulator. */
lf_simulator *lf_simulator_new(lf_timer *timer, const lf_serving_setup *setup, GError **error);
void lf_simulator_free(lf_simulator *simulator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lf_simulator, lf_simulator_free)
/* The tokens that the KV cache of one decoding rank holds. */
double lf_simulator_cache_tokens(const lf_simulator *simulator);
/* Refuses a request of these lengths if no engine's cache could hold it. */
bool lf_simulator_check_request(const lf_simulator *simulator, int input_tokens, int output_tokens,
                                GError **error);

/* The same load and seed give the same result. */
lf_serving_result *lf_simulate_serving(lf_simulator *simulator, const lf_load *load,
                                       GError **error);
/* The requests a second that it completes while its queue is never empty. Above that rate a load of
 * such requests builds a queue without bound. */
bool lf_serving_capacity(lf_simulator *simulator, const lf_load *load, double *requests_ps,
                         GError **error);

#endif
