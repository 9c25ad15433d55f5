/* Kernel rows, from a run file or a profiler's, all the way to a stored profile. */
#include "fit/fit.h"
#include "profiles/kernel_fit.h"
#include "profiles/registry.h"
#include "runs/import/load.h"
#include "sim/kernels/predict.h"
#include "tests/fuzz/harness.h"

#include <math.h>

static void check_points(const lf_profile *profile)
{
    g_auto(lf_kernel_model) model = lf_kernel_model_of(profile);
    for (guint i = 0; profile->kernels && i < profile->kernels->points->len; i++) {
        const lf_kernel_point *point = &g_array_index(profile->kernels->points, lf_kernel_point, i);
        lf_kernel_prediction got = {0};
        require(lf_predict_kernel(&model, &point->kernel, point->mode, NULL, &got, NULL),
                "shape %u is refused", i);
        require(isfinite(got.time_s.value) && got.time_s.value > 0 &&
                    got.time_s.low <= got.time_s.value && got.time_s.value <= got.time_s.high,
                "shape %u takes %g s", i, got.time_s.value);
    }
}

void fuzz(const fuzz_input *input)
{
    GError *error = NULL;
    const char *paths[] = {fuzz_file("kernels.csv", input), NULL};
    g_autoptr(lf_run) run =
        lf_load_runs(paths, &(lf_import_hints){.profiled_context = 1000}, &error);
    if (!accepted(run, &error)) {
        return;
    }
    g_autoptr(lf_profile) base = lf_profile_open_base(LF_DEFAULT_PROFILE, NULL);
    g_autoptr(lf_profile) profile = lf_fit(run, base, NULL, &error);
    if (accepted(profile, &error)) {
        check_profile(profile);
        check_points(profile);
    }
}
