/* The result of a comparison of offers. */
#ifndef LINKFIT_REPORTS_JSON_PURCHASE_H
#define LINKFIT_REPORTS_JSON_PURCHASE_H

#include "sim/plan/buying.h"

json_t *lf_purchase_to_json(const lf_purchase *purchase, const lf_question *question);

#endif
