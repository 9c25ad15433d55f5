#include "reports/json/validation.h"

#include "reports/json/origin.h"

static json_t *errors_to_json(const GArray *cases, const GArray *seconds)
{
    lf_case_errors errors = lf_compare_cases(cases, seconds);
    return json_pack("{si so so so so}", "points", errors.size.points, "median",
                     lf_json_number(errors.size.median), "p90", lf_json_number(errors.size.p90),
                     "worst", lf_json_number(errors.size.worst), "bias",
                     lf_json_number(errors.bias));
}

static json_t *case_to_json(const lf_validation *validation, guint index)
{
    const lf_case *measured = lf_case_at(validation->cases, index);
    lf_workload workload = lf_case_workload(measured);
    g_autofree char *description = lf_workload_describe(&workload);
    json_t *json =
        json_pack("{so ss so so so so sb}", "name", lf_json_text(measured->name), "metric",
                  lf_metric_names[measured->metric], "workload", lf_json_text(description),
                  "measured_s", lf_json_number(measured->measured_s), "predicted_s",
                  lf_json_number(g_array_index(validation->predicted_s, double, index)), "error",
                  lf_json_number(lf_case_error(validation->cases, validation->predicted_s, index)),
                  "queued", measured->queued);
    const lf_adjustment *adjustment = validation->adjustment;
    if (adjustment) {
        json_object_set_new(json, "fitted_s",
                            lf_json_number(g_array_index(adjustment->fitted_s, double, index)));
        json_object_set_new(json, "left_out_s",
                            lf_json_number(g_array_index(adjustment->left_out_s, double, index)));
    }
    return json;
}

static json_t *fit_to_json(const GArray *cases, const lf_adjustment *adjustment)
{
    json_t *fit = json_object();
    json_t *undetermined = json_array();
    for (lf_knob knob = 0; knob < LF_KNOB_COUNT; knob++) {
        lf_estimate fitted = lf_knob_in(adjustment->profile, knob)->estimate;
        json_t *json = json_pack("{so so so sb}", "value", lf_json_number(fitted.value), "low",
                                 lf_json_number(fitted.low), "high", lf_json_number(fitted.high),
                                 "determined", adjustment->determined[knob]);
        json_object_set_new(fit, lf_knob_fields[knob].key, json);
        if (!adjustment->determined[knob]) {
            json_array_append_new(undetermined, json_string(lf_knob_fields[knob].key));
        }
    }
    json_object_set_new(fit, "undetermined", undetermined);
    json_object_set_new(fit, "error", errors_to_json(cases, adjustment->fitted_s));
    json_object_set_new(fit, "leave_one_out_error", errors_to_json(cases, adjustment->left_out_s));
    return fit;
}

json_t *lf_validation_to_json(const lf_validation *validation, const GPtrArray *files,
                              const GPtrArray *warnings)
{
    json_t *cases = json_array();
    for (guint i = 0; i < validation->cases->len; i++) {
        json_array_append_new(cases, case_to_json(validation, i));
    }
    json_t *json = json_pack("{so so}", "cases", cases, "error",
                             errors_to_json(validation->cases, validation->predicted_s));
    if (validation->adjustment) {
        json_object_set_new(json, "fit", fit_to_json(validation->cases, validation->adjustment));
    }
    lf_add_origin(json, validation->profile);
    json_object_set_new(json, "files", lf_json_texts(files));
    json_object_set_new(json, "warnings", lf_json_texts(warnings));
    return json;
}
