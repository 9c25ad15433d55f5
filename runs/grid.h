/* Ranks are mixed-radix numbers over a grid; dimension 0 is the outermost, and is tier 0. */
#ifndef LINKFIT_RUNS_GRID_H
#define LINKFIT_RUNS_GRID_H

#include "core/bounds.h"
#include "core/units.h"

enum { LF_MAX_RANKS = 1 << 20, LF_MAX_DIMENSIONS = 8 };

typedef struct {
    int dimensions;
    int extent[LF_MAX_DIMENSIONS];
    int network_dimensions; /* how many of the outer dimensions join different hosts */
    bool flat;              /* one tier that does not say whether it joins hosts */
} lf_grid;

/* "2x8x2". The outermost of several dimensions joins hosts; a single one is flat. */
bool lf_grid_parse(const char *text, lf_grid *grid, GError **error);
bool lf_grid_check(const lf_grid *grid, GError **error);
lf_label lf_grid_label(const lf_grid *grid);
bool lf_grid_equal(const lf_grid *a, const lf_grid *b);

int lf_grid_ranks(const lf_grid *grid);
int lf_grid_ranks_per_node(const lf_grid *grid);
/* The distance in ranks between neighbours in `dimension`. */
int lf_grid_stride(const lf_grid *grid, int dimension);
int lf_grid_digit(const lf_grid *grid, int rank, int dimension);
/* The outermost dimension in which two ranks differ, or the last one. */
int lf_grid_tier(const lf_grid *grid, int rank, int peer);

#endif
