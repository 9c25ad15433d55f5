/* Serving results, in CSV or in a benchmark's JSON, and the times predicted for them. */
#include "fit/serving/screen.h"
#include "profiles/registry.h"
#include "tests/fuzz/harness.h"

#include <math.h>

/* The time of a simulation grows with the tokens that it serves. */
static bool is_quick(const lf_case *result)
{
    const lf_load *load = &result->load;
    return (double)load->num_prompts * (load->input_length + load->output_length) < 1e6 &&
           load->num_prompts < 1000 && lf_setup_devices(&result->setup) < 1000;
}

static void predict(GArray *cases)
{
    for (guint i = 0; i < cases->len; i++) {
        if (!is_quick(lf_case_at(cases, i))) {
            return;
        }
    }
    GError *error = NULL;
    g_autoptr(lf_profile) profile = lf_profile_open_base(LF_DEFAULT_PROFILE, NULL);
    g_autoptr(GArray) outcomes = lf_screen_cases(profile, cases, NULL, &error);
    if (!accepted(outcomes, &error)) {
        return;
    }
    for (guint i = 0; i < cases->len; i++) {
        for (int metric = 0; metric < LF_METRIC_COUNT; metric++) {
            double measured = lf_case_at(cases, i)->measured.seconds[metric];
            double predicted = lf_outcome_at(outcomes, i)->seconds[metric];
            require(isnan(measured) ||
                        (isfinite(predicted / measured) && measured > 0 && predicted > 0),
                    "%g s predicted for %g s measured", predicted, measured);
        }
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
