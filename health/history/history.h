/* How a fabric changed over several runs. */
#ifndef LINKFIT_HEALTH_HISTORY_HISTORY_H
#define LINKFIT_HEALTH_HISTORY_HISTORY_H

#include "health/drift/drift.h"
#include "runs/import/load.h"

typedef struct {
    int run; /* index into the profiles, from 1: the first is the baseline */
    int tier;
    lf_op op;
    lf_estimate change; /* the mean over that tier's and operation's checks */
    lf_verdict verdict; /* the worst of them */
} lf_drift_point;

/* Drift over several runs: lf_drift_point for each later profile against the first. */
GArray *lf_drift_history(const lf_profile *const *profiles, size_t count,
                         const lf_drift_settings *settings);

/* Adds each file's own fit to `profiles` and its path to `names`. A file that cannot be fitted
 * alone, such as a scan of pairs, is left out. */
void lf_fit_each_run(const char *const *paths, const lf_import_hints *hints, const lf_profile *base,
                     GPtrArray *profiles, GPtrArray *names);

#endif
