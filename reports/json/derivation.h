/* A what-if profile, and what became of its curves. */
#ifndef LINKFIT_REPORTS_JSON_DERIVATION_H
#define LINKFIT_REPORTS_JSON_DERIVATION_H

#include "sim/what_if/derive.h"

json_t *lf_derivation_to_json(const lf_derivation *derivation, const char *path);

#endif
