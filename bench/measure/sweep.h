/* Carrying out a plan, on rank 0: shuffled rounds, until the cells have settled or the budget is
 * spent. */
#ifndef LINKFIT_BENCH_MEASURE_SWEEP_H
#define LINKFIT_BENCH_MEASURE_SWEEP_H

#include "bench/measure/conductor.h"
#include "bench/measure/effort.h"
#include "bench/measure/journal.h"
#include "bench/measure/rows.h"

/* `done` is the share of the budget that is spent. */
typedef void lf_progress_display(const lf_settings *settings, double done, size_t rows);

typedef struct {
    lf_conductor *conductor;
    lf_journal *journal;
    const lf_settings *settings;
    const char *transport;
    lf_effort effort;
    int most_teams;
    lf_progress_display *show_progress; /* may be NULL */

    double set_aside_s; /* of the budget, for an earlier plan */
    double spent_s;
    lf_late_starts late;
} lf_sweep;

/* Takes on from the rows that the journal has kept. It goes on until `spent_s` reaches `until_s`,
 * but the first round is always finished. */
bool lf_sweep_run(lf_sweep *sweep, const lf_bench_plan *plan, double until_s, GError **error);

#endif
