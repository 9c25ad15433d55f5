/* The result of the drift gate. */
#ifndef LINKFIT_REPORTS_JSON_DRIFT_H
#define LINKFIT_REPORTS_JSON_DRIFT_H

#include "reports/drift/drift.h"

json_t *lf_drift_to_json(const lf_drift_report *report);

#endif
