/* Runs a child to its end, also when this process is told to stop. */
#ifndef LINKFIT_CLI_CALIBRATE_PROCESS_H
#define LINKFIT_CLI_CALIBRATE_PROCESS_H

#include "core/error.h"

/* The domain of the error where this process was told to stop. */
#define LF_INTERRUPTION g_quark_from_static_string("linkfit-interruption")

/* The child's output goes to the descriptor `output`. A signal to stop is passed on, and then
 * counts as a failure. Exit statuses 2 and 77 become the error's status. */
bool lf_run_process(char **words, char **environment, int output, GError **error);

#endif
