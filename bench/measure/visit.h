/* The one timing loop: a visit to a cell, by every rank of a group set. */
#ifndef LINKFIT_BENCH_MEASURE_VISIT_H
#define LINKFIT_BENCH_MEASURE_VISIT_H

#include "bench/job/rig.h"

/* One rank's part in a group set. */
typedef struct {
    MPI_Comm comm; /* of all the group set's ranks, team after team */
    int index;     /* in `comm` */
    int teams;
    bool one_host;
    lf_team team;
    lf_group *ranks;     /* of the team, in the job */
    lf_group *positions; /* of the team, on the grid */
    double hold_units;   /* that an operation has needed, for the host to stay ahead */
    uint64_t blocks_from[LF_OP_COUNT]; /* 1 + the least size at which no hold sufficed, or 0 */
} lf_crew;

typedef struct {
    uint64_t bytes;
    int index; /* among the rig's offers, or its kernels */
    lf_algorithm algorithm;
    int warm_up;    /* operations before the timing starts */
    int iterations; /* operations in a batch */
    int repeats;    /* batches */
    bool of_kernel;
} lf_visit;

enum { LF_MOST_REPEATS = 8 };

/* What a visit gives is an array of doubles: these, and then for each team the seconds of each
 * batch. Every one is the largest over the ranks. */
enum {
    LF_TIMES_VISIT, /* wall time of the whole visit */
    LF_TIMES_BATCH, /* wall time of its quickest batch */
    LF_TIMES_EAGER, /* 1 where the batches could not be held, and so were timed eagerly */
    LF_TIMES_LATE,  /* by how much each batch started late */
    LF_TIMES_TEAMS = LF_TIMES_LATE + LF_MOST_REPEATS,
};

static inline size_t lf_times_of_team(int team)
{
    return LF_TIMES_TEAMS + (size_t)team * LF_MOST_REPEATS;
}

/* `filled_bytes` says how much of the send buffer is filled, and is kept up to date. `times` has
 * room for lf_times_of_team(crew->teams). After a failure the other ranks are left waiting. */
bool lf_visit_run(const lf_rig *rig, lf_crew *crew, const lf_visit *visit, uint64_t *filled_bytes,
                  double *times, GError **error);

/* The time allowed for a step with peers: a little over the deadline, so that a transport's own
 * timed wait, which knows more, ends first. */
double lf_visit_limit(const lf_rig *rig);
/* "in pingpong of 4 KiB" */
char *lf_visit_describe(const lf_rig *rig, const lf_visit *visit);

#endif
