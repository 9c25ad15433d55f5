#include "cli/print/validation.h"

#include "cli/print/columns.h"
#include "cli/print/common.h"

#include <stdio.h>

static void add_errors_row(lf_columns *columns, const char *label, const GArray *cases,
                           const GArray *predicted, int metric)
{
    lf_case_errors errors = lf_compare_cases(cases, predicted, metric);
    if (errors.size.points > 0) {
        lf_columns_add(columns, "%s, %s\t%d\t%s\t%s\t%s\t%+.1f%%", lf_latency_names[metric], label,
                       errors.size.points, lf_format_percent(errors.size.median).text,
                       lf_format_percent(errors.size.p90).text,
                       lf_format_percent(errors.size.worst).text, 100 * errors.bias);
    }
}

static void print_errors(const lf_validation *validation)
{
    const GArray *cases = validation->cases;
    const lf_adjustment *adjustment = validation->adjustment;
    if (lf_compare_cases(cases, validation->predicted, LF_METRIC_COUNT).size.points == 0) {
        printf("No result can be counted.\n");
        return;
    }
    g_autoptr(lf_columns) columns = lf_columns_new("lrrrrr");
    lf_columns_add(columns,
                   "error of the simulated\tresults\tmedian\t90th percentile\tworst\tbias");
    for (int metric = 0; metric < LF_METRIC_COUNT; metric++) {
        add_errors_row(columns, "the profile as it is", cases, validation->predicted, metric);
        if (adjustment) {
            add_errors_row(columns, "fitted to all", cases, adjustment->fitted, metric);
            add_errors_row(columns, adjustment->sites > 1 ? "each site held out" : "each held out",
                           cases, adjustment->held_out, metric);
        }
    }
    lf_columns_print(columns);
}

static void add_case_row(lf_columns *columns, const lf_validation *validation, guint index,
                         int metric)
{
    const GArray *cases = validation->cases;
    const lf_case *result = lf_case_at(cases, index);
    const lf_adjustment *adjustment = validation->adjustment;
    double hit_rate = result->setup.settings.execution.prefix_cache_hit_rate;
    g_autoptr(GString) row = g_string_new(NULL);
    g_string_printf(row, "%s\t%s%s\t%s\t%s", result->name, lf_latency_names[metric],
                    result->left_out ? " *" : "",
                    lf_layout_label(&result->setup.decode.layout).text,
                    lf_case_load_label(result).text);
    if (hit_rate > 0) {
        g_string_append_printf(row, ", %.0f%% cached", 100 * hit_rate);
    }
    g_string_append_printf(
        row, "\t%s\t%s\t%+.1f%%", lf_format_seconds(result->measured.seconds[metric]).text,
        lf_format_seconds(lf_outcome_at(validation->predicted, index)->seconds[metric]).text,
        100 * lf_case_error(cases, validation->predicted, index, metric));
    if (adjustment) {
        g_string_append_printf(row, "\t%+.1f%%\t%+.1f%%",
                               100 * lf_case_error(cases, adjustment->fitted, index, metric),
                               100 * lf_case_error(cases, adjustment->held_out, index, metric));
    }
    lf_columns_add(columns, "%s", row->str);
}

static void print_cases(const lf_validation *validation)
{
    const GArray *cases = validation->cases;
    g_autoptr(lf_columns) columns =
        lf_columns_new(validation->adjustment ? "llllrrrrr" : "llllrrr");
    lf_columns_add(columns, "result\ttime\tlayout\tload\tmeasured\tsimulated\terror%s",
                   validation->adjustment ? "\tfitted\theld out" : "");
    g_autoptr(GArray) times = lf_measured_times(cases);
    for (guint i = 0; i < times->len; i++) {
        lf_case_time time = g_array_index(times, lf_case_time, i);
        add_case_row(columns, validation, time.index, time.metric);
    }
    lf_columns_print(columns);
    for (guint i = 0; i < cases->len; i++) {
        const lf_case *result = lf_case_at(cases, i);
        if (result->left_out) {
            printf("* %s is left out: %s.\n", result->name, result->left_out);
        }
    }
}

static void print_parameters(const lf_profile *before, const lf_adjustment *adjustment)
{
    g_autoptr(lf_columns) columns = lf_columns_new("lrrll");
    lf_columns_add(columns, "figure\tbefore\tfitted\t95%% interval\tdetermined");
    for (lf_knob knob = 0; knob < LF_KNOB_COUNT; knob++) {
        const lf_parameter_field *field = lf_knob_field(knob);
        lf_estimate fitted = lf_parameter_of(adjustment->profile, field).estimate;
        lf_label old = field->format(lf_parameter_of(before, field).estimate.value);
        if (adjustment->states[knob] == LF_KNOB_KEPT) {
            lf_columns_add(columns, "%s\t%s\tkept\t\t", field->label, old.text);
            continue;
        }
        lf_columns_add(
            columns, "%s\t%s\t%s\t%s to %s\t%s", field->label, old.text,
            field->format(fitted.value).text, field->format(fitted.low).text,
            field->format(fitted.high).text,
            adjustment->states[knob] == LF_KNOB_DETERMINED ? "yes" : "no, it leans on its prior");
    }
    lf_columns_print(columns);
}

void lf_print_validation(const lf_validation *validation)
{
    const lf_adjustment *adjustment = validation->adjustment;
    print_errors(validation);
    printf("\n");
    print_cases(validation);
    printf("\n");
    if (adjustment) {
        g_autofree char *flags = lf_load_bench_flags(&adjustment->next_load);
        print_parameters(validation->profile, adjustment);
        printf("\nThis run, on the deployment of %s, would help most, above all for the %s:\n"
               "  vllm bench serve %s\n\n",
               lf_case_at(validation->cases, adjustment->next_case)->name,
               lf_knob_field(adjustment->next_knob)->label, flags);
    }
    lf_print_origin("Profile", validation->profile);
}
