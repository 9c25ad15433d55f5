/* calibrate --check: whether a calibration would work, without measuring anything. */
#ifndef LINKFIT_CLI_CALIBRATE_READINESS_H
#define LINKFIT_CLI_CALIBRATE_READINESS_H

#include "cli/calibrate/launcher.h"
#include "runs/run.h"

/* The bench prints what it has checked, or the cause and the cure. As in a calibration, the
 * kernels have a launch of their own, with those among `calls`. */
bool lf_check_readiness(const lf_launcher *launcher, const lf_run *calls, bool json,
                        GError **error);

#endif
