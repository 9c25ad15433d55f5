/* What the run file's reader shares with the importers. runs/run_file.h declares the reader. */
#ifndef LINKFIT_RUNS_RUN_READ_H
#define LINKFIT_RUNS_RUN_READ_H

#include "core/table/table.h"

/* A few characters can name a million ranks, so a file's size does not bound its groups. */
enum { LF_MOST_RANKS_IN_GROUPS = 1 << 25 };

extern const lf_column lf_run_columns[];

#endif
