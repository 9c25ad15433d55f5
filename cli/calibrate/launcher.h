/* Starts linkfit-bench under mpirun, with no shell in between. */
#ifndef LINKFIT_CLI_CALIBRATE_LAUNCHER_H
#define LINKFIT_CLI_CALIBRATE_LAUNCHER_H

#include "core/options/options.h"
#include "profiles/profile.h"

/* A command with these tables also has `passes`, for mpirun's own arguments. */
extern const lf_option lf_launcher_options[]; /* -np, --mpirun, --verbose and so on */
extern const lf_option lf_sweep_options[];    /* --ops, --algorithm, --mode and --min-bytes */

typedef struct {
    GPtrArray *words;       /* mpirun, its arguments, the bench, and the options of every launch */
    GPtrArray *sweep_words; /* further options of a launch that is not a scan of the pairs */
    GPtrArray *flags;       /* the user's choices behind both, which --resume must repeat */
    char **environment;
    int ranks; /* 0 where the launcher chooses */
    bool verbose;
} lf_launcher;

/* The ranks are placed on `base`. The bench finds that profile by the command's --device or --grid,
 * so it must be the default one where neither was given. */
lf_launcher *lf_launcher_new(const lf_arguments *arguments, const lf_profile *base, GError **error);
void lf_launcher_free(lf_launcher *launcher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lf_launcher, lf_launcher_free)

/* One start of the bench. */
typedef struct {
    const char *const *words; /* end with NULL; empty ones are left out */
    bool sweeps;              /* it takes the launcher's `sweep_words` */
    int number; /* its place among `count` launches, from 1, for the progress bar; or 0 */
    int count;
    bool is_result; /* what it prints goes to standard output */
} lf_bench_start;

/* Waits for its end. The error carries the bench's own exit status. */
bool lf_launcher_run(const lf_launcher *launcher, const lf_bench_start *start, GError **error);

#endif
