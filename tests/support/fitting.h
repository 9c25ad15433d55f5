/* Runs with a known truth, and shorthand for fitting and predicting. A failure fails the test. */
#ifndef LINKFIT_TESTS_SUPPORT_FITTING_H
#define LINKFIT_TESTS_SUPPORT_FITTING_H

#include "fit/fit.h"
#include "profiles/calibration.h"
#include "sim/network/predict/predict.h"

/* Adds a copy of `sample` on the group that `group` spells. */
void add_row(lf_run *run, const char *group, lf_sample sample);
/* Adds what `truth` predicts for 8 B, 16 B and so on to 256 MiB. `like` gives the other columns. */
void add_sweep(lf_run *run, const lf_profile *truth, const char *group, lf_sample like);

/* `base` is a profile's name, or a grid such as "2x8". */
lf_profile *open_base(const char *base);
lf_profile *fit_on(lf_run *run, const char *base);

/* `transfer` needs no group or shape. */
/* A built-in profile that predicts by the physics of a calibrated A3, for planting figures in. */
lf_profile *open_truth(const char *base);

lf_prediction predict_transfer(const lf_profile *profile, const char *group, lf_transfer transfer);
lf_prediction predict_op(const lf_profile *profile, lf_op op, const char *group, double bytes);

#endif
