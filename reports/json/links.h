/* The suspects of `linkfit links`. */
#ifndef LINKFIT_REPORTS_JSON_LINKS_H
#define LINKFIT_REPORTS_JSON_LINKS_H

#include "health/links/diagnosis.h"

json_t *lf_diagnosis_to_json(const lf_diagnosis *diagnosis);

#endif
