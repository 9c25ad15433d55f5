/* Timing kernels: the formula, the correction, and their place in a step. */
#include "profiles/kernel_fit.h"
#include "sim/kernels/exchange.h"
#include "sim/what_if/settings.h"
#include "tests/support/fitting.h"
#include "tests/support/kernels.h"
#include "tests/support/simulating.h"
#include "tests/support/testing.h"

#include <math.h>

/* The datasheet's, for NOMINAL_DIE. */
static const double MEMORY_BYTES_PS = 1759218604441.6 * 0.6;
static const double FP16_OPS_PS = 376e12 * 0.7;

static double seconds_of(const lf_profile *profile, lf_op op, const char *variant,
                         const char *shape)
{
    return predict_kernel(profile, (lf_sample){.op = op, .variant = variant, .shape = shape})
        .time_s.value;
}

/* The built-in formula, on a machine where these rows take `factor` times as long. */
static lf_profile *with_points(const lf_sample *rows, size_t count, double factor)
{
    lf_profile *profile = built_in_profile(MEASURED_DIE);
    g_autoptr(lf_profile) plain = built_in_profile(MEASURED_DIE);
    for (size_t i = 0; i < count; i++) {
        lf_kernel_point point = {.mode = rows[i].mode,
                                 .formula_s = predict_kernel(plain, rows[i]).formula_s,
                                 .uncertainty = 0.01};
        point.seconds = factor * point.formula_s;
        assert_true(lf_kernel_case_parse(rows[i].op, rows[i].variant, rows[i].shape, 0,
                                         &point.kernel, NULL));
        g_array_append_val(profile->kernels->points, point);
    }
    return profile;
}

static double correction_at(const lf_profile *profile, lf_sample like)
{
    lf_kernel_prediction prediction = predict_kernel(profile, like);
    return prediction.time_s.value / prediction.formula_s;
}

static lf_workload dense_step(lf_batch batch)
{
    lf_workload workload = physical_workload("Qwen/Qwen3-32B", (lf_layout){16, 16, 1, 1}, batch);
    workload.execution.linear_quantization = LF_LINEAR_DISABLED;
    return workload;
}

TEST(a_nominal_profile_gives_the_roofline)
{
    g_autoptr(lf_profile) profile = built_in_profile(NOMINAL_DIE);
    double bytes = 2.0 * (4096 * 7168 + 16 * 7168 + 16 * 4096);
    lf_kernel_prediction small =
        predict_kernel(profile, product_row("bf16", "m=16 n=4096 k=7168", 0));
    assert_near(small.time_s.value, 5e-6 + bytes / MEMORY_BYTES_PS, 1e-12);
    assert_true(small.time_s.low == small.time_s.high);
    assert_int_equal(small.source, LF_SOURCE_NOMINAL);
    assert_int_equal(small.bound, LF_BOUND_MEMORY);

    double quantising_s = 2e-6 + 3 * pow(8192, 2) / MEMORY_BYTES_PS;
    assert_near(seconds_of(profile, LF_OP_MATMUL, "w8a8_dynamic", "m=8192 n=8192 k=8192"),
                quantising_s + 5e-6 + pow(8192, 3) / FP16_OPS_PS, 1e-12);
    assert_near(seconds_of(profile, LF_OP_ATTENTION, "bf16",
                           "batch=8 query=1 context=4095 heads=32 kv_heads=8 head_dim=128"),
                5e-6 + 4.0 * 8 * 128 * (32 + 4096 * 8) / MEMORY_BYTES_PS, 1e-12);
    double expert_bytes = 3.0 * 2 * 16 * 6144 * 2048 + 64 * 4.0 * (6144 + 2048);
    assert_near(
        seconds_of(profile, LF_OP_EXPERTS, "bf16",
                   "tokens=8 hidden=6144 width=2048 experts=256 top_k=8 ranks=1 rows=64 active=16"),
        2 * 5e-6 + expert_bytes / MEMORY_BYTES_PS, 1e-12);
}

TEST(the_time_of_busy_experts_grows_as_their_rows)
{
    g_autoptr(lf_profile) profile = built_in_profile(MEASURED_DIE);
#define EXPERTS "tokens=8 hidden=4096 width=1536 experts=128 top_k=8 ranks=16 active=8 rows="
    assert_near(seconds_of(profile, LF_OP_EXPERTS, "int8", EXPERTS "160000") /
                    seconds_of(profile, LF_OP_EXPERTS, "int8", EXPERTS "16000"),
                10, 0.1);
}

