/* The two sides of a comparison as profiles, whatever they were given as. */
#ifndef LINKFIT_HEALTH_DRIFT_SIDES_H
#define LINKFIT_HEALTH_DRIFT_SIDES_H

#include "fit/base.h"
#include "runs/import/load.h"

typedef struct {
    const char *name;        /* a profile, a run, a log, or a folder of runs or logs */
    const char *const *more; /* runs or logs with more launches; ends with NULL */
    const char *more_option; /* the flag that gave those, for messages */
} lf_side_source;

typedef struct {
    lf_side_source baseline;
    lf_side_source current;
    lf_base_choice base;
    lf_import_hints hints;
} lf_drift_sources;

typedef struct {
    lf_profile *baseline;
    lf_profile *current;
    GPtrArray *files;    /* all that was read */
    GPtrArray *warnings; /* also after a failure */
} lf_drift_sides;

bool lf_load_drift_sides(const lf_drift_sources *sources, lf_drift_sides *sides, GError **error);
void lf_drift_sides_clear(lf_drift_sides *sides);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lf_drift_sides, lf_drift_sides_clear)

#endif
