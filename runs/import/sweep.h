/* The step from a log's sweep to samples. For runs/import/log.c. */
#ifndef LINKFIT_RUNS_IMPORT_SWEEP_H
#define LINKFIT_RUNS_IMPORT_SWEEP_H

#include "runs/import/log.h"

typedef struct {
    double size; /* as the tool means it */
    double seconds;
    size_t line;
    int iterations;
} lf_printed_row;

/* Weighs the evidence on the current sweep, and adds its rows to the run. */
bool lf_settle_sweep(lf_log *log, GError **error);
void lf_log_count_dropped(lf_log *log, lf_drop_reason reason, size_t line);

#endif
