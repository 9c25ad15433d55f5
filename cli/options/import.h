/* The options of every command that reads runs or logs. */
#ifndef LINKFIT_CLI_OPTIONS_IMPORT_H
#define LINKFIT_CLI_OPTIONS_IMPORT_H

#include "core/options/options.h"
#include "runs/import/load.h"

extern const lf_option lf_import_options[];

bool lf_read_import_hints(const lf_arguments *arguments, lf_import_hints *hints, GError **error);
/* lf_load_runs with the hints in `arguments`. Prints the warnings, and leaves them in the run. */
lf_run *lf_load_measurements(const lf_arguments *arguments, const char *const *paths,
                             GError **error);

#endif
