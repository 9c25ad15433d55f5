/* Measured serving results, as the simulator would run them. */
#ifndef LINKFIT_FIT_SERVING_CASES_H
#define LINKFIT_FIT_SERVING_CASES_H

#include "fit/serving/record.h"
#include "sim/serving/steady.h"

enum { LF_MOST_CASES = 500 };

typedef enum { LF_METRIC_TTFT, LF_METRIC_TPOT, LF_METRIC_COUNT } lf_metric;
extern const char *const lf_metric_names[];

/* One measured time. A result with both times gives two. */
typedef struct {
    char name[LF_MAX_NAME_BYTES];
    const char *file;
    size_t line;
    lf_metric metric;
    double measured_s;
    bool queued; /* the time includes waiting behind other requests, which is not simulated */
    lf_traffic traffic;
    lf_deployment deployment;
} lf_case;

/* What the command line says, for results that do not. */
typedef struct {
    lf_record record;     /* its model, though, comes before that of a benchmark's JSON */
    lf_workload settings; /* how the model runs */
    bool states_quantization;
} lf_case_defaults;

/* An array of lf_case, which point to `paths`. The list of paths ends with NULL. */
GArray *lf_read_cases(const char *const *paths, const lf_case_defaults *defaults,
                      GPtrArray *warnings, GError **error);

/* The pass that the time is mostly made of. */
lf_workload lf_case_workload(const lf_case *measured);

#endif
