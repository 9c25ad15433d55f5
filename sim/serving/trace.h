/* Recorded traffic: Azure's and BurstGPT's CSV, and Mooncake's JSON lines. */
#ifndef LINKFIT_SIM_SERVING_TRACE_H
#define LINKFIT_SIM_SERVING_TRACE_H

#include "sim/serving/load.h"

/* The first `most_requests` of the file; 0 asks for all, and refuses above LF_MAX_REQUESTS.
 * Requests with no input or no output failed, and are left out with a warning. */
lf_trace *lf_trace_read(const char *path, int most_requests, GPtrArray *warnings, GError **error);
void lf_trace_free(lf_trace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lf_trace, lf_trace_free)

#endif
