/* The results of `plan`. */
#ifndef LINKFIT_REPORTS_JSON_PLAN_H
#define LINKFIT_REPORTS_JSON_PLAN_H

#include "reports/launch/launch.h"
#include "sim/plan/buying.h"
#include "sim/plan/comparison.h"

/* With the inputs of each side. */
json_t *lf_plans_to_json(const lf_plans *plans, const lf_plan_inputs *inputs);
/* Each offer's profile takes the place of the inputs' device. */
json_t *lf_purchase_to_json(const lf_purchase *purchase, const lf_plan_inputs *inputs);

/* The parts that both share. */
json_t *lf_question_to_json(const lf_question *question);
json_t *lf_plan_to_json(const lf_plan *plan, const lf_plan_inputs *inputs);

#endif
