/* A Hugging Face config.json, and a step of the model that it describes. */
#include "profiles/registry.h"
#include "sim/step/step.h"
#include "sim/step/typical.h"
#include "tests/fuzz/harness.h"

#include <math.h>

static void simulate(const lf_profile *profile, const lf_workload *workload)
{
    GError *error = NULL;
    g_autoptr(lf_step) step = lf_simulate(profile, workload, &error);
    if (accepted(step, &error)) {
        require(isfinite(step->total_s.value) && step->total_s.value > 0 &&
                    step->memory.weight_bytes > 0,
                "a step of %g s with %g bytes of weights", step->total_s.value,
                step->memory.weight_bytes);
    }
}

void fuzz(const fuzz_input *input)
{
    GError *error = NULL;
    lf_model model;
    if (!accepted(lf_model_open(fuzz_file("config.json", input), &model, &error), &error)) {
        return;
    }
    g_autoptr(lf_profile) profile = lf_profile_open_base(LF_DEFAULT_PROFILE, NULL);
    lf_workload alone = lf_workload_for(&model);
    lf_workload spread = lf_default_workload(&model, profile);
    simulate(profile, &alone);
    simulate(profile, &spread);
    alone.execution.mtp_tokens = spread.execution.mtp_tokens = 2;
    spread.execution.draft = lf_model_drafts(&model) ? LF_DRAFT_MTP : LF_DRAFT_EAGLE3;
    simulate(profile, &alone);
    simulate(profile, &spread);
}
