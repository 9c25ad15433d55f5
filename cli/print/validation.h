/* The result of `linkfit validate` as text. */
#ifndef LINKFIT_CLI_PRINT_VALIDATION_H
#define LINKFIT_CLI_PRINT_VALIDATION_H

#include "fit/serving/adjust.h"

void lf_print_validation(const lf_validation *validation);

#endif
