/* The result of a layout search. */
#ifndef LINKFIT_REPORTS_JSON_PLAN_H
#define LINKFIT_REPORTS_JSON_PLAN_H

#include "sim/plan/comparison.h"

json_t *lf_plans_to_json(const lf_plans *plans);

/* The parts that a purchase shares. */
json_t *lf_question_to_json(const lf_question *question);
json_t *lf_plan_to_json(const lf_plan *plan);

#endif
