/* What a job's environment needs so that it works across servers. */
#ifndef LINKFIT_CLI_CALIBRATE_ENVIRONMENT_H
#define LINKFIT_CLI_CALIBRATE_ENVIRONMENT_H

#include "core/error.h"

/* Each takes an environment as g_environ_setenv does, and keeps what the user has set. */

/* Makes HCCL and NCCL set their communicators up over `interface`. */
char **lf_environ_name_interface(char **environment, const char *interface);
/* Adapts Open MPI to device containers. With `other_hosts` it is also told which interface joins
 * the servers; `interface` may be NULL, and `passed` are the user's own words for mpirun. */
char **lf_environ_for_open_mpi(char **environment, bool other_hosts, const char *interface,
                               const char *const *passed);

/* Adds "-x NAME" to `words` for each variable that the ranks of other hosts need. */
void lf_forward_environment(char *const *environment, GPtrArray *words);

#endif
