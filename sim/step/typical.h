/* Workloads for commands that are given a model and no more. */
#ifndef LINKFIT_SIM_STEP_TYPICAL_H
#define LINKFIT_SIM_STEP_TYPICAL_H

#include "sim/step/workload.h"

/* A layout that people run, on `devices` at most: attention split over up to 8 dies, and for a
 * mixture of experts as many data-parallel ranks as its size calls for, with the experts spread
 * over them all. */
lf_layout lf_typical_layout(const lf_model *model, int devices);

enum { LF_TYPICAL_PREFILL, LF_TYPICAL_DECODE, LF_TYPICAL_STEP_COUNT };

/* One of those two steps of a deployment, compiled and under the physical preset. */
lf_workload lf_typical_step(const lf_model *model, const lf_layout *layout, int step);
/* That prefill, in a typical layout on the devices that the profile's calibration reached, two
 * servers at most. To compare two profiles, take the workload from one of them. */
lf_workload lf_default_workload(const lf_model *model, const lf_profile *profile);

/* The devices of two servers, or fewer where the profile's calibration reached fewer. */
int lf_default_devices(const lf_profile *profile);
/* A compiled prefill whose collectives span as many of `devices` as the model can use, so that it
 * shows what a change of any link among them costs. */
lf_workload lf_spread_workload(const lf_model *model, int devices);

#endif
