/* Which profile a run belongs to. */
#ifndef LINKFIT_FIT_BASE_H
#define LINKFIT_FIT_BASE_H

#include "profiles/profile.h"
#include "runs/run.h"

/* What the user named, if anything. */
typedef struct {
    const char *device;
    const char *grid; /* for a profile of links alone */
} lf_base_choice;

/* Where a fit starts: the datasheet of the choice. Without one, the device or else the grid that
 * `run` states, and else the default. `run` may be NULL. */
lf_profile *lf_open_base(lf_base_choice choice, const lf_run *run, GError **error);
/* The same, but a named device comes with its calibration. */
lf_profile *lf_open_named_or_base(lf_base_choice choice, const lf_run *run, GError **error);
/* For predictions: the run's own device, too, comes with the calibration installed for it. */
lf_profile *lf_open_best_known(lf_base_choice choice, const lf_run *run, GError **error);

#endif
