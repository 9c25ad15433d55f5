/* A run's kernel rows, with the repeats of each taken together. */
#ifndef LINKFIT_FIT_KERNELS_CASES_H
#define LINKFIT_FIT_KERNELS_CASES_H

#include "profiles/kernel_fit.h"
#include "runs/run.h"
#include "sim/kernels/work.h"

typedef struct {
    const lf_sample *first_row;
    bool has_shape;        /* else it is a probe, which gives its operations and bytes */
    lf_kernel_point point; /* of a probe, only the time and the mode; no formula_s yet */
    lf_kernel_work work;
} lf_timed_case;

typedef struct {
    GPtrArray *cases; /* lf_timed_case, in the order of the run */
    /* Half the 95% interval of the level that a launch's kernels share, in logarithm. NaN unless
     * two launches timed the same kernel. */
    double launch_uncertainty;
} lf_timed_cases;

/* Refuses, by file and line, a row that does not say what was run. `cases` points into the run. */
bool lf_gather_kernel_cases(const lf_run *run, lf_timed_cases *cases, GError **error);
void lf_timed_cases_clear(lf_timed_cases *cases);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lf_timed_cases, lf_timed_cases_clear)

double lf_case_formula_seconds(const lf_timed_case *timed, const lf_kernel_rates *rates);
/* By the formula; all zero for a case that is no probe. */
lf_work_time lf_probe_time(const lf_timed_case *timed, const lf_kernel_rates *rates);

#endif
