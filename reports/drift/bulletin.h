/* A verdict in words, ready to be laid out as text, Markdown or JUnit XML. */
#ifndef LINKFIT_REPORTS_DRIFT_BULLETIN_H
#define LINKFIT_REPORTS_DRIFT_BULLETIN_H

#include "health/drift/drift.h"

typedef struct {
    const char *title;
    GPtrArray *lines;
} lf_section;

typedef struct {
    const char *command; /* "drift" */
    const char *title;
    const lf_drift *drift;
    lf_verdict verdict;
    char *headline;      /* one or two sentences to follow the verdict */
    GPtrArray *inputs;   /* lines that say what was compared */
    GPtrArray *suspects; /* lines; each is a failure */
    GArray *findings;    /* lf_section, above the table; none is empty */
    GPtrArray *rows; /* the heading and the checks, each an array of cells that ends with NULL */
    GArray *details; /* lf_section, below it */
} lf_bulletin;

#define LF_BULLETIN_ALIGNMENT "llllrrrrl"

/* With the table of `drift`, which must outlive it. Without `every_check` the table has the worst
 * check of each tier and operation. */
lf_bulletin *lf_bulletin_new(const char *command, const char *title, const lf_drift *drift,
                             bool every_check);
void lf_bulletin_free(lf_bulletin *bulletin);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lf_bulletin, lf_bulletin_free)
/* Takes `lines`, and leaves out a section that has none. */
void lf_add_section(GArray *sections, const char *title, GPtrArray *lines);
/* Each under its title, after an empty line. */
void lf_append_sections(GString *text, const GArray *sections);

char *lf_bulletin_to_markdown(const lf_bulletin *bulletin);
char *lf_bulletin_to_junit(const lf_bulletin *bulletin);

/* "roce pingpong, 2 ranks on 2 servers, at 1 MiB to 8 MiB". */
char *lf_name_check(const lf_drift_check *check);
/* "+24.1% (+23.0% to +25.2%)", from log ratios. */
lf_label lf_format_change(lf_estimate change);
/* "90%" or "99.97%"; "" for a check without an interval. */
lf_label lf_format_confidence(const lf_drift_check *check);
/* "version.driver: was 24.1, is now 25.0" for each lf_difference. */
GPtrArray *lf_difference_lines(const GArray *differences);

#endif
