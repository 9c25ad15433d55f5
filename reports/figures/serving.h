#ifndef LINKFIT_REPORTS_FIGURES_SERVING_H
#define LINKFIT_REPORTS_FIGURES_SERVING_H

#include "reports/figures/gnuplot.h"
#include "sim/serving/forecast.h"

/* The queue, TTFT and TPOT over the time of the run. */
lf_plot *lf_forecast_plot(const char *svg_path, const lf_forecast *forecast);

#endif
