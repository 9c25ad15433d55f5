/* How a group divides over boards, nodes and larger units. The bench's algorithms and the model
 * that times them both work on these blocks. */
#ifndef LINKFIT_RUNS_BLOCKS_H
#define LINKFIT_RUNS_BLOCKS_H

#include "runs/grid.h"

/* A unit of dimension d holds the ranks whose digits agree up to d. `block[d]` becomes the largest
 * size that cuts the rising `ranks` into equal blocks of which none leaves its unit: 16 for whole
 * servers, and 8 for one and a half. */
void lf_equal_blocks(const lf_grid *grid, const int *ranks, int size, int block[LF_MAX_DIMENSIONS]);

/* The largest power of two up to `size`: the members that take part in recursive doubling. */
int lf_doubling_core(int size);

#endif
