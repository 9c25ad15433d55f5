/* From a run to a calibrated profile. docs/fit.md describes the method. */
#ifndef LINKFIT_FIT_FIT_H
#define LINKFIT_FIT_FIT_H

#include "profiles/profile.h"
#include "runs/run.h"

/* All zero gives the defaults. */
typedef struct {
    bool allow_fast;                /* accept data above twice its tier's nominal rate */
    const char *name;               /* NULL keeps the base's */
    const char *description;        /* NULL keeps the base's */
    const lf_profile *kernels_from; /* its kernel formula is the start of the fit; may be NULL */
} lf_fit_settings;

/* Places `run` on the grid of `base` and numbers its launches. Only the nominal values of `base`
 * count; `settings` may be NULL. The run's warnings and the fit's own are in the calibration. */
lf_profile *lf_fit(lf_run *run, const lf_profile *base, const lf_fit_settings *settings,
                   GError **error);

/* A scan of pairs has none, and typed by hand it is told from one only by its single size. */
bool lf_run_has_sweep(const lf_run *run);

#endif
