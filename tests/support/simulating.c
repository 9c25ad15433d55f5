#include "tests/support/simulating.h"

#include "profiles/registry.h"
#include "tests/support/testing.h"

#include <math.h>

lf_profile *built_in_profile(const char *name)
{
    GError *error = NULL;
    lf_profile *profile = lf_profile_open_base(name, &error);
    assert_no_error(error);
    return profile;
}

lf_workload workload_on(const char *model, lf_layout layout)
{
    GError *error = NULL;
    lf_model opened;
    lf_model_open(model, &opened, &error);
    assert_no_error(error);
    lf_workload workload = lf_workload_for(&opened);
    workload.layout = layout;
    return workload;
}

lf_workload physical_workload(const char *model, lf_layout layout, lf_batch batch)
{
    lf_workload workload = workload_on(model, layout);
    workload.batch = batch;
    workload.execution = lf_serving_execution();
    return workload;
}

lf_step *simulate_step(const lf_profile *profile, const lf_workload *workload)
{
    GError *error = NULL;
    lf_step *step = lf_simulate(profile, workload, &error);
    assert_no_error(error);
    return step;
}

double step_total_s(const lf_profile *profile, const lf_workload *workload)
{
    g_autoptr(lf_step) step = simulate_step(profile, workload);
    return step->total_s.value;
}

lf_operator_time operator_time(const lf_profile *profile, const lf_workload *workload,
                               const char *name)
{
    g_autoptr(lf_step) step = simulate_step(profile, workload);
    return lf_step_operator(step, name);
}

typedef struct {
    lf_op op;
    const lf_group *group;
    double bytes;
    double calls;
} exchange_count;

static void count_exchange(void *context, const lf_operator *call)
{
    exchange_count *count = context;
    const lf_exchange *exchange = call->exchange;
    g_autofree lf_group *group = exchange ? lf_ranks_group(exchange->ranks) : NULL;
    if (exchange && exchange->op == count->op && lf_group_equal(group, count->group) &&
        (isnan(count->bytes) || exchange->bytes == count->bytes)) {
        count->calls += call->calls * call->block->repeats;
    }
}

double count_exchanges(const lf_workload *workload, lf_op op, const char *ranks, double bytes)
{
    g_autofree lf_group *group = lf_group_parse(ranks, NULL);
    exchange_count count = {.op = op, .group = group, .bytes = bytes};
    lf_forward(workload, &(lf_observer){.see = count_exchange, .context = &count});
    return count.calls;
}

lf_question question_on(const char *model, int devices)
{
    return (lf_question){
        .setup = {.settings =
                      physical_workload(model, (lf_layout){1, 1, 1, 1}, lf_prefill_batch(1, 1, 0)),
                  .acceptance = {0.9, 0.6},
                  .max_num_seqs = 256,
                  .max_batched_tokens = 8192},
        .load = {.input_length = 2048,
                 .output_length = 256,
                 .request_rate = INFINITY,
                 .burstiness = INFINITY},
        .devices = devices,
        .ttft_limit_s = INFINITY,
        .tpot_limit_s = INFINITY,
        .percentile = 99,
    };
}

static void add_launches(lf_profile *profile, int launches)
{
    lf_launch_fit unmeasured = {.comm_op_cost_s = NAN};
    for (int tier = 0; tier < LF_MAX_DIMENSIONS; tier++) {
        unmeasured.latency_s[tier] = NAN;
        unmeasured.bandwidth_bytes_ps[tier] = NAN;
        unmeasured.comm_efficiency[tier] = NAN;
    }
    profile->calibration = lf_calibration_new();
    for (int i = 0; i < launches; i++) {
        g_array_append_val(profile->calibration->launches, unmeasured);
    }
}

void plant_flat_curve(lf_profile *profile, lf_op op, const char *group, double seconds,
                      const double *factors, int launches)
{
    enum { KNOTS = 2 };
    if (!profile->calibration) {
        add_launches(profile, launches);
    }
    g_autofree lf_group *ranks = lf_group_parse(group, NULL);
    lf_curve curve = {.op = op, .concurrent = 1};
    assert_true(lf_group_shape(ranks, &profile->grid, &curve.shape, NULL));
    lf_curve_allocate(&curve, KNOTS, launches, 0);
    for (int knot = 0; knot < KNOTS; knot++) {
        curve.bytes[knot] = knot == 0 ? 1 : (double)LF_MAX_MESSAGE_BYTES;
        curve.seconds[knot] = seconds;
        curve.low_s[knot] = 0.5 * seconds;
        curve.high_s[knot] = 2 * seconds;
        for (int launch = 0; launch < launches; launch++) {
            curve.launch_seconds[launch * KNOTS + knot] = seconds * factors[launch];
        }
    }
    g_array_append_val(profile->calibration->curves, curve);
}
