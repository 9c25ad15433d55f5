/* The simulation of one step: its time, what that is made of, and its memory. */
#ifndef LINKFIT_SIM_STEP_STEP_H
#define LINKFIT_SIM_STEP_STEP_H

#include "sim/step/memory.h"
#include "sim/step/timeline.h"

/* All the calls of one operator. */
typedef struct {
    const char *name;
    int64_t calls;
    double seconds;
    lf_bound bound;   /* the limit behind most of that time */
    lf_source source; /* of most of it */
} lf_operator_time;

typedef struct {
    /* The profile's step overhead included. The interval says nothing of nominal parameters. */
    lf_estimate total_s;
    /* Of double: the total by each launch's own fit. Empty for a nominal profile. */
    GArray *totals_by_launch_s;

    double comm_s;       /* collectives and pipeline transfers */
    double fused_comm_s; /* all-reduces that bound a fused product; not part of comm_s */
    /* Each of these three adds up to comm_s + fused_comm_s. */
    double comm_by_tier_s[LF_MAX_DIMENSIONS];
    double comm_by_source_s[LF_SOURCE_COUNT];
    double comm_by_tier_and_source_s[LF_MAX_DIMENSIONS][LF_SOURCE_COUNT];
    double compute_by_source_s[LF_SOURCE_COUNT]; /* the rest of the total */
    double nominal_share; /* of the total: what rests on nominal or assumed figures */

    double tokens_ps; /* new tokens of all queries, over the total */
    lf_memory memory;
    GArray *operators; /* lf_operator_time, longest first */
} lf_step;

/* Refuses a bad workload, a job beyond the grid, and a profile of links alone (for which
 * lf_profile_has_compute is false). */
lf_step *lf_simulate(const lf_profile *profile, const lf_workload *workload, GError **error);
void lf_step_free(lf_step *step);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lf_step, lf_step_free)

/* Of the total; fused all-reduces count. */
static inline double lf_step_comm_share(const lf_step *step)
{
    return (step->comm_s + step->fused_comm_s) / step->total_s.value;
}

/* Zero where the step has no such operator. */
lf_operator_time lf_step_operator(const lf_step *step, const char *name);
/* "80.0% measured, 20.0% extrapolated" */
char *lf_describe_sources(const double *by_source_s, double total_s);

/* The total alone, which is cheaper. */
bool lf_step_seconds(const lf_profile *profile, const lf_workload *workload, double *seconds,
                     GError **error);
/* The total where a link of `tier` takes `factor` times as long. A collective waits for its
 * slowest link, so every group that crosses the tier is held back. */
bool lf_slowed_step_seconds(const lf_profile *profile, const lf_workload *workload, int tier,
                            double factor, double *seconds, GError **error);

#endif
