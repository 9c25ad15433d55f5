/* The HTML report: one page that opens offline, with its gnuplot scripts and data beside it. */
#ifndef LINKFIT_REPORTS_PAGE_REPORT_H
#define LINKFIT_REPORTS_PAGE_REPORT_H

#include "health/history/history.h"
#include "reports/page/saved_plan.h"
#include "reports/page/step_effect.h"
#include "runs/run.h"

typedef struct {
    const lf_profile *profile;
    const lf_run *run;            /* placed on the profile's grid */
    const lf_step_effect *effect; /* NULL for a profile of links alone */
    const lf_history *history;    /* NULL for a single night */
    const lf_saved_plan *plan;    /* may be NULL */
    const GPtrArray *warnings;    /* beside those of the run and the calibration; may be NULL */
} lf_report;

/* Warns where a run is drawn against a profile that does not describe it. */
void lf_note_mismatch(const lf_profile *profile, const lf_run *run, GPtrArray *warnings);
/* Writes FOLDER/index.html and gives its path. Without gnuplot the page has no figures, and a
 * line in `warnings` says so. */
char *lf_report_write(const lf_report *report, const char *folder, GPtrArray *warnings,
                      GError **error);

#endif
