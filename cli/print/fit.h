/* A fit as text. */
#ifndef LINKFIT_CLI_PRINT_FIT_H
#define LINKFIT_CLI_PRINT_FIT_H

#include "profiles/profile.h"

/* Nominal beside fitted. */
void lf_print_fit(const lf_profile *profile);
/* The errors on held-out measurements. */
void lf_print_fit_errors(const lf_profile *profile);
/* All that the data leaves open. */
void lf_print_advice(const lf_profile *profile);
/* The one command that would narrow the answer most. */
void lf_print_next_step(const lf_profile *profile);

#endif
