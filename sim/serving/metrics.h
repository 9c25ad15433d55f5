/* What clients saw, by the definitions of `vllm bench serve`. */
#ifndef LINKFIT_SIM_SERVING_METRICS_H
#define LINKFIT_SIM_SERVING_METRICS_H

#include "core/units.h"
#include "sim/serving/engine.h"

typedef enum {
    LF_TTFT, /* from sending to the first token; waiting for a free client does not count */
    LF_TPOT, /* a request's time after its first token, over its other tokens */
    LF_ITL,  /* the gaps between streamed chunks, of all requests together */
    LF_E2EL, /* from sending to the last token */
    LF_LATENCY_COUNT
} lf_latency;
/* "TTFT", "TPOT", "ITL", "E2EL". */
extern const char *const lf_latency_names[];

typedef struct {
    GArray *requests; /* lf_request, with their times */
    lf_engine_log log;
    double duration_s;
    double input_tokens;
    double output_tokens;
} lf_serving_result;

/* Takes over the requests and the log. */
lf_serving_result *lf_serving_result_new(GArray *requests, lf_engine_log log);
void lf_serving_result_free(lf_serving_result *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lf_serving_result, lf_serving_result_free)

/* Of one request; not for LF_ITL. TPOT is NaN for an output of one token. */
double lf_request_latency(const lf_request *request, lf_latency latency);
/* These are in seconds, and NaN where no request has such a time. Percentiles run from 0 to 100,
 * and interpolate linearly. */
double lf_latency_mean(const lf_serving_result *result, lf_latency latency);
double lf_latency_percentile(const lf_serving_result *result, lf_latency latency, double percent);
/* Several for the cost of one, as arrays of doubles. */
GArray *lf_latency_percentiles(const lf_serving_result *result, lf_latency latency,
                               const GArray *percents);
/* "median", "p99", "p99.9". */
lf_label lf_percentile_name(double percent);

#endif
