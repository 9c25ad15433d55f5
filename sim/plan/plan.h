/* The deployments of a model on a cluster that trade throughput against latency best. */
#ifndef LINKFIT_SIM_PLAN_PLAN_H
#define LINKFIT_SIM_PLAN_PLAN_H

#include "sim/plan/survey.h"

/* How far the figures of one deployment can be trusted. The intervals keep its batches. */
typedef struct {
    lf_estimate ttft;
    lf_estimate tpot;
    lf_estimate request_gap; /* the inverse of the rate */
    double nominal_share;    /* of a request's time */
    double comm_share;
    bool uses_tier[LF_MAX_DIMENSIONS];
    bool unmeasured_tier[LF_MAX_DIMENSIONS]; /* in use, and not measured on the device's links */
    lf_memory decode_memory;
    bool memory_full; /* one more sequence would not fit, so the reserve decides the result */
} lf_assessment;

typedef struct {
    const lf_profile *profile;
    lf_question question;
    GArray *front;            /* lf_candidate, by TPOT */
    lf_assessment assessment; /* of the best, where there is one */
    char *excuse;             /* why there is none, or NULL */
    int64_t layouts_timed;
} lf_plan;

/* Refuses a question that the model or the profile rules out. The profile must outlive the plan. */
lf_plan *lf_plan_search(const lf_profile *profile, const lf_question *question, GError **error);
/* The same in two steps, for a survey that serves several sizes of cluster. */
lf_timer *lf_timer_for_question(const lf_profile *profile, const lf_question *question,
                                GError **error);
lf_plan *lf_plan_from_survey(lf_timer *timer, const lf_question *question, const lf_survey *survey,
                             GError **error);
/* What the best layouts of `chosen` reach on another profile, with their batches found anew. */
lf_plan *lf_plan_transplant(const lf_plan *chosen, const lf_profile *profile, GError **error);
void lf_plan_free(lf_plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lf_plan, lf_plan_free)

/* Output tokens a second at this rate of requests, over all devices, idle ones too. */
double lf_plan_tokens_per_device(const lf_plan *plan, double requests_ps);
/* Of the best deployment, or 0. */
double lf_plan_requests_ps(const lf_plan *plan);
/* The limits of the cost model that bear on the best deployment. */
void lf_plan_note_limits(const lf_plan *plan, GPtrArray *notes);

#endif