TEST(more_work_never_takes_less_time_and_none_beats_the_peaks)
{
    g_autoptr(lf_profile) profile = built_in_profile(MEASURED_DIE);
    g_autoptr(GRand) random = g_rand_new_with_seed(15);
    for (int trial = 0; trial < 500; trial++) {
        double size[3];
        double seconds[2];
        for (int i = 0; i < 3; i++) {
            size[i] = ceil(exp2(g_rand_double_range(random, 0, 15)));
        }
        for (int grown = 0; grown < 2; grown++) {
            size[trial % 3] *= 1 + grown;
            g_autofree char *shape =
                g_strdup_printf("m=%g n=%g k=%g cold=1", size[0], size[1], size[2]);
            seconds[grown] = seconds_of(profile, LF_OP_MATMUL, trial % 2 ? "bf16" : "int8", shape);
        }
        double weight_bytes = trial % 2 ? 2 : 1;
        assert_true(seconds[1] > seconds[0]);
        assert_true(seconds[1] > weight_bytes * size[0] * size[1] * size[2] / 376e12);
        assert_true(seconds[1] >
                    weight_bytes * size[1] * size[2] / profile->memory_bandwidth_bytes_ps);
    }
}

TEST(the_correction_is_exact_at_a_measured_shape_and_fades_from_it)
{
    const lf_sample row = product_row("bf16", "m=64 n=4096 k=4096", 0);
    g_autoptr(lf_profile) profile = with_points(&row, 1, 1.5);
    lf_kernel_prediction there = predict_kernel(profile, row);
    assert_near(there.time_s.value / there.formula_s, 1.5, 1e-9);
    assert_int_equal(there.source, LF_SOURCE_MEASURED);
    assert_near(there.time_s.high / there.time_s.value, exp(0.01), 1e-4);

    double before = 1.5;
    double width_before = 1;
    for (int m = 72; m <= 256; m += 8) {
        g_autofree char *shape = g_strdup_printf("m=%d n=4096 k=4096", m);
        lf_kernel_prediction near = predict_kernel(profile, product_row("bf16", shape, 0));
        double factor = near.time_s.value / near.formula_s;
        assert_true(factor >= 1 && factor <= before && factor > before - 0.1);
        assert_true(near.time_s.high / near.time_s.value > width_before - 0.005);
        assert_int_equal(near.source, LF_SOURCE_EXTRAPOLATED);
        before = factor;
        width_before = near.time_s.high / near.time_s.value;
    }
    assert_near(before, 1, 1e-12);
}

TEST(a_measured_shape_corrects_its_own_kind_alone)
{
    const lf_sample rows[] = {
        product_row("int8", "m=64 n=4096 k=4096", 0),
        {.op = LF_OP_VECTOR, .variant = "swiglu", .shape = "tokens=64 hidden=4096"},
    };
    g_autoptr(lf_profile) profile = with_points(rows, G_N_ELEMENTS(rows), 1.5);
    lf_sample norm = rows[1];
    norm.variant = "rms_norm";
    assert_near(correction_at(profile, rows[1]), 1.5, 1e-9);
    assert_near(correction_at(profile, norm), 1, 1e-12);
    assert_near(correction_at(profile, product_row("bf16", rows[0].shape, 0)), 1, 1e-12);
    assert_true(correction_at(profile, product_row("w8a8_dynamic", rows[0].shape, 0)) > 1.3);
}

TEST(a_short_eager_timing_does_not_slow_a_graph)
{
    lf_sample rows[] = {product_row("bf16", "m=1 n=256 k=256", 0),
                        product_row("bf16", "m=4096 n=4096 k=4096", 0)};
    rows[0].mode = rows[1].mode = LF_MODE_EAGER;
    g_autoptr(lf_profile) profile = with_points(rows, G_N_ELEMENTS(rows), 2);
    assert_near(correction_at(profile, rows[0]), 2, 1e-9);
    rows[0].mode = rows[1].mode = LF_MODE_GRAPH;
    assert_near(correction_at(profile, rows[0]), 1, 1e-12);
    assert_near(correction_at(profile, rows[1]), 2, 0.01);
}

