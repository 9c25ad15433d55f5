/* What the commands that fit a run share: their options, and the printing of the result. */
#ifndef LINKFIT_CLI_FIT_OUTPUT_H
#define LINKFIT_CLI_FIT_OUTPUT_H

#include "core/options/options.h"
#include "fit/fit.h"

extern const lf_option lf_fit_options[];

/* The profile that --device or --grid names. Without either, the device or else the grid that
 * `run` states, and else the default. `run` may be NULL. */
lf_profile *lf_base_from_arguments(const lf_arguments *arguments, const lf_run *run,
                                   GError **error);
/* Prints the fit's warnings, but not the run's own, which were printed as it was read. */
lf_profile *lf_fit_from_arguments(lf_run *run, const lf_arguments *arguments, GError **error);
/* Nominal beside fitted, the errors, and what is left to measure. */
void lf_print_fit(const lf_profile *profile);

#endif
