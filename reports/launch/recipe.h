/* What launch.c and the engines' files share. In a command, $SERVERn is the address of server n and
 * $NIC the name of its network interface. */
#ifndef LINKFIT_REPORTS_LAUNCH_RECIPE_H
#define LINKFIT_REPORTS_LAUNCH_RECIPE_H

#include "sim/plan/plan.h"

enum { LF_PROXY_PORT = 8000 };

/* One replica in its place. */
typedef struct {
    lf_role role;
    int replica;
    lf_layout layout;
    int first_server; /* which takes the replica's requests */
    int servers;
    int first_die; /* on that server; it sets the ports of replicas that share one apart */
} lf_instance;

typedef struct {
    const lf_plan *plan;
    lf_serving_setup setup;
    const char *model; /* quoted for the shell */
    GArray *instances; /* lf_instance, those that prefill first */
    int context_length;
    bool caches_prefixes;
} lf_launch_spec;

typedef struct {
    /* The environment and the command of an instance on its `part`-th server. */
    void (*write_server)(const lf_launch_spec *spec, const lf_instance *instance, int part,
                         GString *line);
    /* What spreads the requests over several instances, on server 0. */
    void (*write_proxy)(const lf_launch_spec *spec, GString *line);
    void (*add_notes)(const lf_launch_spec *spec, GPtrArray *notes);
} lf_recipe;

extern const lf_recipe lf_vllm_ascend_recipe;
extern const lf_recipe lf_sglang_recipe;

static inline const lf_instance *lf_instance_at(const lf_launch_spec *spec, guint index)
{
    return &g_array_index(spec->instances, lf_instance, index);
}

/* A port of this instance alone. Engines take a few above the one that they are given. */
int lf_instance_port(const lf_instance *instance, int base);
int lf_http_port(const lf_instance *instance);
/* The most tokens of one die in a decode step, which sizes the experts' buffers. */
int lf_dispatched_tokens(const lf_launch_spec *spec, const lf_instance *instance);
/* HCCL_BUFFSIZE in MiB: what the dispatch and combine kernels demand, and at least `usual`. */
int lf_hccl_buffer_mib(const lf_launch_spec *spec, const lf_instance *instance, int usual);
/* The share of a die's memory that is left after `reserve_share` of the reserve. */
double lf_memory_share(const lf_launch_spec *spec, double reserve_share);

#endif
