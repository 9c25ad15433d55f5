/* The files of an export, and the error that it adds. */
#ifndef LINKFIT_REPORTS_JSON_EXPORT_H
#define LINKFIT_REPORTS_JSON_EXPORT_H

#include "reports/export/export.h"

json_t *lf_export_to_json(const lf_export *result);

#endif
