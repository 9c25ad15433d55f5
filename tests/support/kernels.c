#include "tests/support/kernels.h"

#include "tests/support/testing.h"

lf_kernel_prediction predict_kernel(const lf_profile *profile, lf_sample like)
{
    g_autoptr(GError) error = NULL;
    g_auto(lf_kernel_model) model = lf_kernel_model_of(profile);
    lf_kernel_case kernel;
    lf_kernel_prediction prediction = {0};
    if (lf_kernel_case_parse(like.op, like.variant, like.shape, 0, &kernel, &error)) {
        lf_predict_kernel(&model, &kernel, like.mode, NULL, &prediction, &error);
    }
    assert_no_error(error);
    return prediction;
}

lf_sample product_row(const char *variant, const char *shape, double seconds)
{
    return (lf_sample){.op = LF_OP_MATMUL, .variant = variant, .shape = shape, .seconds = seconds};
}
