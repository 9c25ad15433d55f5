/* Traces of requests, in CSV or JSON lines. */
#include "sim/serving/trace.h"
#include "tests/fuzz/harness.h"

#include <math.h>

void fuzz(const fuzz_input *input)
{
    GError *error = NULL;
    g_autoptr(lf_trace) trace = lf_trace_read(fuzz_file("trace", input), 0, NULL, &error);
    if (!accepted(trace, &error)) {
        return;
    }
    lf_load load = lf_trace_load(trace);
    if (!accepted(lf_load_check(&load, &error), &error)) {
        return;
    }
    g_autoptr(GArray) requests = lf_make_requests(&load, 0, NULL, 0);
    double before_s = 0;
    for (guint i = 0; i < requests->len; i++) {
        const lf_request *request = &g_array_index(requests, lf_request, i);
        require(isfinite(request->arrival_s) && request->arrival_s >= before_s,
                "an arrival at %g s follows one at %g s", request->arrival_s, before_s);
        require(request->output_tokens > 0 &&
                    request->prefix_block_count * LF_PREFIX_BLOCK_TOKENS <= request->input_tokens,
                "%d blocks in %d tokens", request->prefix_block_count, request->input_tokens);
        before_s = request->arrival_s;
    }
}
