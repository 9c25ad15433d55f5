/* Whether two profiles describe the same thing, measured the same way, and what else differs. */
#ifndef LINKFIT_HEALTH_DRIFT_LIKENESS_H
#define LINKFIT_HEALTH_DRIFT_LIKENESS_H

#include "health/drift/drift.h"

/* Why a difference in time would say nothing about the fabric, because the two were measured
 * through different things; NULL where they are alike. */
char *lf_unlike_methods(const lf_profile *baseline, const lf_profile *current);
/* Adds to the obstacles and notes. False for unlike methods. */
bool lf_check_likeness(const lf_profile *baseline, const lf_profile *current, lf_drift *drift);
/* Whether it would give the very same times at every launch. */
bool lf_repeats_exactly(const lf_profile *profile);

/* Both give lf_difference. */
GArray *lf_changed_facts(const lf_profile *baseline, const lf_profile *current);
GArray *lf_changed_parameters(const lf_profile *baseline, const lf_profile *current,
                              double threshold);

#endif
