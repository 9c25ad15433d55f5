/* The result of the drift gate, as Markdown and JUnit XML, and the words that they share
 * with the terminal and JSON. */
#ifndef LINKFIT_REPORTS_DRIFT_DRIFT_H
#define LINKFIT_REPORTS_DRIFT_DRIFT_H

#include "health/drift/effect.h"

typedef struct {
    const char *name; /* as the user gave it */
    const lf_profile *profile;
} lf_drift_side;

typedef struct {
    lf_drift_side baseline;
    lf_drift_side current;
    const lf_drift *drift;
    const GArray *effects; /* lf_drift_effect; may be NULL */
    bool every_check;      /* in the table, and not just the worst of each tier and operation */
} lf_drift_report;

char *lf_drift_to_markdown(const lf_drift_report *report);
char *lf_drift_to_junit(const lf_drift_report *report);

/* "run.csv, 5 launches, measured on ...". */
char *lf_drift_describe_side(const lf_drift_side *side);
/* One or two sentences to follow the verdict. */
char *lf_drift_headline(const lf_drift_report *report);
/* "RoCE pingpong, 2 ranks as 2x1x1, at 1 MiB to 8 MiB", and "+24.1% (+23.0% to +25.2%)". */
char *lf_drift_name_check(const lf_drift_check *check);
lf_label lf_drift_format_change(lf_estimate change);

#define LF_DRIFT_TABLE_ALIGNMENT "llllrrrl"
/* The heading and the rows, each an array of cells that ends with NULL. */
GPtrArray *lf_drift_table(const lf_drift_report *report);

typedef struct {
    const char *title;
    GPtrArray *lines;
} lf_drift_section;

/* What follows the table, as lf_drift_section; none is empty. */
GArray *lf_drift_sections(const lf_drift_report *report);

#endif
