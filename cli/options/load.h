/* The options that describe traffic, with the names and meanings of `vllm bench serve`. */
#ifndef LINKFIT_CLI_OPTIONS_LOAD_H
#define LINKFIT_CLI_OPTIONS_LOAD_H

#include "core/options/options.h"
#include "sim/serving/trace.h"

/* What the requests are like: --trace, --random-range-ratio, --burstiness, --num-prompts and
 * --seed. The command declares --input-length and --output-length, and may declare --request-rate
 * and --max-concurrency. */
extern const lf_option lf_load_options[];

/* Without --request-rate, a trace keeps its own pace and other requests come all at once. The load
 * points to `*trace`, which is NULL without --trace and which the caller frees. */
bool lf_read_load(const lf_arguments *arguments, lf_load *load, lf_trace **trace,
                  GPtrArray *warnings, GError **error);

#endif
