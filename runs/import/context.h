/* What stands around a tool's own output: the file's name, command lines, headings and errors. */
#ifndef LINKFIT_RUNS_IMPORT_CONTEXT_H
#define LINKFIT_RUNS_IMPORT_CONTEXT_H

#include "runs/import/log.h"

/* Fills log->named. */
void lf_read_file_name(lf_log *log);
/* Notes what `line` says of the tables below it in log->above, or of a failure in log->complaint.
 */
void lf_read_context(lf_log *log, const char *line);

/* The operation of a test program such as "./all_reduce_perf". False for one that a run cannot
 * hold. */
bool lf_op_of_program(const char *program, lf_op *op);

#endif
