#include "fit/serving/validation.h"

double lf_case_error(const GArray *cases, const GArray *seconds, guint index)
{
    return g_array_index(seconds, double, index) / lf_case_at(cases, index)->measured_s - 1;
}

void lf_judge_adjustment(const lf_validation *validation, GPtrArray *warnings)
{
    lf_case_errors before = lf_compare_cases(validation->cases, validation->predicted_s);
    lf_case_errors after = lf_compare_cases(validation->cases, validation->adjustment->left_out_s);
    if (after.size.median >= before.size.median) {
        lf_note(warnings, "the fit predicts a result that it has not seen no better than the "
                          "profile as it is");
    }
}
