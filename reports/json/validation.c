#include "reports/json/validation.h"

#include "reports/json/origin.h"

static json_t *summary_to_json(lf_case_errors errors)
{
    return json_pack("{si so so so so}", "points", errors.size.points, "median",
                     lf_json_number(errors.size.median), "p90", lf_json_number(errors.size.p90),
                     "worst", lf_json_number(errors.size.worst), "bias",
                     lf_json_number(errors.bias));
}

static json_t *errors_to_json(const GArray *cases, const GArray *predicted)
{
    json_t *json = summary_to_json(lf_compare_cases(cases, predicted, LF_METRIC_COUNT));
    json_object_set_new(json, "ttft", summary_to_json(lf_compare_cases(cases, predicted, LF_TTFT)));
    json_object_set_new(json, "tpot", summary_to_json(lf_compare_cases(cases, predicted, LF_TPOT)));
    return json;
}

static json_t *seconds_to_json(const GArray *outcomes, guint index, int metric)
{
    return lf_json_number(lf_outcome_at(outcomes, index)->seconds[metric]);
}

static json_t *case_to_json(const lf_validation *validation, guint index, int metric)
{
    const lf_case *result = lf_case_at(validation->cases, index);
    g_autofree char *description = lf_case_describe(result);
    json_t *json = json_pack(
        "{so so ss so so so so sb sb so}", "name", lf_json_text(result->name), "site",
        lf_json_text(g_quark_to_string(result->site)), "metric", lf_latency_names[metric],
        "workload", lf_json_text(description), "measured_s",
        lf_json_number(result->measured.seconds[metric]), "predicted_s",
        seconds_to_json(validation->predicted, index, metric), "error",
        lf_json_number(lf_case_error(validation->cases, validation->predicted, index, metric)),
        "queued", metric == LF_TTFT && lf_case_queues(result), "counted", !result->left_out,
        "not_counted_because", lf_json_text(result->left_out));
    const lf_adjustment *adjustment = validation->adjustment;
    if (adjustment) {
        json_object_set_new(json, "fitted_s", seconds_to_json(adjustment->fitted, index, metric));
        json_object_set_new(json, "left_out_s",
                            seconds_to_json(adjustment->held_out, index, metric));
    }
    return json;
}

static json_t *next_run_to_json(const GArray *cases, const lf_adjustment *adjustment)
{
    const lf_load *load = &adjustment->next_load;
    g_autofree char *flags = lf_load_bench_flags(load);
    return json_pack("{so ss si si si ss}", "like",
                     lf_json_text(lf_case_at(cases, adjustment->next_case)->name), "narrows",
                     lf_knob_field(adjustment->next_knob)->key, "input_length", load->input_length,
                     "output_length", load->output_length, "concurrency", load->max_concurrency,
                     "bench_flags", flags);
}

static json_t *fit_to_json(const GArray *cases, const lf_adjustment *adjustment)
{
    json_t *fit = json_object();
    json_t *undetermined = json_array();
    for (lf_knob knob = 0; knob < LF_KNOB_COUNT; knob++) {
        const lf_parameter_field *field = lf_knob_field(knob);
        lf_estimate fitted = lf_parameter_of(adjustment->profile, field).estimate;
        bool determined = adjustment->states[knob] == LF_KNOB_DETERMINED;
        json_object_set_new(fit, field->key,
                            json_pack("{so so so sb}", "value", lf_json_number(fitted.value), "low",
                                      lf_json_number(fitted.low), "high",
                                      lf_json_number(fitted.high), "determined", determined));
        if (!determined) {
            json_array_append_new(undetermined, json_string(field->key));
        }
    }
    json_object_set_new(fit, "undetermined", undetermined);
    json_object_set_new(fit, "sites", json_integer(adjustment->sites));
    json_object_set_new(fit, "error", errors_to_json(cases, adjustment->fitted));
    json_object_set_new(fit, "leave_one_out_error", errors_to_json(cases, adjustment->held_out));
    json_object_set_new(fit, "next_run", next_run_to_json(cases, adjustment));
    return fit;
}

json_t *lf_validation_to_json(const lf_validation *validation, const GPtrArray *files,
                              const GPtrArray *warnings)
{
    json_t *cases = json_array();
    g_autoptr(GArray) times = lf_measured_times(validation->cases);
    for (guint i = 0; i < times->len; i++) {
        lf_case_time time = g_array_index(times, lf_case_time, i);
        json_array_append_new(cases, case_to_json(validation, time.index, time.metric));
    }
    json_t *json = json_pack("{so so}", "cases", cases, "error",
                             errors_to_json(validation->cases, validation->predicted));
    if (validation->adjustment) {
        json_object_set_new(json, "fit", fit_to_json(validation->cases, validation->adjustment));
    }
    lf_add_origin(json, validation->profile);
    json_object_set_new(json, "files", lf_json_texts(files));
    json_object_set_new(json, "warnings", lf_json_texts(warnings));
    return json;
}
