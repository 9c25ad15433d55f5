/* Measuring with several launches of the bench. */
#ifndef LINKFIT_CLI_CALIBRATE_LAUNCHES_H
#define LINKFIT_CLI_CALIBRATE_LAUNCHES_H

#include "cli/calibrate/launcher.h"
#include "runs/run.h"

typedef struct {
    const char *folder; /* holds a file for each launch until all are done, for `resume` */
    const char *run_path;
    int count;
    double budget_s; /* over all launches */
    bool force;      /* replace an existing run */
    bool resume;     /* go on with the launches that were cut off */
    bool extend;     /* add these launches to the existing run */
    /* May be NULL. These are measured first, and all kernels then have launches of their own, whose
     * failure is only a warning. */
    const lf_run *calls;
} lf_launches;

/* Leaves one run file. After a failure it holds the rows so far and is marked unfinished, except
 * that a run to `extend` stays as it was. */
bool lf_measure_launches(const lf_launcher *launcher, const lf_launches *launches, GError **error);

/* One launch that times every pair, for the diagnosis of links. It replaces `run_path`. */
bool lf_measure_pairs(const lf_launcher *launcher, const char *run_path, double budget_s,
                      GError **error);

#endif
