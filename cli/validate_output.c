#include "cli/validate_output.h"

#include "cli/columns.h"
#include "cli/output.h"

#include <stdio.h>

static double error_at(const GArray *cases, const GArray *seconds, guint index)
{
    return g_array_index(seconds, double, index) / lf_case_at(cases, index)->measured_s - 1;
}

static void print_cases(const lf_validation *validation)
{
    const GArray *cases = validation->cases;
    const lf_adjustment *adjustment = validation->adjustment;
    g_autoptr(lf_columns) columns = lf_columns_new(adjustment ? "lllrrrrrr" : "lllrrrr");
    lf_columns_add(columns, "case\ttime\tlayout\tbatch\tmeasured\tpredicted\terror%s",
                   adjustment ? "\tfitted\tleft out" : "");
    bool any_queued = false;
    for (guint i = 0; i < cases->len; i++) {
        const lf_case *measured = lf_case_at(cases, i);
        lf_workload workload = lf_case_workload(measured);
        g_autofree char *fitted =
            adjustment ? g_strdup_printf("\t%+.1f%%\t%+.1f%%",
                                         100 * error_at(cases, adjustment->fitted_s, i),
                                         100 * error_at(cases, adjustment->left_out_s, i))
                       : g_strdup("");
        lf_columns_add(columns, "%s\t%s%s\t%s\t%d\t%s\t%s\t%+.1f%%%s", measured->name,
                       lf_metric_names[measured->metric], measured->queued ? "*" : "",
                       lf_layout_label(&workload.layout).text, workload.queries,
                       lf_format_seconds(measured->measured_s).text,
                       lf_format_seconds(g_array_index(validation->predicted_s, double, i)).text,
                       100 * error_at(cases, validation->predicted_s, i), fitted);
        any_queued |= measured->queued;
    }
    lf_columns_print(columns);
    if (any_queued) {
        printf("* Includes waiting behind other requests, which is not simulated; not counted.\n");
    }
}

static void add_errors_row(lf_columns *columns, const char *label, lf_case_errors errors)
{
    lf_columns_add(columns, "%s\t%s\t%s\t%s\t%+.1f%%", label,
                   lf_format_percent(errors.size.median).text,
                   lf_format_percent(errors.size.p90).text,
                   lf_format_percent(errors.size.worst).text, 100 * errors.bias);
}

static void print_errors(const lf_validation *validation)
{
    lf_case_errors errors = lf_compare_cases(validation->cases, validation->predicted_s);
    if (errors.size.points == 0) {
        return;
    }
    g_autoptr(lf_columns) columns = lf_columns_new("lrrrr");
    lf_columns_add(columns, "error over %d time%s\tmedian\t90th percentile\tworst\tbias",
                   errors.size.points, errors.size.points == 1 ? "" : "s");
    add_errors_row(columns, "the profile as it is", errors);
    if (validation->adjustment) {
        add_errors_row(columns, "fitted",
                       lf_compare_cases(validation->cases, validation->adjustment->fitted_s));
        add_errors_row(columns, "leave-one-out",
                       lf_compare_cases(validation->cases, validation->adjustment->left_out_s));
    }
    printf("\n");
    lf_columns_print(columns);
}

static void print_parameters(const lf_profile *before, const lf_adjustment *adjustment)
{
    g_autoptr(lf_columns) columns = lf_columns_new("lrrl");
    lf_columns_add(columns, "figure\tbefore\tfitted\t95%% interval");
    for (lf_knob knob = 0; knob < LF_KNOB_COUNT; knob++) {
        lf_label (*format)(double) = knob == LF_KNOB_OVERHEAD ? lf_format_seconds : lf_format_ratio;
        lf_parameter parameter = lf_knob_of(adjustment->profile, knob);
        lf_label old = format(lf_knob_of(before, knob).estimate.value);
        if (adjustment->determined[knob]) {
            lf_columns_add(columns, "%s\t%s\t%s\t%s to %s", lf_knob_fields[knob].label, old.text,
                           format(parameter.estimate.value).text,
                           format(parameter.estimate.low).text,
                           format(parameter.estimate.high).text);
        } else {
            lf_columns_add(columns, "%s\t%s\tkept\t", lf_knob_fields[knob].label, old.text);
        }
    }
    printf("\n");
    lf_columns_print(columns);
    for (lf_knob knob = 0; knob < LF_KNOB_COUNT; knob++) {
        if (!adjustment->determined[knob]) {
            printf("These results cannot determine the %s; add %s.\n", lf_knob_fields[knob].label,
                   lf_knob_fields[knob].cure);
        }
    }
}

void lf_print_validation(const lf_validation *validation)
{
    lf_print_origin("Profile", validation->profile);
    printf("\n");
    print_cases(validation);
    print_errors(validation);
    if (validation->adjustment) {
        print_parameters(validation->profile, validation->adjustment);
    }
}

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
                  lf_json_number(error_at(validation->cases, validation->predicted_s, index)),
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
        lf_parameter parameter = lf_knob_of(adjustment->profile, knob);
        json_object_set_new(fit, lf_knob_fields[knob].key,
                            json_pack("{so so so sb}", "value",
                                      lf_json_number(parameter.estimate.value), "low",
                                      lf_json_number(parameter.estimate.low), "high",
                                      lf_json_number(parameter.estimate.high), "determined",
                                      adjustment->determined[knob]));
        if (!adjustment->determined[knob]) {
            json_array_append_new(undetermined, json_string(lf_knob_fields[knob].key));
        }
    }
    json_object_set_new(fit, "undetermined", undetermined);
    json_object_set_new(fit, "error", errors_to_json(cases, adjustment->fitted_s));
    json_object_set_new(fit, "leave_one_out_error", errors_to_json(cases, adjustment->left_out_s));
    return fit;
}

json_t *lf_validation_to_json(const lf_validation *validation)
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
    return json;
}
