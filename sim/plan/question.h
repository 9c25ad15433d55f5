/* What a plan is asked. */
#ifndef LINKFIT_SIM_PLAN_QUESTION_H
#define LINKFIT_SIM_PLAN_QUESTION_H

#include "sim/plan/engines.h"
#include "sim/serving/load.h"
#include "sim/serving/setup.h"

#include <math.h>

/* The search takes seconds up to here. */
#define LF_DEFAULT_MOST_DEVICES 256

/* What the two limits are held against, in words. */
extern const char lf_ttft_definition[];
extern const char lf_tpot_definition[];

typedef enum { LF_POOLS_ANY, LF_POOLS_TOGETHER, LF_POOLS_APART } lf_pools;

typedef struct lf_deployment lf_deployment;

typedef struct {
    lf_serving_setup setup; /* the model, how it runs, and the engine's limits; no pools */
    /* At a rate of INFINITY, the plan is for as many requests as the devices can take. With 0
     * prompts, each simulation takes as many as it needs to settle. */
    lf_load load;
    int devices;         /* 0 leaves them to lf_question_on */
    double ttft_limit_s; /* INFINITY for none */
    double tpot_limit_s;
    double percentile; /* of the requests, which must meet each limit */

    lf_engine_kind engine;
    lf_pools pools;   /* whether prefill and decode share their devices */
    lf_layout pinned; /* of a replica; a size of 0 is searched */
    int least_mtp_tokens;
    int most_mtp_tokens;
    const lf_deployment *only; /* unless NULL, nothing but this one's batches is searched */
} lf_question;

static inline bool lf_question_has_load(const lf_question *question)
{
    return isfinite(question->load.request_rate);
}

static inline bool lf_within_limits(const lf_question *question, double ttft_s, double tpot_s)
{
    return ttft_s <= question->ttft_limit_s && tpot_s <= question->tpot_limit_s;
}

enum { LF_ANY_MTP_DEPTH = -1 };
/* Any depth means each that the model can draft and that the `rates` of acceptance cover. */
bool lf_question_set_mtp_depth(lf_question *question, int depth, int rates, GError **error);
/* The question with its limits settled. Where it has no devices, they are the grid's, within a
 * bound. */
lf_question lf_question_on(const lf_question *question, const lf_profile *profile);
/* Refuses a question that the model or the profile rules out. */
bool lf_question_check(const lf_question *question, const lf_profile *profile, GError **error);

#endif
