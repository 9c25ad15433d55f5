/* Ranks coming to one view, so that none goes on alone. Every rank of `comm` makes each call. */
#ifndef LINKFIT_BENCH_JOB_AGREE_H
#define LINKFIT_BENCH_JOB_AGREE_H

#include "runs/run.h"

#include <mpi.h>

/* Gives rank 0 every rank's text, by rank, and the others NULL. */
char **lf_gather_texts(MPI_Comm comm, const char *text);
/* The same for lists of facts; the others get an empty array. */
GPtrArray *lf_gather_facts(MPI_Comm comm, const GArray *facts);

/* True if no rank has an error. Else every rank's error becomes the same one, which holds each
 * distinct message with the ranks that gave it. */
bool lf_agree(MPI_Comm comm, GError **error);
/* The same for work that rank 0 did on behalf of all. The others sleep until it is done. */
bool lf_follow_rank_0(MPI_Comm comm, GError **error);

/* On rank 0, sets as `differences` each key whose value is not the same on all ranks, with
 * "8 on ranks 0-2; 16 on rank 3". */
void lf_compare_facts(MPI_Comm comm, const GArray *facts, GArray *differences);
/* Refuses, on every rank, settings that differ. */
bool lf_agree_on_settings(MPI_Comm comm, const GArray *settings, GError **error);
/* Moves every rank's notes into `all` on rank 0, each once and with the ranks that made it. */
void lf_gather_notes(MPI_Comm comm, GPtrArray *notes, GPtrArray *all);

/* "rank 3" or "ranks 0-2 5". This one involves no other rank. */
char *lf_name_ranks(const int *ranks, int count);

#endif
