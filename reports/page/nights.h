/* Which of a report's runs are a history, and which of them the page shows. */
#ifndef LINKFIT_REPORTS_PAGE_NIGHTS_H
#define LINKFIT_REPORTS_PAGE_NIGHTS_H

#include "health/history/history.h"

/* NULL for a single file, and where the sources hold no night. Each run that is left out gets a
 * warning. */
lf_nights *lf_report_nights(const lf_night_sources *sources, GPtrArray *warnings);
/* NULL for runs of different operations or groups, which are parts of one measurement. */
lf_history *lf_report_history(const lf_nights *nights);
/* The paths of the latest night, ended by NULL: nights are not pooled into one calibration. The
 * runs of one date are launches of one night, unless the fabric changed between them. */
GPtrArray *lf_report_runs(const lf_nights *nights, const lf_history *history, GError **error);

#endif
