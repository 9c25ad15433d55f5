/* Clients, a router and pools of engines, in simulated time. */
#ifndef LINKFIT_SIM_SERVING_CLUSTER_H
#define LINKFIT_SIM_SERVING_CLUSTER_H

#include "sim/serving/engine.h"

/* One request's cache on its way from a prefill rank to a decode rank. */
typedef struct {
    double send_s; /* on the ports of each */
    double receive_s;
} lf_handover;

typedef struct {
    lf_engine_spec engine;
    int replicas;
} lf_engine_pool;

typedef struct {
    lf_engine_pool decode;
    lf_engine_pool prefill; /* with no replicas, the decode pool prefills too */
    double request_latency_s;
    int max_concurrency; /* 0 for no limit */
    lf_handover (*time_handover)(void *context, int tokens);
    void *context;
} lf_cluster;

/* Serves every lf_request and fills in its times. Each must fit in an engine's cache. The caller
 * owns the log's gaps. */
lf_engine_log lf_cluster_serve(const lf_cluster *cluster, GArray *requests);

#endif
