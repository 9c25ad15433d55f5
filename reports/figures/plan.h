/* Pareto fronts as figures. Without gnuplot both fail as lf_plot_draw does. */
#ifndef LINKFIT_REPORTS_FIGURES_PLAN_H
#define LINKFIT_REPORTS_FIGURES_PLAN_H

#include "sim/plan/buying.h"
#include "sim/plan/comparison.h"

/* Throughput against TPOT, for each profile. */
bool lf_draw_plans(const lf_plans *plans, const char *svg_path, GError **error);
/* That for each option, and beside it the cost of a million tokens at full use. */
bool lf_draw_purchase(const lf_purchase *purchase, const char *svg_path, GError **error);

#endif
