/* The first half of a search: what one replica can do, in every layout, batch and MTP depth. */
#ifndef LINKFIT_SIM_PLAN_SURVEY_H
#define LINKFIT_SIM_PLAN_SURVEY_H

#include "sim/plan/front.h"
#include "sim/plan/question.h"
#include "sim/step/memory.h"

/* Replicas that can stand in for each other: as many devices, the same MTP depth, and a sequence's
 * cache spread alike. Each front holds what fits in memory and meets the limits. */
typedef struct {
    lf_layout layout; /* but for ep */
    int mtp_tokens;
    GArray *together; /* by TPOT */
    GArray *prefill;  /* by the time of a pass */
    GArray *decode;   /* by TPOT */
} lf_replica_kind;

typedef struct {
    GArray *kinds;         /* lf_replica_kind */
    int64_t layouts_timed; /* each batch and MTP depth counts as one */

    /* The nearest misses, which say why nothing is left. */
    lf_memory least_memory;
    lf_layout least_memory_layout;
    double least_ttft_s;
    double least_tpot_s;
} lf_survey;

/* Call lf_timer_check afterwards. */
lf_survey *lf_survey_replicas(lf_timer *timer, const lf_question *question);
void lf_survey_free(lf_survey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lf_survey, lf_survey_free)

/* Why no deployment came of it, as a sentence. */
char *lf_survey_excuse(const lf_survey *survey, const lf_question *question);

#endif
