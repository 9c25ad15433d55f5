/* The guard on what commands write. An option that names an output says what kind of file that is,
 * as `.writes = &lf_profile_file`, and is checked before its command runs. */
#ifndef LINKFIT_CLI_OUTPUTS_H
#define LINKFIT_CLI_OUTPUTS_H

#include "core/options/options.h"

extern const lf_file_kind lf_profile_file;
extern const lf_file_kind lf_run_file;
extern const lf_file_kind lf_markdown_file; /* it must start with a "## " heading */
extern const lf_file_kind lf_junit_file;
extern const lf_file_kind lf_prometheus_file;
extern const lf_file_kind lf_trace_file;
extern const lf_file_kind lf_python_file;
extern const lf_file_kind lf_svg_file; /* with its gnuplot script and data */
extern const lf_file_kind lf_report_folder;

/* Refuses an output that another word of the command line names too, and without --force one that
 * would replace a file of another kind. */
bool lf_check_outputs(const lf_arguments *arguments, GError **error);
/* The same for a path that a command derives from the option `name`. */
bool lf_check_output(const lf_arguments *arguments, const char *name, const char *path,
                     const lf_file_kind *kind, GError **error);

#endif
