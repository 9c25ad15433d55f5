/* How much work a visit is, and which cells a budget can pay for. */
#ifndef LINKFIT_BENCH_MEASURE_EFFORT_H
#define LINKFIT_BENCH_MEASURE_EFFORT_H

#include "bench/measure/visit.h"
#include "bench/plan/plan.h"

typedef struct {
    double batch_s; /* the wall time that a batch should last; 0 on a clock without noise */
    int most_iterations;
    bool connects_late; /* as the transport says */
} lf_effort;

lf_effort lf_effort_for(const lf_transport *transport, bool simulated, double clock_cost_s);

/* The next visit, by what is known of the cell's cost. */
lf_visit lf_effort_visit(const lf_effort *effort, const lf_size_cell *cell);
/* The wall time that it will take. */
double lf_effort_cost(const lf_effort *effort, const lf_size_cell *cell);
/* Takes in what a visit really cost. */
void lf_effort_learn(lf_size_cell *cell, const lf_visit *visit, const double *times);

/* Guesses the costs of the cells that the survey passed over. Those from twice the largest
 * surveyed size up are no longer admitted. */
void lf_effort_fill_costs(const lf_plan_series *series);
/* Keeps as many of the admitted cells as `budget_s` pays `rounds` visits for: large and fine sizes
 * go first. The surveyed ends of a series, and cells that have been visited, always stay. */
void lf_effort_admit(const lf_effort *effort, const GPtrArray *cells, double budget_s, int rounds);

/* Whether half the 95% interval of the cell's median is below `precision` of that median. */
bool lf_size_cell_is_settled(const lf_size_cell *cell, double precision);

enum { LF_SETTLING_VISITS = 6 }; /* the fewest that give the median a 95% interval */

#endif
