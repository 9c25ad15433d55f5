/* Seeded histories of a made-up fabric. Fitting is the slow part, and a fit scales with its times,
 * so nights are drawn from a stock of fits of the unchanged fabric and then slowed as planned. */
#ifndef LINKFIT_TESTS_SUPPORT_NOISY_NIGHTS_H
#define LINKFIT_TESTS_SUPPORT_NOISY_NIGHTS_H

#include "health/history/nightly.h"
#include "tests/support/noisy_fabric.h"

/* Nights count from 1, which is 2026-03-01. All zero is an unchanged fabric. */
typedef struct {
    int tier;
    double creep; /* the share by which the tier slows each night, after `creep_from` */
    int creep_from;
    int creep_to; /* 0 for no end */
    double step;  /* the share by which it is slower from `step_on` */
    int step_on;
    int step_off;      /* the night on which the step is repaired; 0 for never */
    double step_bytes; /* above 0, the one size that the step slows */
    double of_night;   /* a deviation that all launches of a night share, for each tier */
    double slow_share; /* of the tier's launches, which take 20% longer */
} planted_history;

/* lf_night */
GPtrArray *make_stock(const noisy_sweep *sweep, int count, GRand *random);
/* Adds the next night. */
void add_night(lf_nights *nights, const GPtrArray *stock, const planted_history *plan,
               GRand *random);
lf_nights *make_nights(int count, const GPtrArray *stock, const planted_history *plan,
                       GRand *random);

/* The nightly check, with rounds of `sweep` that are fitted as they come. */
lf_history *check_tonight(lf_nights *nights, const noisy_sweep *sweep, GRand *random);

#endif
