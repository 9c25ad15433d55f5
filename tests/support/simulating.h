/* Shorthand for tests of the cost model. A failure fails the test. */
#ifndef LINKFIT_TESTS_SUPPORT_SIMULATING_H
#define LINKFIT_TESTS_SUPPORT_SIMULATING_H

#include "sim/plan/question.h"
#include "sim/step/step.h"

#define SUPER_POD "ATLAS_800_A3_560T_128G_DIE"
#define DEEPSEEK "deepseek-ai/DeepSeek-V3"

lf_profile *built_in_profile(const char *name);
lf_workload workload_on(const char *model, lf_layout layout);
/* Compiled, under the physical preset. */
lf_workload physical_workload(const char *model, lf_layout layout, lf_batch batch);
lf_step *simulate_step(const lf_profile *profile, const lf_workload *workload);
double step_total_s(const lf_profile *profile, const lf_workload *workload);
lf_operator_time operator_time(const lf_profile *profile, const lf_workload *workload,
                               const char *name);
/* The step's calls of `op` on these ranks ("0-6:2") with these bytes, or with any where NAN. */
double count_exchanges(const lf_workload *workload, lf_op op, const char *ranks, double bytes);
/* For vllm-ascend: 2048 tokens in and 256 out, evenly spaced, with no load, limits or MTP. */
lf_question question_on(const char *model, int devices);

/* Adds a measured curve that takes `seconds` at every size, by one launch for each of `factors`. */
void plant_flat_curve(lf_profile *profile, lf_op op, const char *group, double seconds,
                      const double *factors, int launches);

#endif
