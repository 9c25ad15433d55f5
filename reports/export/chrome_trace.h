/* A step as a timeline for Perfetto or chrome://tracing. */
#ifndef LINKFIT_REPORTS_EXPORT_CHROME_TRACE_H
#define LINKFIT_REPORTS_EXPORT_CHROME_TRACE_H

#include "sim/step/workload.h"

/* Each pipeline stage is a thread, on which operators lie inside their layers. The workload must
 * have been simulated on this profile. */
bool lf_write_chrome_trace(const lf_profile *profile, const lf_workload *workload, const char *path,
                           GError **error);

#endif
