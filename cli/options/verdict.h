/* What drift, history and check share: how they judge, and where the verdict goes. */
#ifndef LINKFIT_CLI_OPTIONS_VERDICT_H
#define LINKFIT_CLI_OPTIONS_VERDICT_H

#include "core/options/options.h"
#include "reports/drift/history.h"

extern const lf_option lf_verdict_options[];
extern const lf_option lf_cluster_options[]; /* --device and --grid */
extern const lf_option lf_history_options[]; /* --baseline, --since and --prometheus */

bool lf_read_drift_settings(const lf_arguments *arguments, lf_drift_settings *settings,
                            GError **error);
/* For a command with the three tables. `paths` ends with NULL. */
lf_nights *lf_read_nights(const lf_arguments *arguments, const char *const *paths,
                          const lf_import_hints *hints, GError **error);

/* Writes the files that the options name, and only then prints, since the reader of a pipe may be
 * gone. Gives the exit status of the verdict. */
lf_status lf_deliver_verdict(const lf_arguments *arguments, const lf_bulletin *bulletin,
                             const json_t *json, GError **error);
/* The same for a history. With a `stem` it also writes STEM.md, .xml, .prom and .json. */
lf_status lf_deliver_history(const lf_arguments *arguments, const lf_history_report *report,
                             const char *stem, GError **error);

#endif
