/* The nightly check's rule for how long to measure. */
#ifndef LINKFIT_HEALTH_HISTORY_NIGHTLY_H
#define LINKFIT_HEALTH_HISTORY_NIGHTLY_H

#include "health/history/history.h"

/* Measures one more round of launches, and gives the fit of all rounds so far. `round` counts from
 * 0. */
typedef lf_profile *(*lf_measure_round)(void *data, int round, GError **error);

/* Adds tonight to the end of `nights`, and judges it after each round until the verdict is settled
 * or LF_LOOKS_A_NIGHT rounds are done. Every launch counts in the verdict, and the false-alarm rate
 * is shared among that many looks, so this is not rerunning until green. */
lf_history *lf_check_tonight(lf_nights *nights, const lf_drift_settings *settings,
                             lf_measure_round measure, void *data, GError **error);

/* `chosen`, or where that is NULL the usual one. Refuses one that the history would take for a
 * night. */
char *lf_results_folder(const char *history, const char *chosen, GError **error);

#endif
