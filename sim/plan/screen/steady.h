/* What a deployment serves in a steady state, in closed form, on the step costs of the request
 * simulator. It ranks candidates and bounds their rates; the simulator gives the figures shown.
 *
 * An engine never waits to fill a step, so a step prefills only the prompts that arrived during the
 * one before. Where the decode pool prefills too, its batch therefore decides how many those are.
 */
#ifndef LINKFIT_SIM_PLAN_SCREEN_STEADY_H
#define LINKFIT_SIM_PLAN_SCREEN_STEADY_H

#include "sim/plan/deployment.h"
#include "sim/plan/screen/traffic.h"
#include "sim/serving/costs.h"

typedef struct {
    lf_timer *timer;
    const lf_question *question;
    lf_traffic traffic;
} lf_screen;

/* In a pipeline, a step is the time in which every microbatch passes once. */
typedef struct {
    double decode_s;
    double prefill_s;     /* with the decodes too, where both share their devices */
    double tail_prompt_s; /* all the steps of one prompt of the tail's length, alone */
    lf_handover handover; /* zero unless disaggregated */
} lf_step_times;

static inline double lf_handover_seconds(const lf_step_times *times)
{
    return fmax(times->handover.send_s, times->handover.receive_s);
}

typedef struct {
    double requests_ps;
    double ttft_s; /* these two at the question's percentile */
    double tpot_s;
} lf_service;

typedef struct {
    lf_deployment deployment;
    lf_step_times times;
    lf_service service; /* its rate leaves room for the load's fluctuations */
    double ceiling_ps;  /* the rate without that room, which no simulation is allowed above */
} lf_candidate;

/* Each times one part of a candidate. Call lf_timer_check afterwards. */
void lf_time_tail_prompt(const lf_screen *screen, lf_candidate *candidate);
void lf_time_decode_step(const lf_screen *screen, lf_candidate *candidate);
/* This also sets the deployment's prefill tokens, or without a prefill pool its prompts. */
void lf_time_prefill_step(const lf_screen *screen, lf_candidate *candidate);
void lf_time_cache_handover(const lf_screen *screen, lf_candidate *candidate);

/* The most prompts that fit the token budget of one step. */
double lf_most_prompts(const lf_screen *screen, const lf_layout *layout);
/* Sets the service and the ceiling from the times. A pool of no replicas holds nothing back. */
void lf_screen_serve(const lf_screen *screen, lf_candidate *candidate);
/* Whether the prefill pool is the one that limits a disaggregated candidate's rate. */
bool lf_prefill_limits_rate(const lf_screen *screen, const lf_candidate *candidate);

#endif
