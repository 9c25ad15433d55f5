/* How far the figures of one deployment can be trusted. */
#ifndef LINKFIT_SIM_PLAN_ASSESSMENT_H
#define LINKFIT_SIM_PLAN_ASSESSMENT_H

#include "sim/plan/trial.h"
#include "sim/step/memory.h"

typedef struct {
    lf_estimate ttft;
    lf_estimate tpot;
    lf_estimate capacity_ps; /* the highest rate that holds the limits */
    double nominal_share;    /* of a request's time */
    double comm_share;
    bool uses_tier[LF_MAX_DIMENSIONS];
    /* In use, without a measurement on the device's own links of its latency, its bandwidth, or a
     * collective that runs on it. */
    bool unmeasured_tier[LF_MAX_DIMENSIONS];
    int handover_tier; /* that the KV cache crosses between separate pools */
    lf_memory decode_memory;
    bool memory_full; /* one more sequence would not fit, so the reserve decides the result */
} lf_assessment;

/* Of a trial that holds. With `rate_is_given`, the intervals of TTFT and TPOT are those at the
 * trial's rate; otherwise the rate follows the speed of the machine. */
bool lf_assess(const lf_screen *screen, const lf_trial *trial, double capacity_ps,
               bool rate_is_given, lf_assessment *assessment, GError **error);

#endif
