/* One replica of an inference engine, with the scheduling rules of vLLM V1. It knows nothing of
 * models or hardware: a function gives it the time of each step. */
#ifndef LINKFIT_SIM_SERVING_ENGINE_H
#define LINKFIT_SIM_SERVING_ENGINE_H

#include "sim/serving/load.h"

/* The work of one step on the busiest data-parallel rank. */
typedef struct {
    double prompts;        /* whole or in chunks */
    double prompt_tokens;  /* of them all */
    double prompt_context; /* cached before each, such that equal chunks would attend to as much */
    double decodes;
    double decode_context; /* their mean */
    double rank_fill;      /* the tokens of the mean rank over those of this one */
} lf_step_load;

typedef struct {
    int ranks; /* data-parallel ranks, which step together; the limits are those of each */
    int max_num_seqs;
    double max_batched_tokens;
    int draft_tokens;
    int page_tokens;
    double cache_pages;
    double state_pages; /* what a sequence's recurrent state takes of the cache */
    bool hands_over;    /* a prefill pool: a request leaves when its prompt is computed */
    double (*step_seconds)(void *context, const lf_step_load *load);
    void *context;
} lf_engine_spec;

/* The time between two streamed chunks of a request, and how often it occurred. */
typedef struct {
    double seconds;
    double count;
} lf_token_gap;

/* What all the engines of a run have seen. */
typedef struct {
    GArray *gaps; /* lf_token_gap */
    int64_t preemptions;
    double peak_cache_use; /* of the fullest rank, as a fraction */
    double prefix_hit_tokens;
} lf_engine_log;

typedef struct lf_engine lf_engine;

/* Both arguments must outlive the engine. */
lf_engine *lf_engine_new(const lf_engine_spec *spec, lf_engine_log *log);
void lf_engine_free(lf_engine *engine);

/* The longest sequence that an empty rank can hold. A longer one must not be submitted. */
double lf_engine_longest_sequence(const lf_engine_spec *spec);
/* The requests that were submitted and have not left. */
int lf_engine_requests(const lf_engine *engine);
/* Queues a request on the rank that has fewest. With `prefilled` its prompt's cache comes along. */
void lf_engine_submit(lf_engine *engine, lf_request *request, bool prefilled, double now_s);

/* When the work in progress ends; INFINITY where there is none. */
double lf_engine_busy_until(const lf_engine *engine);
/* Schedules the next step, if the engine is idle and has requests. */
void lf_engine_start(lf_engine *engine, double now_s);
/* Completes the work in progress, and adds the requests that leave to `done`. */
void lf_engine_finish(lf_engine *engine, GPtrArray *done);

#endif
