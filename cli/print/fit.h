/* A fit as text. */
#ifndef LINKFIT_CLI_PRINT_FIT_H
#define LINKFIT_CLI_PRINT_FIT_H

#include "profiles/profile.h"

/* Nominal beside fitted, the errors, and what is left to measure. */
void lf_print_fit(const lf_profile *profile);

#endif
