/* The results of `plan`. */
#ifndef LINKFIT_REPORTS_JSON_PLAN_H
#define LINKFIT_REPORTS_JSON_PLAN_H

#include "sim/plan/buying.h"
#include "sim/plan/comparison.h"

json_t *lf_plans_to_json(const lf_plans *plans);
json_t *lf_purchase_to_json(const lf_purchase *purchase, const lf_question *question);

/* The parts that a purchase shares. */
json_t *lf_question_to_json(const lf_question *question);
json_t *lf_plan_to_json(const lf_plan *plan);

#endif
