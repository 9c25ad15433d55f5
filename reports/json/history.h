/* The JSON of `linkfit history` and `linkfit check`: that of `linkfit drift`, and more. */
#ifndef LINKFIT_REPORTS_JSON_HISTORY_H
#define LINKFIT_REPORTS_JSON_HISTORY_H

#include "reports/drift/history.h"

json_t *lf_history_to_json(const lf_history_report *report, const lf_bulletin *bulletin);

#endif
