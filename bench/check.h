/* The last two steps of --check, on rank 0. Each adds to the rig's findings. */
#ifndef LINKFIT_BENCH_CHECK_H
#define LINKFIT_BENCH_CHECK_H

#include "bench/launch.h"

bool lf_check_reach(const lf_launch *launch, GError **error);
/* Runs every series of the plan at a few sizes, for the results alone. */
bool lf_check_plan(const lf_launch *launch, GError **error);

#endif
