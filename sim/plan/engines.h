/* What each serving engine cannot start, as read from its documents and source. */
#ifndef LINKFIT_SIM_PLAN_ENGINES_H
#define LINKFIT_SIM_PLAN_ENGINES_H

#include "sim/step/workload.h"

typedef enum { LF_ENGINE_VLLM_ASCEND, LF_ENGINE_SGLANG, LF_ENGINE_ANY } lf_engine_kind;
extern const char *const lf_engine_names[];

/* What the replicas of a pool do. */
typedef enum { LF_ROLE_BOTH, LF_ROLE_PREFILL, LF_ROLE_DECODE, LF_ROLE_COUNT } lf_role;

typedef struct {
    const lf_profile *profile;
    const lf_workload *settings; /* the model and how it runs */
    lf_role role;
    lf_layout layout;
    int mtp_tokens;
    const lf_layout *prefill; /* of the pool that feeds a decode replica, where that is known */
} lf_replica;

typedef struct {
    const char *text; /* a clause: "ep must be 1 or tp x dp" */
    const char *source;
    bool (*forbids)(const lf_replica *replica);
} lf_rule;

/* The first of the engine's rules that the replica breaks, or NULL. */
const lf_rule *lf_broken_rule(lf_engine_kind engine, const lf_replica *replica);
static inline lf_stage_order lf_engine_stage_order(lf_engine_kind engine)
{
    return engine == LF_ENGINE_SGLANG ? LF_STAGES_CONTIGUOUS : LF_STAGES_INTERLEAVED;
}

/* Whether the first `devices` ranks reach over RoCE, which is any network but a super pod's. */
bool lf_crosses_roce(const lf_profile *profile, int devices);

#endif
