/* The results of `plan` as text. */
#ifndef LINKFIT_CLI_PRINT_PLAN_H
#define LINKFIT_CLI_PRINT_PLAN_H

#include "sim/plan/buying.h"
#include "sim/plan/comparison.h"

void lf_print_plans(const lf_plans *plans);
void lf_print_purchase(const lf_purchase *purchase, const lf_question *question);

/* What both kinds of result share. */
void lf_print_question(const lf_question *question);
void lf_print_definitions(void);
/* The deployment with its batches. */
char *lf_candidate_text(const lf_candidate *candidate);

#endif
