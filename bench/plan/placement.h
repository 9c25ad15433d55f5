/* Where each MPI rank sits on the grid, and which positions can reach each other. */
#ifndef LINKFIT_BENCH_PLAN_PLACEMENT_H
#define LINKFIT_BENCH_PLAN_PLACEMENT_H

#include "runs/group.h"

enum { LF_UNKNOWN = -1, LF_VACANT = -1 };

/* What a rank knows of itself. */
typedef struct {
    int host;      /* the same for ranks on one host; the lowest becomes node 0 */
    int device_id; /* physical, or LF_UNKNOWN */
    int board;     /* the same for devices that the runtime says share a board, or LF_UNKNOWN */
} lf_seat;

typedef struct {
    lf_grid grid;
    int ranks;
    int nodes;
    int *position;     /* by rank */
    int *node;         /* by rank */
    int *rank_at;      /* by position, or LF_VACANT */
    const char *basis; /* what ordered the ranks of a host, in words */
    GHashTable *cuts;
} lf_placement;

/* Refuses a job that does not fit the grid. */
lf_placement *lf_place(const lf_grid *grid, const lf_seat *seats, int ranks, GError **error);
void lf_placement_free(lf_placement *placement);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lf_placement, lf_placement_free)

/* The occupied positions, rising; of one node, or of all for LF_UNKNOWN. Free with g_free. */
lf_group *lf_placement_positions(const lf_placement *placement, int node);

/* Records that two positions cannot reach each other. */
void lf_placement_cut(lf_placement *placement, int a, int b);
/* Whether both positions are occupied and not cut off from each other. */
bool lf_placement_connects(const lf_placement *placement, int a, int b);
bool lf_placement_connects_all(const lf_placement *placement, const lf_group *group);
/* Whether some rank of the node reaches one of another node. */
bool lf_placement_node_is_joined(const lf_placement *placement, int node);

/* A round-robin tournament, in which every two players meet once. */
int lf_tournament_steps(int players);
/* LF_VACANT for the one who sits a step out. */
int lf_tournament_partner(int players, int step, int player);

#endif
