/* The commands that start a plan's best deployment, test it, and bring the result back. Their flags
 * were checked against the engines' documents and source, and never run on hardware. */
#ifndef LINKFIT_REPORTS_LAUNCH_LAUNCH_H
#define LINKFIT_REPORTS_LAUNCH_LAUNCH_H

#include "sim/plan/plan.h"

/* How the user named what the plan was made of. */
typedef struct {
    const char *model;
    const char *device;
    const char *trace;           /* or NULL */
    const char *const *settings; /* the words of the flags on how the model runs; ends with NULL */
} lf_plan_inputs;

typedef struct {
    /* "serve", or "prefill" and "decode"; then "proxy", "benchmark" and "validate" */
    const char *role;
    int server;    /* from 0 */
    int replica;   /* within its pool; 0 for the last three roles */
    char *command; /* one line for a POSIX shell, its environment included */
} lf_launch_command;

typedef struct {
    /* The question's, or for `any` the first that can start the deployment. Where none can it stays
     * `any`, and there are no commands. */
    lf_engine_kind engine;
    GArray *commands; /* lf_launch_command, in the order in which to run them */
    GPtrArray *notes; /* what to know before running them */
} lf_launch;

/* These need a plan with a deployment. */
lf_launch lf_launch_of(const lf_plan *plan, const lf_plan_inputs *inputs);
void lf_launch_clear(lf_launch *launch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lf_launch, lf_launch_clear)
/* The words after `linkfit serving` that simulate the best trial again. */
GPtrArray *lf_serving_args(const lf_plan *plan, const lf_plan_inputs *inputs);
/* Those that tell `linkfit validate` what a benchmark of it ran on. */
GPtrArray *lf_validate_args(const lf_plan *plan, const lf_plan_inputs *inputs);
/* Appends each after a space, quoted where a shell would not take it as text. */
void lf_append_words(GString *line, const GPtrArray *words);

#endif
