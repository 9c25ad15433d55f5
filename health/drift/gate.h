/* From the shifts of all bands to verdicts, with one false-alarm rate for them all. */
#ifndef LINKFIT_HEALTH_DRIFT_GATE_H
#define LINKFIT_HEALTH_DRIFT_GATE_H

#include "health/drift/shift.h"

/* What stands behind the check of the same index. */
typedef struct {
    lf_shift shift;
    double looks; /* its p-value is multiplied by this, for the sizes that were looked at */
} lf_check_evidence;

/* Fills in the times, change, p-value, verdict and launches needed of each check. */
void lf_judge_checks(GArray *checks, GArray *evidence, const lf_drift_settings *settings);

#endif
