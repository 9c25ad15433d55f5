/* The result of `linkfit drift` in words. */
#ifndef LINKFIT_REPORTS_DRIFT_DRIFT_H
#define LINKFIT_REPORTS_DRIFT_DRIFT_H

#include "health/drift/effect.h"
#include "reports/drift/bulletin.h"

typedef struct {
    const char *name; /* as the user gave it */
    const lf_profile *profile;
} lf_drift_side;

typedef struct {
    lf_drift_side baseline;
    lf_drift_side current;
    const lf_drift *drift;
    const GArray *effects; /* lf_drift_effect; may be NULL */
} lf_drift_report;

lf_bulletin *lf_drift_bulletin(const lf_drift_report *report, bool every_check);

/* To follow the verdict: "4 of 48 checks moved by more than 5.0%.", or the first obstacle. */
char *lf_drift_tally(const lf_drift *drift);
/* "The worst takes 24.1% longer: roce pingpong, ...". There must be a check. */
char *lf_describe_worst(const lf_drift *drift);
/* Adds "ROLE: run.csv, 5 launches, measured on ..." to the inputs. */
void lf_add_side(lf_bulletin *bulletin, const char *role, const lf_drift_side *side);
/* Adds what explains the verdict: step times, what else changed, and the notes. */
void lf_add_drift_details(lf_bulletin *bulletin, const GArray *effects);

#endif
