/* The requests that clients send, as `vllm bench serve` or a recorded trace makes them. */
#ifndef LINKFIT_SIM_SERVING_LOAD_H
#define LINKFIT_SIM_SERVING_LOAD_H

#include "core/error.h"

#include <stdint.h>

enum {
    LF_MAX_REQUESTS = 2000000,
    LF_MAX_REQUEST_TOKENS = 1 << 24,
    LF_PREFIX_BLOCK_TOKENS = 512, /* in Mooncake's traces */
};

typedef struct {
    double arrival_s;
    int input_tokens;
    int output_tokens;
    int cached_tokens;            /* of the prompt, which every engine finds in its prefix cache */
    int prefix_block_count;       /* 0 unless the trace names the prompt's blocks */
    const int64_t *prefix_blocks; /* equal numbers stand for equal text */
    int repetition;               /* of the trace; each stands for new text */
    double tokens_per_step;       /* what a decode step yields, accepted drafts included */

    /* The simulation fills these in. A request is sent late where it waits for a free client. */
    double sent_s;
    double first_token_s;
    double last_token_s;
} lf_request;

typedef struct {
    GArray *requests;         /* lf_request, in order of arrival, the first at time 0 */
    GPtrArray *prefix_blocks; /* owns those of the requests */
} lf_trace;

typedef struct {
    const lf_trace *trace; /* NULL for synthetic requests */
    int input_length;      /* with a trace, its means */
    int output_length;
    double range_ratio;  /* synthetic lengths are uniform within this fraction either way */
    double request_rate; /* a second, or INFINITY for all at once; a trace is rescaled to it */
    double burstiness; /* the shape of the gaps' gamma distribution: 1 is Poisson, INFINITY even */
    int max_concurrency; /* 0 for no limit */
    int num_prompts;     /* a trace that has fewer is repeated */
    unsigned seed;
} lf_load;

/* The whole trace at its own pace. */
lf_load lf_trace_load(const lf_trace *trace);
bool lf_load_check(const lf_load *load, GError **error);
/* Whether requests start in a burst, and each later one as soon as a client is free. */
bool lf_load_is_closed_loop(const lf_load *load);
/* The warning that goes with the TTFT of such a load. */
#define LF_CLOSED_LOOP_CAVEAT                                                                      \
    "without a request rate, TTFT is mostly the wait behind a burst of prompts, and can be wrong " \
    "severalfold; it depends on the server's --max-num-batched-tokens, on the number of prompts "  \
    "and on stalls that are not simulated"
/* "1000 requests of 2048 tokens in and 512 out, 4 a second (Poisson)". */
char *lf_load_describe(const lf_load *load);
/* The flags with which `vllm bench serve` sends a closed loop of this load. */
char *lf_load_bench_flags(const lf_load *load);

/* The tokens that a decode step yields, and the standard deviation of their mean over one answer.
 * `acceptance` holds the share of steps that keep each of `drafts` draft tokens. */
double lf_mean_yield(const double *acceptance, int drafts);
double lf_yield_deviation(const double *acceptance, int drafts, int output_tokens);
/* An array of lf_request. */
GArray *lf_make_requests(const lf_load *load, double prefix_hit_rate, const double *acceptance,
                         int drafts);

#endif