TEST(a_what_if_changes_the_formula_and_is_no_longer_measured)
{
    const lf_sample row = product_row("bf16", "m=8192 n=8192 k=8192", 0);
    g_autoptr(lf_profile) profile = with_points(&row, 1, 1.2);
    g_autoptr(lf_profile) faster =
        lf_apply_settings(profile, (const char *[]){"mma_ops.fp16=752e12", NULL}, NULL);
    lf_kernel_prediction after = predict_kernel(faster, row);
    assert_near(after.time_s.value, predict_kernel(profile, row).time_s.value / 2, 0.06);
    assert_near(after.time_s.value / after.formula_s, 1.2, 1e-9);
    assert_int_equal(after.source, LF_SOURCE_EXTRAPOLATED);
}

TEST(a_step_times_its_kernels_as_predict_does_when_cold)
{
    const lf_sample rows[] = {
        product_row("bf16", "m=16 n=3200 k=5120 cold=1", 0),
        {.op = LF_OP_ATTENTION,
         .variant = "bf16",
         .shape = "batch=16 query=1 context=4096 heads=4 kv_heads=1 head_dim=128 cold=1"},
        {.op = LF_OP_VECTOR, .variant = "swiglu", .shape = "tokens=16 hidden=3200"},
    };
    const char *const operators[] = {"gate_up_proj", "attention", "swiglu"};
    g_autoptr(lf_profile) profile = with_points(rows, G_N_ELEMENTS(rows), 1.4);
    lf_workload workload = dense_step(lf_decode_batch(16, 1, 4096));
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        lf_operator_time time = operator_time(profile, &workload, operators[i]);
        assert_near(time.seconds / (double)time.calls,
                    predict_kernel(profile, rows[i]).time_s.value, 1e-3);
    }
    assert_true(seconds_of(profile, LF_OP_MATMUL, "bf16", "m=16 n=2048 k=4096") <
                0.9 * seconds_of(profile, LF_OP_MATMUL, "bf16", "m=16 n=2048 k=4096 cold=1"));
}

/* Profiles of vllm-ascend on 16 752T dies, from github.com/Horacehxw/msModeling at 39df672. None of
 * their products is among the rows that the built-in formula was fitted on. */
TEST(the_products_of_two_real_steps_are_within_a_tenth)
{
    const struct {
        lf_batch batch;
        double products_s;
    } steps[] = {{lf_decode_batch(16, 1, 4096), 4.6e-3}, {lf_prefill_batch(10, 4104, 0), 0.560}};
    g_autoptr(lf_profile) profile = built_in_profile(MEASURED_DIE);
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        lf_workload workload = dense_step(steps[i].batch);
        g_autoptr(lf_step) step = simulate_step(profile, &workload);
        double products_s = 0;
        for (guint at = 0; at < step->operators->len; at++) {
            const lf_operator_time *time = &g_array_index(step->operators, lf_operator_time, at);
            bool is_product =
                g_str_has_suffix(time->name, "_proj") || g_str_equal(time->name, "lm_head");
            products_s += is_product ? time->seconds : 0;
        }
        assert_near(products_s, steps[i].products_s, 0.1);
        assert_true(step->total_s.low < 0.95 * step->total_s.value &&
                    step->total_s.high > 1.05 * step->total_s.value);
    }
}

static double exchange_seconds(const lf_profile *profile, lf_op op, lf_precision precision,
                               double bytes)
{
    g_autofree lf_group *group = lf_group_strided(0, 32, 1);
    lf_transfer transfer = {.op = op, .group = group, .bytes = bytes, .mode = LF_MODE_GRAPH};
    lf_prediction prediction = {0};
    assert_true(lf_group_shape(group, &profile->grid, &transfer.shape, NULL));
    assert_true(lf_predict_expert_exchange(profile, &transfer, precision, &prediction, NULL));
    return prediction.time_s.value;
}

TEST(an_unmeasured_dispatch_is_an_all_to_all_and_a_fixed_cost)
{
    const double bytes = 16 << 20;
    g_autoptr(lf_profile) pod = built_in_profile(SUPER_POD);
    g_autoptr(lf_profile) roce = built_in_profile(LF_DEFAULT_PROFILE);
    pod->kernel_formula[LF_TERM_DISPATCH_COST].estimate.value = 40e-6;
    assert_near(exchange_seconds(pod, LF_OP_DISPATCH, LF_PRECISION_INT8, bytes),
                40e-6 + predict_op(pod, LF_OP_ALL_TO_ALL, "0-31", bytes).time_s.value, 1e-12);
    assert_near(exchange_seconds(roce, LF_OP_DISPATCH, LF_PRECISION_INT8, bytes),
                predict_op(roce, LF_OP_ALL_TO_ALL, "0-31", bytes / 2).time_s.value, 1e-12);
    assert_near(exchange_seconds(roce, LF_OP_COMBINE, LF_PRECISION_INT8, bytes),
                predict_op(roce, LF_OP_ALL_TO_ALL, "0-31", bytes).time_s.value, 1e-12);
}

