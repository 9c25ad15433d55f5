/* Confirms a candidate of the screen with the request simulator. */
#ifndef LINKFIT_SIM_PLAN_TRIAL_H
#define LINKFIT_SIM_PLAN_TRIAL_H

#include "sim/plan/screen/steady.h"
#include "sim/serving/simulator.h"

/* One deployment at one rate. */
typedef struct {
    lf_candidate candidate; /* its service is the simulated one */
    double mean_ttft_s;
    double mean_tpot_s;
    int requests;  /* that were simulated */
    bool is_brief; /* the requests asked for end before the batches settle */
    bool holds;    /* it meets both limits, and its queue does not grow */
} lf_trial;

static inline double lf_held_rate(const lf_trial *trial)
{
    return trial->holds ? trial->candidate.service.requests_ps : 0;
}

/* The trials of one candidate, which share their step times. */
typedef struct {
    const lf_question *question;
    lf_candidate candidate;
    lf_simulator *simulator; /* NULL where it cannot run the candidate, which then never holds */
} lf_testbed;

lf_testbed lf_testbed_open(const lf_screen *screen, const lf_candidate *candidate);
void lf_testbed_close(lf_testbed *testbed);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lf_testbed, lf_testbed_close)

/* Whether the first rate that would be tried is above `floor_ps`. */
bool lf_could_beat(const lf_candidate *candidate, double floor_ps);

/* With the question's own seed. */
lf_trial lf_try_rate(const lf_testbed *testbed, double requests_ps);
/* The same, but where chance shapes the load it must hold with a second seed too. */
lf_trial lf_prove_rate(const lf_testbed *testbed, double requests_ps);
/* At the highest rate above `floor_ps` that holds, to about 1%. The rates tried do not depend on
 * the floor, so neither does the result. */
lf_trial lf_find_capacity(const lf_testbed *testbed, double floor_ps);
/* At the screen's rate or the first of a few lower ones that holds, which costs less. */
lf_trial lf_find_holding_rate(const lf_testbed *testbed);

#endif
