/* Which pairs of an all-pairs scan to measure again alone. The rule is generous: it only spends
 * time, and `linkfit links` gives the verdict. */
#ifndef LINKFIT_RUNS_RETEST_H
#define LINKFIT_RUNS_RETEST_H

#include "runs/grid.h"

/* One direction of one pair, as the scan timed it. */
typedef struct {
    int from; /* ranks on the grid */
    int to;
    double median_s;
    double slowest_s;
} lf_scanned_pair;

/* Gives lf_scanned_pair, a few times as many as there are ranks at most: those that stand out in
 * their tier, and controls through every rank's port on every tier. Controls show what a healthy
 * pair takes alone, and find a slow port that a crowded uplink hid during the scan. They come
 * last, so a retest that runs out of time loses them first. */
GArray *lf_choose_retests(const lf_grid *grid, const lf_scanned_pair *pairs, size_t count);

#endif
