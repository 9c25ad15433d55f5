/* One launch of the bench, from the command line to the finished run file. */
#ifndef LINKFIT_BENCH_LAUNCH_H
#define LINKFIT_BENCH_LAUNCH_H

#include "bench/measure/sweep.h"

typedef struct lf_launch lf_launch;

/* What became of the cells of the plans. */
typedef struct {
    int measured;
    int settled;
    int trimmed;
    uint64_t largest_bytes[LF_MAX_DIMENSIONS]; /* of a transfer on each tier */
} lf_outcome;

struct lf_launch {
    lf_rig rig;
    lf_settings settings;
    lf_profile *profile;
    void (*on_planned)(lf_launch *launch); /* tells the front end, on rank 0 */
    lf_progress_display *show_progress;    /* which may set this */
    bool stranded;         /* this rank failed alone, and the others are waiting for it */
    bool already_finished; /* --resume found nothing to do */

    /* The rest is rank 0's. */
    char **hosts; /* by rank */
    lf_placement *placement;
    lf_run *wanted; /* --first */
    lf_bench_plan *wanted_plan;
    lf_bench_plan *plan;
    GArray *facts;
    GPtrArray *remarks;  /* on the command line: shown as warnings, but no part of the run */
    GPtrArray *warnings; /* of all ranks, on how far the times can be trusted */
    guint remarks_shown;
    guint warnings_shown;
    lf_run *earlier; /* to resume */
    lf_sweep sweep;
    lf_outcome outcome;
    const char *kept_in; /* the run file, once there is one; the watchdog's thread reads this */
};

/* The caller has set the rig's watchdog, and its job's world, rank and print. Every rank gets the
 * same error, unless it is `stranded`. Call lf_launch_clear afterwards. */
void lf_launch_init(lf_launch *launch);
bool lf_launch_run(lf_launch *launch, const lf_arguments *arguments, GError **error);
void lf_launch_clear(lf_launch *launch);

static inline bool lf_launch_is_stand_in(const lf_launch *launch)
{
    return g_strcmp0(lf_facts_get(launch->facts, LF_FACT_STAND_IN), "yes") == 0;
}

#endif
