/* Measured serving results, as the simulator would run them. */
#ifndef LINKFIT_FIT_SERVING_CASES_H
#define LINKFIT_FIT_SERVING_CASES_H

#include "fit/serving/record.h"
#include "sim/serving/metrics.h"
#include "sim/serving/setup.h"

enum { LF_MOST_CASES = 500 };
/* The times that results are compared by: LF_TTFT and LF_TPOT. */
enum { LF_METRIC_COUNT = LF_TPOT + 1 };

/* Means over a run. */
typedef struct {
    double seconds[LF_METRIC_COUNT]; /* NaN where there is none */
    double output_tokens_ps;
} lf_outcome;

/* One result. A prediction rests on its setup and load alone. */
typedef struct {
    char name[LF_MAX_NAME_BYTES];
    GQuark site; /* 0 where unstated */
    const char *file;
    size_t line;
    lf_serving_setup setup;
    lf_load load;
    bool states_limits;  /* the server's max_num_seqs */
    bool states_prompts; /* their number */
    lf_outcome measured;
    const char *left_out; /* why it is neither counted nor fitted; NULL where it is */
} lf_case;

static inline lf_case *lf_case_at(const GArray *cases, size_t index)
{
    return &g_array_index(cases, lf_case, index);
}

/* What the command line says, for results that do not. */
typedef struct {
    lf_record record;     /* its model, though, comes before that of a benchmark's JSON */
    lf_workload settings; /* how the model runs */
    bool states_quantization;
} lf_case_defaults;

/* An array of lf_case, which point to `paths`. The list of paths ends with NULL. */
GArray *lf_read_cases(const char *const *paths, const lf_case_defaults *defaults,
                      GPtrArray *warnings, GError **error);

/* Whether a request can wait behind another. */
bool lf_case_queues(const lf_case *result);
static inline bool lf_case_is_closed_loop(const lf_case *result)
{
    return !result->setup.offline && lf_load_is_closed_loop(&result->load);
}
/* "batch 64", "16 at a time", "4 a second", "100 at once". */
lf_label lf_case_load_label(const lf_case *result);
/* The model, the deployment and the load. */
char *lf_case_describe(const lf_case *result);

#endif
