/* The two sides of `linkfit drift` as profiles, whatever they were given as. */
#ifndef LINKFIT_CLI_DRIFT_INPUTS_H
#define LINKFIT_CLI_DRIFT_INPUTS_H

#include "core/options/options.h"
#include "profiles/profile.h"

typedef struct {
    lf_profile *baseline;
    lf_profile *current;
    GPtrArray *files; /* all that was read */
} lf_drift_inputs;

extern const lf_option lf_drift_input_options[];

/* For a command that also has lf_import_options. */
bool lf_read_drift_inputs(const lf_arguments *arguments, lf_drift_inputs *inputs, GError **error);
void lf_drift_inputs_clear(lf_drift_inputs *inputs);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lf_drift_inputs, lf_drift_inputs_clear)

#endif
