/* A measurement as a profile, whatever it was given as. */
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
    lf_base_choice base;
    const lf_import_hints *hints;
    const lf_profile *like; /* a run that states no grid is of this cluster; may be NULL */
    GPtrArray *warnings;    /* each stands once, however many sides have it */
    bool is_scan;           /* set where a run cannot be fitted because it sweeps no sizes */
} lf_side_context;

lf_profile *lf_open_side(const lf_side_source *side, lf_side_context *context, GError **error);
/* The baseline and the current side. A run is fitted like the other side. */
bool lf_open_sides(const lf_side_source sides[2], lf_side_context *context, lf_profile **baseline,
                   lf_profile **current, GError **error);

#endif
