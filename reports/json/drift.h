/* The result of the drift gate. */
#ifndef LINKFIT_REPORTS_JSON_DRIFT_H
#define LINKFIT_REPORTS_JSON_DRIFT_H

#include "reports/drift/drift.h"

/* The verdict and the summary are those of `bulletin`. */
json_t *lf_drift_to_json(const lf_drift_report *report, const lf_bulletin *bulletin);
json_t *lf_differences_to_json(const GArray *differences);

#endif
