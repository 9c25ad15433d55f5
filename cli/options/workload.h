/* The options that describe a workload. */
#ifndef LINKFIT_CLI_OPTIONS_WORKLOAD_H
#define LINKFIT_CLI_OPTIONS_WORKLOAD_H

#include "core/options/options.h"
#include "sim/step/workload.h"

/* --device, the profile to simulate on. */
extern const lf_option lf_device_option[];

/* msmodeling's text_generate flags: the batch, its draft tokens, its layout, and how the model
 * runs (compilation, quantisation, routing, --algorithm). */
extern const lf_option lf_batch_options[];
extern const lf_option lf_draft_tokens_option[];
extern const lf_option lf_layout_options[];
extern const lf_option lf_execution_options[];
/* For a command with all four tables. */
bool lf_read_workload(const lf_arguments *arguments, const char *model, lf_workload *workload,
                      GError **error);

/* For a command with lf_layout_options: sets the workload's layout, and checks the workload. */
bool lf_read_layout(const lf_arguments *arguments, lf_workload *workload, GError **error);

/* For a command with this table and lf_execution_options that predicts a service. It starts from
 * lf_serving_execution. */
extern const lf_option lf_eager_option[];
bool lf_read_serving_settings(const lf_arguments *arguments, const char *model,
                              lf_workload *settings, GError **error);

/* --model, for a command that shows its result on a model. */
extern const lf_option lf_model_option[];
/* Opens that model. Do it before any long work, then call lf_default_workload. */
bool lf_read_model(const lf_arguments *arguments, lf_model *model, GError **error);

#endif
