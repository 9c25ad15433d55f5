/* All that one rank measures with, and the steps that set it up. Every rank takes each step, and
 * all of them succeed or fail together. */
#ifndef LINKFIT_BENCH_JOB_RIG_H
#define LINKFIT_BENCH_JOB_RIG_H

#include "bench/job/watchdog.h"
#include "bench/plan/placement.h"
#include "bench/rank_table/rank_table.h"
#include "bench/settings.h"
#include "bench/transport/transport.h"

typedef struct {
    lf_job job;
    MPI_Comm control; /* for the bench's own messages, apart from the transport's */
    lf_watchdog *watchdog;
    char *host;
    int server; /* what the rank table calls this host, or else the job's `host_id` */
    int cores;  /* that the ranks of this host may run on, together */

    const lf_transport *transport;
    char *reason; /* why this transport */
    void *session;
    GArray *offers;  /* lf_pattern_offer */
    GArray *kernels; /* lf_kernel_probe: those of --first, and on rank 0 the transport's own too */
    int most_teams;
    GArray *findings; /* facts: each step of the set-up that has passed, for --check to list */
    lf_buffers buffers;
    char *cut_cause; /* why a pair failed to connect: this rank's first, or on rank 0 anyone's */
} lf_rig;

/* Finds the ranks that share this host. `table` may be NULL. */
bool lf_rig_find_host(lf_rig *rig, const lf_rank_table *table, GError **error);
/* Picks the transport and opens it. Fails with LF_SKIPPED where no rank has it. */
bool lf_rig_open(lf_rig *rig, const lf_settings *settings, GError **error);
/* Sets `placement` on rank 0, with the pairs that cannot reach each other cut. */
bool lf_rig_place(lf_rig *rig, const lf_settings *settings, lf_placement **placement,
                  GError **error);
/* Sets the size of the buffers to what every rank has room for, and reserves nothing yet. */
bool lf_rig_size_buffers(lf_rig *rig, const lf_settings *settings, GError **error);
/* The transport's own self-check. `placement` is rank 0's. */
bool lf_rig_check(lf_rig *rig, const lf_placement *placement, GError **error);
bool lf_rig_reserve(lf_rig *rig, GError **error);

/* The time allowed for a step that sets something up. */
static inline double lf_rig_setup_limit(const lf_rig *rig)
{
    return MAX(rig->job.deadline_s, rig->transport ? rig->transport->setup_s : 0);
}

static inline bool lf_rig_is_crowded(const lf_rig *rig)
{
    return rig->job.local_ranks > rig->cores;
}

/* A communicator of just these ranks, in this order. Only they call it. */
MPI_Comm lf_rig_comm_of(const lf_rig *rig, const int *ranks, int count);

#endif
