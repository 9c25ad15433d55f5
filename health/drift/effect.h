/* What a change in the fabric does to a model's step time. */
#ifndef LINKFIT_HEALTH_DRIFT_EFFECT_H
#define LINKFIT_HEALTH_DRIFT_EFFECT_H

#include "health/drift/drift.h"
#include "sim/models/model.h"

typedef struct {
    char *workload; /* in words */
    double baseline_s;
    double current_s;
    lf_estimate change;   /* the interval is over each launch's own fit */
    double nominal_share; /* of the current step: what rests on figures that were not measured */
} lf_drift_effect;

/* lf_drift_effect for a prefill, which feels bandwidth, and a decode step, which feels latency.
 * The verdict does not rest on them, so a failed simulation gives NULL and a note in `drift`. Sides
 * that cannot be compared give NULL too. */
GArray *lf_drift_effects(lf_drift *drift, const lf_profile *baseline, const lf_profile *current,
                         const lf_model *model);

#endif
