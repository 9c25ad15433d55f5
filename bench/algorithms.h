/* Collectives made of a transport's own messages, in place of the library's. They are the
 * algorithms that the fabric model times; docs/fabrics.md defines them. */
#ifndef LINKFIT_BENCH_ALGORITHMS_H
#define LINKFIT_BENCH_ALGORITHMS_H

#include "runs/group.h"
#include "runs/op.h"

enum { LF_NO_PEER = -1 };

/* A stretch of the receive buffer, or of the send buffer, which is only ever read. */
typedef struct {
    bool in_send;
    uint64_t offset;
    uint64_t bytes;
} lf_stretch;

typedef enum {
    LF_MOVE_EXCHANGE, /* sends `source` to member `to` while `target` arrives from member `from` */
    LF_MOVE_COPY,
    LF_MOVE_ADD, /* target += source, as floats */
} lf_move_kind;

typedef struct {
    lf_move_kind kind;
    int to; /* indices in the group, or LF_NO_PEER */
    int from;
    lf_stretch source;
    lf_stretch target;
} lf_move;

typedef struct {
    lf_op op;               /* one that is `in_models` */
    lf_algorithm algorithm; /* ring, doubling or hierarchical; any all-to-all is pairwise */
    const lf_grid *grid;
    const lf_group *group; /* in rising order */
    uint64_t bytes; /* as in the run file; but for all-gather, whole floats for each member */
} lf_collective;

/* The result, and scratch space after it. */
uint64_t lf_algorithm_receive_bytes(lf_op op, int ranks, uint64_t bytes);
/* The lf_move values, in order, of the member at `index`. They take the input from the head of the
 * send buffer and leave the result at the head of the receive buffer, laid out as in MPI. */
GArray *lf_algorithm_moves(const lf_collective *collective, int index);

#endif
