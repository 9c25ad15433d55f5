/* The run that `linkfit import` wrote. */
#ifndef LINKFIT_REPORTS_JSON_IMPORT_H
#define LINKFIT_REPORTS_JSON_IMPORT_H

#include "core/json.h"
#include "runs/summary.h"

json_t *lf_import_to_json(const lf_run *run, const GPtrArray *sweeps, int launches,
                          const char *path);

#endif
