/* From step times to a service: steady traffic of equal requests, with no queueing.
 *
 * Time to first token (TTFT) is one prefill pass, and where prefill and decode run apart also the
 * transfer of the KV cache. Time per output token (TPOT) is the mean gap between the later tokens:
 * a decode step at half the output length over the tokens that it yields, and where they run
 * together also the pauses for other requests' prefills. */
#ifndef LINKFIT_SIM_SERVING_STEADY_H
#define LINKFIT_SIM_SERVING_STEADY_H

#include "sim/serving/setup.h"
#include "sim/step/memory.h"
#include "sim/step/timeline.h"

typedef struct {
    lf_workload settings; /* the model and how it runs; its batch and layout do not count */
    int input_length;
    int output_length;                    /* 2 or more */
    double acceptance[LF_MAX_MTP_TOKENS]; /* the share of steps that keep each draft token */
} lf_traffic;

/* Equal copies of a model. */
typedef struct {
    lf_layout layout;
    int replicas;
    int batch; /* the sequences of each data-parallel rank in one pass */
} lf_pool;

typedef struct {
    lf_pool prefill;
    lf_pool decode;
    bool disaggregated; /* otherwise both pools are the same devices, in the same layout */
    int mtp_tokens;
} lf_deployment;

typedef struct {
    lf_timing send;  /* the caches of one prefill pass, from its busiest port */
    double intake_s; /* one request's cache, on the ports that receive it */
} lf_cache_transfer;

typedef struct {
    lf_pass_time prefill;
    lf_pass_time decode;
    lf_cache_transfer transfer; /* zero unless disaggregated */
} lf_serving_times;

typedef struct {
    double ttft_s;
    double tpot_s;
    double requests_ps; /* of the whole deployment */
} lf_service;

lf_workload lf_prefill_workload(const lf_traffic *traffic, const lf_deployment *deployment);
lf_workload lf_decode_workload(const lf_traffic *traffic, const lf_deployment *deployment);
/* Each stage of a pipeline holds the caches of all the batches in it, at their full length.
 * `stage_weights` may be NULL, as for lf_workload_memory. */
lf_memory lf_prefill_memory(const lf_traffic *traffic, const lf_deployment *deployment,
                            const double *stage_weights, const lf_profile *profile);
lf_memory lf_decode_memory(const lf_traffic *traffic, const lf_deployment *deployment,
                           const double *stage_weights, const lf_profile *profile);
int lf_deployment_devices(const lf_deployment *deployment);
/* Whether two differ in their batches at most. */
bool lf_same_layouts(const lf_deployment *a, const lf_deployment *b);
/* Replicas by devices: "2 x 16 (tp 4, dp 4, ep 16), MTP 2", or "prefill 1 x ... + decode 2 x ...".
 */
char *lf_deployment_describe(const lf_deployment *deployment);

/* The pools lie at opposite ends of the first `devices` ranks. */
lf_cache_transfer lf_time_cache_transfer(lf_timer *timer, const lf_traffic *traffic,
                                         const lf_deployment *deployment, int devices);
/* Both workloads must pass lf_workload_check; call lf_timer_check afterwards. */
lf_serving_times lf_time_serving(lf_timer *timer, const lf_traffic *traffic,
                                 const lf_deployment *deployment, int devices);

/* Requests a second of one replica that does nothing else. */
double lf_prefill_rate(const lf_pool *pool, const lf_serving_times *times);
double lf_decode_rate(const lf_traffic *traffic, const lf_deployment *deployment,
                      const lf_serving_times *times);
/* The gap between tokens, with no pauses. */
double lf_decode_gap_seconds(const lf_traffic *traffic, const lf_deployment *deployment,
                             const lf_serving_times *times);
lf_service lf_serve(const lf_traffic *traffic, const lf_deployment *deployment,
                    const lf_serving_times *times);

#endif
