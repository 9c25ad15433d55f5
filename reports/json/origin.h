/* Every result that rests on a profile says which, and where that came from. */
#ifndef LINKFIT_REPORTS_JSON_ORIGIN_H
#define LINKFIT_REPORTS_JSON_ORIGIN_H

#include "profiles/profile.h"

/* Sets "device", "origin", "stand_in" and "measured_on". */
void lf_add_origin(json_t *result, const lf_profile *profile);

#endif
