/* Serving results, in CSV or in a benchmark's JSON, and the times predicted for them. */
#include "fit/serving/compare.h"
#include "profiles/registry.h"
#include "tests/fuzz/harness.h"

#include <math.h>

static void predict(const GArray *cases)
{
    GError *error = NULL;
    g_autoptr(lf_profile) profile = lf_profile_open_base(LF_DEFAULT_PROFILE, NULL);
    g_autoptr(GArray) predicted_s = lf_predict_cases(profile, cases, NULL, &error);
    if (!accepted(predicted_s, &error)) {
        return;
    }
    for (guint i = 0; i < cases->len; i++) {
        double measured = lf_case_at(cases, i)->measured_s;
        double predicted = g_array_index(predicted_s, double, i);
        require(isfinite(predicted / measured) && measured > 0 && predicted > 0,
                "%g s predicted for %g s measured", predicted, measured);
    }
}

void fuzz(const fuzz_input *input)
{
    lf_model model;
    require(lf_model_open(LF_DEFAULT_MODEL, &model, NULL), "the default model is unknown");
    lf_case_defaults defaults = {.record = lf_empty_record(), .settings = lf_workload_for(&model)};
    defaults.record.number[LF_FIELD_DISAGGREGATED] = false;

    GError *error = NULL;
    const char *paths[] = {fuzz_file("results", input), NULL};
    g_autoptr(GArray) cases = lf_read_cases(paths, &defaults, NULL, &error);
    if (accepted(cases, &error)) {
        predict(cases);
    }
}
