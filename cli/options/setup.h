/* The options that describe a deployment beyond its layout: replicas, pools and limits. */
#ifndef LINKFIT_CLI_OPTIONS_SETUP_H
#define LINKFIT_CLI_OPTIONS_SETUP_H

#include "core/options/options.h"
#include "sim/serving/setup.h"

extern const lf_option lf_setup_options[];
/* --mtp-acceptance-rate. `acceptance` has room for LF_MAX_MTP_TOKENS rates. */
extern const lf_option lf_acceptance_option[];
bool lf_read_acceptance(const lf_arguments *arguments, double *acceptance, int *count,
                        GError **error);

/* For a command with both tables, lf_layout_options, lf_draft_tokens_option and those that
 * lf_read_serving_settings needs. */
bool lf_read_setup(const lf_arguments *arguments, const char *model, lf_serving_setup *setup,
                   GError **error);

#endif
