/* Pools of replicas, and where they lie on the servers. */
#ifndef LINKFIT_SIM_PLAN_DEPLOYMENT_H
#define LINKFIT_SIM_PLAN_DEPLOYMENT_H

#include "sim/plan/question.h"

struct lf_deployment {
    lf_replicas prefill; /* with no replicas, the decode pool prefills too */
    lf_replicas decode;
    int mtp_tokens;
    double prompts;     /* that a replica prefills in one step, over all its data-parallel ranks */
    int prefill_tokens; /* of one rank's pass in a prefill pool; 0 without such a pool */
    int batch;          /* the sequences of each data-parallel rank in one decode pass */
};

static inline bool lf_is_disaggregated(const lf_deployment *deployment)
{
    return deployment->prefill.replicas > 0;
}

static inline const lf_replicas *lf_prefilling_pool(const lf_deployment *deployment)
{
    return lf_is_disaggregated(deployment) ? &deployment->prefill : &deployment->decode;
}

/* The prompts of the busiest data-parallel rank in one step. */
int lf_prefill_batch_size(const lf_deployment *deployment);
/* Whether two differ in their batches at most. */
bool lf_same_layouts(const lf_deployment *a, const lf_deployment *b);
/* As its engines are started. */
lf_serving_setup lf_deployment_setup(const lf_question *question, const lf_deployment *deployment);
char *lf_deployment_describe(const lf_question *question, const lf_deployment *deployment);
/* One pass of the pool that prefills, and one of the pool that decodes, halfway through the output.
 */
lf_workload lf_prefill_workload(const lf_question *question, const lf_deployment *deployment);
lf_workload lf_decode_workload(const lf_question *question, const lf_deployment *deployment);
/* The first of the engine's rules that either pool breaks, or NULL. */
const lf_rule *lf_deployment_broken_rule(const lf_question *question, const lf_profile *profile,
                                         lf_engine_kind engine, const lf_deployment *deployment);

/* A replica lies within one server or on whole servers. The decode pool starts at device 0, and the
 * prefill pool follows it. `server` is the number of devices in one. */

/* The first device of a pool's replica, where the pool may start at device `from`. */
int lf_replica_start(const lf_layout *layout, int replica, int from, int server);
int lf_pool_end(const lf_replicas *pool, int from, int server);
/* How many replicas fit from device `from` up to `to`. */
int lf_replicas_fitting(const lf_layout *layout, int from, int to, int server);
int lf_deployment_servers(const lf_deployment *deployment, int server);

#endif
