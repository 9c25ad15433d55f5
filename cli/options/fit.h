/* The options of every command that fits a run. */
#ifndef LINKFIT_CLI_OPTIONS_FIT_H
#define LINKFIT_CLI_OPTIONS_FIT_H

#include "core/options/options.h"
#include "fit/base.h"
#include "fit/fit.h"

extern const lf_option lf_fit_options[];

/* For a command with --device and --grid. */
lf_base_choice lf_read_base_choice(const lf_arguments *arguments);
/* Prints the fit's warnings, but not the run's own, which were printed as it was read. */
lf_profile *lf_fit_from_arguments(lf_run *run, const lf_arguments *arguments, GError **error);

#endif
