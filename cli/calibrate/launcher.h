/* Starts linkfit-bench under mpirun, with no shell in between. */
#ifndef LINKFIT_CLI_CALIBRATE_LAUNCHER_H
#define LINKFIT_CLI_CALIBRATE_LAUNCHER_H

#include "core/options/options.h"
#include "profiles/profile.h"

extern const lf_option lf_launcher_options[];

typedef struct {
    GPtrArray *words; /* mpirun, its arguments, the bench, and the options of every launch */
    char **environment;
} lf_launcher;

lf_launcher *lf_launcher_new(const lf_arguments *arguments, const lf_profile *base, GError **error);
void lf_launcher_free(lf_launcher *launcher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lf_launcher, lf_launcher_free)

/* Runs it with `more` words, which end with NULL, and waits. All that it prints goes to standard
 * error. The error carries the bench's own exit status. */
bool lf_launcher_run(const lf_launcher *launcher, const char *const *more, GError **error);

#endif
