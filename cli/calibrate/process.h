/* Runs a child to its end, also when this process is told to stop. */
#ifndef LINKFIT_CLI_CALIBRATE_PROCESS_H
#define LINKFIT_CLI_CALIBRATE_PROCESS_H

#include "core/error.h"

/* The child's output goes to the descriptor `output`. A signal to stop is passed on, and then
 * counts as a failure. Exit statuses 2 and 77 become the error's status. */
bool lf_run_process(char **words, char **environment, int output, GError **error);

#endif
