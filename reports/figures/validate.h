#ifndef LINKFIT_REPORTS_FIGURES_VALIDATE_H
#define LINKFIT_REPORTS_FIGURES_VALIDATE_H

#include "fit/serving/adjust.h"
#include "reports/figures/gnuplot.h"

/* The error of each case. */
lf_plot *lf_validation_plot(const char *svg_path, const lf_validation *validation);

#endif
