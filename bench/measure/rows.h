/* From the times of a visit to rows of the run file, and back for --resume. */
#ifndef LINKFIT_BENCH_MEASURE_ROWS_H
#define LINKFIT_BENCH_MEASURE_ROWS_H

#include "bench/measure/visit.h"
#include "bench/plan/plan.h"

/* Batches that some rank began too late for their time to be trusted. They are dropped, unless a
 * visit has no others: those are as good as a start from a barrier. */
typedef struct {
    size_t dropped;
    size_t kept;
} lf_late_starts;

/* Gives the lf_sample rows of a visit, without transport and launch, and counts it as made. */
GArray *lf_rows_of_visit(const lf_bench_plan *plan, lf_size_cell *cell, const lf_visit *visit,
                         const double *times, lf_late_starts *late);
/* Counts the visits whose rows are in `earlier` as made. */
void lf_rows_recall(const lf_bench_plan *plan, const lf_run *earlier);

#endif
