/* Pareto fronts as figures. Each is NULL where there is no deployment to draw. */
#ifndef LINKFIT_REPORTS_FIGURES_PLAN_H
#define LINKFIT_REPORTS_FIGURES_PLAN_H

#include "reports/figures/gnuplot.h"
#include "sim/plan/buying.h"
#include "sim/plan/comparison.h"

/* Throughput against TPOT for each profile, with the layout of each point. */
lf_plot *lf_plans_plot(const lf_plans *plans, const char *svg_path);
/* That for each option, and beside it the cost of a million tokens at full use. */
lf_plot *lf_purchase_plot(const lf_purchase *purchase, const char *svg_path);

#endif