TEST(a_step_times_dispatch_as_predict_does_and_a_curve_replaces_the_cost)
{
    g_autoptr(lf_profile) profile = built_in_profile(LF_DEFAULT_PROFILE);
    profile->kernel_formula[LF_TERM_DISPATCH_COST].estimate.value = 40e-6;
    lf_workload workload =
        physical_workload(DEEPSEEK, (lf_layout){32, 1, 1, 32}, lf_decode_batch(512, 1, 1000));
    double bytes = 2.0 * 16 * 8 * 7168; /* of a rank's tokens, once for each of their experts */
    workload.execution.routing = LF_ROUTING_BALANCED;
    double calls = count_exchanges(&workload, LF_OP_DISPATCH, "0-31", bytes);
    assert_near(calls, 58, 0);
    assert_near(operator_time(profile, &workload, "dispatch").seconds / calls,
                exchange_seconds(profile, LF_OP_DISPATCH, LF_PRECISION_INT8, bytes), 1e-9);

    plant_flat_curve(profile, LF_OP_DISPATCH, "0-31", 777e-6, (const double[]){1}, 1);
    assert_near(operator_time(profile, &workload, "dispatch").seconds / calls, 777e-6, 1e-6);
}

TEST(a_shape_that_cannot_be_is_refused)
{
    const struct {
        lf_op op;
        const char *variant;
        const char *shape;
        const char *cause;
    } cases[] = {
        {LF_OP_MATMUL, "bf16", "m=1 n=2", "needs k"},
        {LF_OP_MATMUL, "bf16", "m=0.5 n=2 k=2", "m=0.5 is less than 1"},
        {LF_OP_MATMUL, "bf16", "m=1 n=2 k=2 cold=7", "cold is 0 or 1"},
        {LF_OP_EXPERTS, "bf16", "tokens=1 hidden=8 width=8 experts=8 top_k=2 ranks=2.5",
         "ranks=2.5 is not a whole number"},
        {LF_OP_MATMUL, "bf16", "m=1 n=2 k=3 heads=4", "matmul has no dimension heads"},
        {LF_OP_MATMUL, "bf17", "m=1 n=2 k=3", "unknown data type 'bf17'"},
        {LF_OP_VECTOR, NULL, "tokens=1 hidden=2", "the kernel's name"},
        {LF_OP_ATTENTION, "bf16", "batch=1 query=1 heads=2 kv_heads=4 head_dim=8",
         "kv_heads=4 is more than heads=2"},
        {LF_OP_EXPERTS, "bf16", "tokens=1 hidden=8 width=8 experts=4 top_k=8 ranks=1",
         "top_k=8 is more"},
        {LF_OP_ALL_REDUCE, "bf16", "m=1", "not a kernel"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        GError *error = NULL;
        lf_kernel_case kernel;
        assert_false(lf_kernel_case_parse(cases[i].op, cases[i].variant, cases[i].shape, 0, &kernel,
                                          &error));
        assert_refused(error, cases[i].cause);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_nominal_profile_gives_the_roofline),
        cmocka_unit_test(the_time_of_busy_experts_grows_as_their_rows),
        cmocka_unit_test(more_work_never_takes_less_time_and_none_beats_the_peaks),
        cmocka_unit_test(the_correction_is_exact_at_a_measured_shape_and_fades_from_it),
        cmocka_unit_test(a_measured_shape_corrects_its_own_kind_alone),
        cmocka_unit_test(a_short_eager_timing_does_not_slow_a_graph),
        cmocka_unit_test(a_what_if_changes_the_formula_and_is_no_longer_measured),
        cmocka_unit_test(a_step_times_its_kernels_as_predict_does_when_cold),
        cmocka_unit_test(the_products_of_two_real_steps_are_within_a_tenth),
        cmocka_unit_test(an_unmeasured_dispatch_is_an_all_to_all_and_a_fixed_cost),
        cmocka_unit_test(a_step_times_dispatch_as_predict_does_and_a_curve_replaces_the_cost),
        cmocka_unit_test(a_shape_that_cannot_be_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
