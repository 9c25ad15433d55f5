/* Predicted beside measured serving times. */
#ifndef LINKFIT_REPORTS_JSON_VALIDATION_H
#define LINKFIT_REPORTS_JSON_VALIDATION_H

#include "fit/serving/adjust.h"

json_t *lf_validation_to_json(const lf_validation *validation, const GPtrArray *files,
                              const GPtrArray *warnings);

#endif
