/* The contention rows of one tier, sorted by what they load, and comparisons between them. */
#ifndef LINKFIT_FIT_TIERS_CONTENTION_CELLS_H
#define LINKFIT_FIT_TIERS_CONTENTION_CELLS_H

#include "runs/run.h"

typedef struct {
    GPtrArray *samples; /* the run's own */
    int concurrent;     /* the heaviest load in the run; rows under a lighter one are left out */
} lf_contention_cell;

typedef struct {
    lf_contention_cell same_rail_alone;
    lf_contention_cell same_rail_together;
    lf_contention_cell cross_rail_together;
    lf_contention_cell same_rail_ping;
    lf_contention_cell cross_rail_ping;
} lf_contention_cells;

lf_contention_cells lf_contention_cells_of(const lf_run *run, const lf_grid *grid, int tier);
void lf_contention_cells_clear(lf_contention_cells *cells);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lf_contention_cells, lf_contention_cells_clear)

/* The logarithm of a ratio of times; NaN where no launch measured both. */
typedef struct {
    double value;
    double half_width; /* of the 95% interval over launches; NaN for one launch */
    double noise;      /* the same, or for one launch what the scatter within it allows */
} lf_effect;

/* Streams are compared by their time per added byte, and ping-pongs at their smallest size. */
lf_effect lf_contention_effect(const lf_contention_cell *cell, const lf_contention_cell *baseline);
/* Whether the rows are of several pairs. Those of one pair hold the slowest stream's time. */
bool lf_contention_times_each_pair(const lf_contention_cell *cell);
/* The median time at the smallest size. */
double lf_contention_seconds(const lf_contention_cell *cell);

static inline bool lf_effect_exceeds(lf_effect effect, double least)
{
    return effect.value > least && effect.value > effect.noise;
}

#endif
