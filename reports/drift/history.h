/* The results of `linkfit history` and `linkfit check` in words, and as metrics. */
#ifndef LINKFIT_REPORTS_DRIFT_HISTORY_H
#define LINKFIT_REPORTS_DRIFT_HISTORY_H

#include "health/history/history.h"
#include "health/links/diagnosis.h"
#include "reports/drift/drift.h"

typedef struct {
    const char *command;
    const lf_history *history;
    const GArray *effects;         /* lf_drift_effect; may be NULL */
    const lf_diagnosis *diagnosis; /* of a scan of all pairs; NULL where there was none */
} lf_history_report;

/* The history's own, or drift where a scan names a suspect. */
lf_verdict lf_history_report_verdict(const lf_history_report *report);
lf_bulletin *lf_history_bulletin(const lf_history_report *report, bool every_check);
/* In the text format of Prometheus, for the textfile collector of its node exporter. */
char *lf_history_to_prometheus(const lf_history_report *report);

/* "The tier roce has been creeping slower by 0.40% a day since 2026-03-02: ...". */
char *lf_change_describe(const lf_history *history, const lf_change *change);
/* A line for each change, with its interval, its check and what else changed on that night.
 * The change `in_headline`, which may be NULL, is not described again. */
GPtrArray *lf_change_lines(const lf_history *history, const lf_change *in_headline);
/* Deviations of log time, as the medians over a tier's checks; NaN where unknown. */
typedef struct {
    double between_launches;
    double between_nights;
} lf_tier_noise;
lf_tier_noise lf_history_tier_noise(const lf_history *history, int tier);

#endif
