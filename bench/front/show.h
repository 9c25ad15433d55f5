/* What rank 0 prints: results to standard output, warnings and progress to standard error. */
#ifndef LINKFIT_BENCH_FRONT_SHOW_H
#define LINKFIT_BENCH_FRONT_SHOW_H

#include "bench/launch.h"

/* The transport, the placement and the tiers; under --dry-run, the plan too. */
void lf_show_setup(const lf_launch *launch);
void lf_show_result(const lf_launch *launch);
/* Under --check: the steps that have passed. */
void lf_show_findings(const lf_launch *launch);
/* Those not yet shown. */
void lf_show_warnings(lf_launch *launch);

/* All of the above, for --json. */
json_t *lf_launch_to_json(const lf_launch *launch);

/* Whether it was asked for, or a person is watching standard error, if only through the launcher.
 */
bool lf_wants_progress(const lf_settings *settings);
lf_progress_display lf_show_progress;
void lf_end_progress(void);

#endif
