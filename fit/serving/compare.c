#include "fit/serving/compare.h"

#include "core/stats.h"
#include "fit/held_out.h"
#include "sim/step/memory.h"

#include <math.h>

double lf_case_seconds(lf_timer *timer, const lf_case *measured)
{
    const lf_traffic *traffic = &measured->traffic;
    const lf_deployment *deployment = &measured->deployment;
    lf_workload prefill = lf_prefill_workload(traffic, deployment);
    lf_serving_times times = {.prefill = lf_time_pass(timer, &prefill)};
    if (measured->metric == LF_METRIC_TTFT) {
        return times.prefill.total_s;
    }
    lf_workload decode = lf_decode_workload(traffic, deployment);
    times.decode = lf_time_pass(timer, &decode);
    return deployment->disaggregated ? lf_decode_gap_seconds(traffic, deployment, &times)
                                     : lf_serve(traffic, deployment, &times).tpot_s;
}

static bool check_case(const lf_profile *profile, const lf_case *measured, GPtrArray *warnings,
                       GError **error)
{
    lf_workload workload = lf_case_workload(measured);
    if (!lf_workload_check(&workload, error) ||
        !lf_profile_check_job(profile, workload.layout.devices, error)) {
        return false;
    }
    lf_memory memory = lf_workload_memory(&workload, NULL, profile);
    if (lf_memory_held_bytes(&memory) > memory.device_bytes) {
        lf_note(warnings,
                "%s:%zu: as simulated, this does not fit in a device's memory; check its layout "
                "and quantisation",
                measured->file, measured->line);
    }
    return true;
}

GArray *lf_predict_cases(const lf_profile *profile, const GArray *cases, GPtrArray *warnings,
                         GError **error)
{
    g_autoptr(lf_timer) timer = lf_timer_new(profile, error);
    if (!timer) {
        return NULL;
    }
    g_autoptr(GArray) predicted_s = g_array_new(FALSE, FALSE, sizeof(double));
    for (size_t i = 0; i < cases->len; i++) {
        const lf_case *measured = lf_case_at(cases, i);
        bool runs = check_case(profile, measured, warnings, error);
        double seconds = runs ? lf_case_seconds(timer, measured) : NAN;
        if (!runs || !lf_timer_check(timer, error)) {
            g_prefix_error(error, "%s:%zu: ", measured->file, measured->line);
            return NULL;
        }
        g_array_append_val(predicted_s, seconds);
    }
    return g_steal_pointer(&predicted_s);
}

double lf_case_error(const GArray *cases, const GArray *seconds, guint index)
{
    return g_array_index(seconds, double, index) / lf_case_at(cases, index)->measured_s - 1;
}

lf_case_errors lf_compare_cases(const GArray *cases, const GArray *predicted_s)
{
    g_autoptr(GArray) signed_errors = lf_errors_new();
    g_autoptr(GArray) sizes = lf_errors_new();
    for (guint i = 0; i < cases->len; i++) {
        double error = lf_case_error(cases, predicted_s, i);
        double size = fabs(error);
        if (!lf_case_at(cases, i)->queued) {
            g_array_append_val(signed_errors, error);
            g_array_append_val(sizes, size);
        }
    }
    return (lf_case_errors){
        .size = lf_summarise_errors(sizes),
        .bias = lf_median((double *)(void *)signed_errors->data, signed_errors->len),
    };
}
