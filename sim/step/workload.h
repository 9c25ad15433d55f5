/* One forward pass to simulate: a model, its parallel layout, a batch, and how it is run.
 * A plain value. */
#ifndef LINKFIT_SIM_STEP_WORKLOAD_H
#define LINKFIT_SIM_STEP_WORKLOAD_H

#include "profiles/profile.h"
#include "sim/models/model.h"
#include "sim/step/batch.h"
#include "sim/step/execution.h"

/* The data-parallel size follows: devices / (tp * pp). */
typedef struct {
    int devices;
    int tp;
    int pp;
    int ep;
} lf_layout;

typedef struct {
    lf_model model;
    lf_layout layout;
    lf_batch batch;
    lf_execution execution;
} lf_workload;

/* One token of one query on one device, under the reference preset. */
lf_workload lf_workload_for(const lf_model *model);

int lf_layout_dp(const lf_layout *layout);
bool lf_layout_equal(const lf_layout *a, const lf_layout *b);
/* "tp 16, dp 2, ep 32": the sizes above 1. */
lf_label lf_layout_label(const lf_layout *layout);
/* Whether the attention heads can be split over `tp` devices. */
bool lf_model_splits(const lf_model *model, int tp);
/* Refuses a layout that does not divide the model or the devices, and settings that clash. */
bool lf_workload_check(const lf_workload *workload, GError **error);
/* With an EAGLE3 layer, or with MTP layers of the model's own. */
bool lf_workload_can_draft(const lf_workload *workload);
bool lf_workload_prefills(const lf_workload *workload);
/* "Qwen/Qwen3-32B, prefill of 2 x 3500 tokens on 32 devices (tp 32), W8A8_DYNAMIC, compiled". */
char *lf_workload_describe(const lf_workload *workload);
/* Its end, from the quantisation on. */
char *lf_workload_describe_settings(const lf_workload *workload);

#endif
