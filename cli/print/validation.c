#include "cli/print/validation.h"

#include "cli/print/columns.h"
#include "cli/print/common.h"

#include <stdio.h>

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
                                         100 * lf_case_error(cases, adjustment->fitted_s, i),
                                         100 * lf_case_error(cases, adjustment->left_out_s, i))
                       : g_strdup("");
        lf_columns_add(columns, "%s\t%s%s\t%s\t%d\t%s\t%s\t%+.1f%%%s", measured->name,
                       lf_metric_names[measured->metric], measured->queued ? "*" : "",
                       lf_layout_label(&workload.layout).text,
                       (int)lf_batch_sequences(&workload.batch),
                       lf_format_seconds(measured->measured_s).text,
                       lf_format_seconds(g_array_index(validation->predicted_s, double, i)).text,
                       100 * lf_case_error(cases, validation->predicted_s, i), fitted);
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
        lf_estimate fitted = lf_knob_in(adjustment->profile, knob)->estimate;
        lf_label old = format(lf_knob_in(before, knob)->estimate.value);
        if (adjustment->determined[knob]) {
            lf_columns_add(columns, "%s\t%s\t%s\t%s to %s", lf_knob_fields[knob].label, old.text,
                           format(fitted.value).text, format(fitted.low).text,
                           format(fitted.high).text);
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
