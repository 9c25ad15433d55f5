/* A load, as the few figures that the screen needs of it. */
#ifndef LINKFIT_SIM_PLAN_SCREEN_TRAFFIC_H
#define LINKFIT_SIM_PLAN_SCREEN_TRAFFIC_H

#include "sim/plan/question.h"

typedef struct {
    double new_tokens;      /* of the mean prompt, that no prefix cache holds */
    double tail_new_tokens; /* the same at the question's percentile */
    int longest_tokens;     /* of any request, prompt and output together */
    /* Squared coefficients of variation: 0 for even arrivals or equal prompts, 1 for Poisson. */
    double gap_variation;
    double prompt_variation;
    double tail_share;      /* of the requests, which may miss a limit */
    double tail_deviations; /* that percentile of a standard normal distribution, or 0 below it */
} lf_traffic;

lf_traffic lf_summarize_traffic(const lf_question *question);

#endif
