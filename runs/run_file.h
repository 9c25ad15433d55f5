/* The run file: CSV with "# key: value" lines. */
#ifndef LINKFIT_RUNS_RUN_FILE_H
#define LINKFIT_RUNS_RUN_FILE_H

#include "runs/run.h"

#define LF_RUN_FORMAT_KEY "format_version"
enum { LF_RUN_FORMAT_VERSION = 2 };
/* The header of each version as it is written. Version 1 also doubled the backslashes of facts. */
#define LF_RUN_HEADER_1                                                                            \
    "op,group,bytes,seconds,launch,transport,method,algorithm,round,iterations,concurrent,phase,"  \
    "variant,nodes,flops"
#define LF_RUN_HEADER LF_RUN_HEADER_1 ",mode,shape"

/* A fact may also stand between or after the rows, and the last one of a key wins: the bench
 * starts with "finished: no" and ends with "finished: yes". An unfinished run may end in the middle
 * of a row, which is dropped. */
lf_run *lf_run_read(const char *path, GError **error);
/* Atomic. Refuses an existing file unless `force`. */
bool lf_run_save(const lf_run *run, const char *path, bool force, GError **error);

/* The pieces, for a writer that appends as it measures. The head is the format version, the
 * facts and the column names. */
void lf_run_format_head(GString *text, const GArray *facts);
void lf_run_format_fact(GString *text, const char *key, const char *value);
void lf_run_format_sample(GString *text, const lf_sample *sample);

#endif
