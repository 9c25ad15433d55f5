/* A simulated step as JSON. */
#ifndef LINKFIT_REPORTS_JSON_STEP_H
#define LINKFIT_REPORTS_JSON_STEP_H

#include "core/json.h"
#include "sim/step/step.h"

/* The keys of `simulate --json`, but for those of the profile's origin. */
json_t *lf_step_to_json(const lf_step *step, const lf_profile *profile);

#endif
