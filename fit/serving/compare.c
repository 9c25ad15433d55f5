#include "fit/serving/compare.h"

#include "core/stats.h"
#include "fit/held_out.h"
#include "sim/serving/simulator.h"

#include <math.h>

struct lf_case_runner {
    const GArray *cases;
    lf_timer *timer;
    GPtrArray *simulators; /* one for each case that has run */
};

lf_case_runner *lf_case_runner_new(const lf_profile *profile, const GArray *cases, GError **error)
{
    lf_timer *timer = lf_timer_new(profile, error);
    if (!timer) {
        return NULL;
    }
    lf_case_runner *runner = g_new(lf_case_runner, 1);
    *runner = (lf_case_runner){cases, timer,
                               g_ptr_array_new_with_free_func((GDestroyNotify)lf_simulator_free)};
    return runner;
}

void lf_case_runner_free(lf_case_runner *runner)
{
    g_ptr_array_unref(runner->simulators);
    lf_timer_free(runner->timer);
    g_free(runner);
}

static bool run_case(lf_case_runner *runner, guint index, lf_outcome *outcome, GError **error)
{
    const lf_case *result = lf_case_at(runner->cases, index);
    if (index == runner->simulators->len) {
        lf_simulator *simulator = lf_simulator_new(runner->timer, &result->setup, error);
        if (!simulator) {
            return false;
        }
        g_ptr_array_add(runner->simulators, simulator);
    }
    g_autoptr(lf_serving_result) run =
        lf_simulate_serving(runner->simulators->pdata[index], &result->load, error);
    if (!run) {
        return false;
    }
    /* An offline run reports the time of a step over what a step yields, however short it is. */
    double tpot_s = result->setup.offline
                        ? lf_latency_mean(run, LF_ITL) / lf_setup_yield(&result->setup)
                        : lf_latency_mean(run, LF_TPOT);
    *outcome =
        (lf_outcome){.seconds = {[LF_TTFT] = lf_latency_mean(run, LF_TTFT), [LF_TPOT] = tpot_s},
                     .output_tokens_ps = run->output_tokens / run->duration_s};
    return true;
}

GArray *lf_run_cases(lf_case_runner *runner, GError **error)
{
    g_autoptr(GArray) outcomes = g_array_new(FALSE, FALSE, sizeof(lf_outcome));
    g_array_set_size(outcomes, runner->cases->len);
    for (guint i = 0; i < outcomes->len; i++) {
        if (!run_case(runner, i, lf_outcome_at(outcomes, i), error)) {
            const lf_case *result = lf_case_at(runner->cases, i);
            g_prefix_error(error, "%s:%zu: ", result->file, result->line);
            return NULL;
        }
    }
    return g_steal_pointer(&outcomes);
}

GArray *lf_predict_cases(const lf_profile *profile, const GArray *cases, GError **error)
{
    g_autoptr(lf_case_runner) runner = lf_case_runner_new(profile, cases, error);
    return runner ? lf_run_cases(runner, error) : NULL;
}

GArray *lf_measured_times(const GArray *cases)
{
    GArray *times = g_array_new(FALSE, FALSE, sizeof(lf_case_time));
    for (guint i = 0; i < cases->len; i++) {
        for (int metric = 0; metric < LF_METRIC_COUNT; metric++) {
            if (!isnan(lf_case_at(cases, i)->measured.seconds[metric])) {
                g_array_append_val(times, ((lf_case_time){i, metric}));
            }
        }
    }
    return times;
}

double lf_case_error(const GArray *cases, const GArray *predicted, guint index, int metric)
{
    return lf_outcome_at(predicted, index)->seconds[metric] /
               lf_case_at(cases, index)->measured.seconds[metric] -
           1;
}

lf_case_errors lf_compare_cases(const GArray *cases, const GArray *predicted, int metric)
{
    g_autoptr(GArray) signed_errors = lf_errors_new();
    g_autoptr(GArray) sizes = lf_errors_new();
    for (guint i = 0; i < cases->len; i++) {
        for (int each = 0; each < LF_METRIC_COUNT; each++) {
            double error = lf_case_error(cases, predicted, i, each);
            double size = fabs(error);
            if (!isnan(error) && !lf_case_at(cases, i)->left_out &&
                (metric == each || metric == LF_METRIC_COUNT)) {
                g_array_append_val(signed_errors, error);
                g_array_append_val(sizes, size);
            }
        }
    }
    return (lf_case_errors){
        .size = lf_summarise_errors(sizes),
        .bias = lf_median((double *)(void *)signed_errors->data, signed_errors->len),
    };
}
