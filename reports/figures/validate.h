#ifndef LINKFIT_REPORTS_FIGURES_VALIDATE_H
#define LINKFIT_REPORTS_FIGURES_VALIDATE_H

#include "fit/serving/compare.h"
#include "reports/figures/gnuplot.h"

/* The error of each case. `left_out_s`, from a fit, may be NULL. */
lf_plot *lf_validation_plot(const char *svg_path, const lf_profile *profile, const GArray *cases,
                            const GArray *predicted_s, const GArray *left_out_s);

#endif
