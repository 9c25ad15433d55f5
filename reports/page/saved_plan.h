/* What the report shows of a plan, read from the output of `linkfit plan --json`. */
#ifndef LINKFIT_REPORTS_PAGE_SAVED_PLAN_H
#define LINKFIT_REPORTS_PAGE_SAVED_PLAN_H

#include "core/fields.h"

/* The texts belong to the document. */
typedef struct {
    const char *model;
    const char *device;
    const char *origin;     /* of that profile: "nominal", "calibrated" or "stand-in" */
    const char *deployment; /* NULL where nothing holds the limits; `reason` then says why */
    const char *reason;
    bool is_conclusive;
    int servers;
    double load_ps; /* requests a second; NaN for a plan of a given cluster */
    double capacity_ps;
    double ttft_s;
    double tpot_s;
} lf_saved_plan;

bool lf_read_saved_plan(lf_document *document, lf_saved_plan *plan, GError **error);

#endif
