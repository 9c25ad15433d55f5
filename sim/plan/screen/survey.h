/* The first half of the screen: what one replica can do, in every layout, batch and MTP depth. */
#ifndef LINKFIT_SIM_PLAN_SCREEN_SURVEY_H
#define LINKFIT_SIM_PLAN_SCREEN_SURVEY_H

#include "sim/plan/screen/steady.h"
#include "sim/step/memory.h"

typedef struct {
    /* For each role, an array of lf_candidate with one replica that fits in memory and meets the
     * limits. Those with the highest ceiling for a device come first. No engine's rules apply. */
    GArray *options[LF_ROLE_COUNT];
    int devices;           /* of the largest replica that was looked at */
    int64_t layouts_timed; /* each batch and MTP depth counts as one */

    /* The nearest misses, which say why nothing is left. */
    lf_memory least_memory;
    lf_layout least_memory_layout; /* it has no devices where there was no layout at all */
    double least_ttft_s;
    double least_tpot_s;
} lf_survey;

lf_survey lf_survey_start(void);
void lf_survey_clear(lf_survey *survey);
/* Adds the replicas of up to `devices`. Call lf_timer_check afterwards. */
void lf_survey_extend(lf_survey *survey, const lf_screen *screen, int devices);
/* What one of its options spends on a request, in device seconds. */
double lf_option_device_seconds(const lf_candidate *option);
/* Why no deployment came of it, as a sentence. */
char *lf_survey_excuse(const lf_survey *survey, const lf_question *question);

#endif
