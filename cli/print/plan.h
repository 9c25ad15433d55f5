/* The results of `plan` as text. */
#ifndef LINKFIT_CLI_PRINT_PLAN_H
#define LINKFIT_CLI_PRINT_PLAN_H

#include "reports/launch/launch.h"
#include "sim/plan/buying.h"
#include "sim/plan/comparison.h"

/* The inputs are those of the first side. */
void lf_print_plans(const lf_plans *plans, const lf_plan_inputs *inputs);
void lf_print_purchase(const lf_purchase *purchase, const lf_plan_inputs *inputs);

/* What both kinds of result share. */
void lf_print_question(const lf_question *question);
/* Each as an indented line. */
void lf_print_sentences(const GPtrArray *sentences);
void lf_print_launch(const lf_plan *plan, const lf_plan_inputs *inputs);

#endif
