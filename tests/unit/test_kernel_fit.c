/* Fitting rows that have a shape. test_kernel_probes.c has those that do not. */
#include "core/stats.h"
#include "profiles/kernel_fit.h"
#include "profiles/parameters.h"
#include "runs/run_file.h"
#include "sim/kernels/exchange.h"
#include "tests/support/fitting.h"
#include "tests/support/kernels.h"
#include "tests/support/simulating.h"
#include "tests/support/testing.h"

#include <gsl/gsl_randist.h>
#include <math.h>
#include <string.h>

static void add_timing(lf_run *run, const lf_profile *truth, lf_sample row, double factor)
{
    row.seconds = factor * predict_kernel(truth, row).time_s.value;
    add_row(run, "0", row);
}

static lf_run *sweep_of_products(const lf_profile *truth, gsl_rng *random)
{
    static const char *const variants[] = {"bf16", "int8", "w8a8_dynamic"};
    lf_run *run = lf_run_new();
    for (int m = 1; m <= 16384; m *= 5) {
        for (int i = 0; i < 16 * 3; i++) {
            g_autofree char *shape = g_strdup_printf(
                "m=%d n=%d k=%d cold=1", m, 256 << (2 * (i % 4)), 256 << (2 * (i / 4 % 4)));
            bool is_outlier = gsl_rng_uniform(random) < 0.03;
            add_timing(run, truth, product_row(variants[i / 16], shape, 0),
                       gsl_ran_lognormal(random, 0, 0.02) * (is_outlier ? 4 : 1));
        }
    }
    return run;
}

static lf_parameter term_of(const lf_profile *profile, lf_term term)
{
    return lf_parameter_of(profile, lf_term_field(term));
}

static lf_profile *fit_from(lf_run *run, const char *base, const char *donor_name, GError **error)
{
    g_autoptr(lf_profile) nominal = built_in_profile(base);
    g_autoptr(lf_profile) donor = built_in_profile(donor_name);
    return lf_fit(run, nominal, &(lf_fit_settings){.kernels_from = donor}, error);
}

TEST(noisy_products_give_their_own_terms_and_leave_the_others_nominal)
{
    g_autoptr(lf_profile) truth = built_in_profile(MEASURED_DIE);
    truth->compute_efficiency.estimate.value = 0.6;
    truth->mma_op_cost_s.estimate.value = 12e-6;
    truth->kernel_formula[LF_TERM_SERIAL_SHARE].estimate.value = 0.6;
    gsl_rng *random = gsl_rng_alloc(gsl_rng_mt19937);
    g_autoptr(lf_run) run = sweep_of_products(truth, random);
    gsl_rng_free(random);
    g_autoptr(lf_profile) profile = fit_on(run, NOMINAL_DIE);

    const lf_term shown[] = {LF_TERM_COMPUTE_EFFICIENCY, LF_TERM_MATRIX_COST, LF_TERM_SERIAL_SHARE,
                             LF_TERM_LONG_ROWS, LF_TERM_SPREAD_COST};
    for (size_t i = 0; i < G_N_ELEMENTS(shown); i++) {
        lf_parameter got = term_of(profile, shown[i]);
        double want = term_of(truth, shown[i]).estimate.value;
        assert_int_equal(got.source, LF_SOURCE_MEASURED);
        assert_near(got.estimate.value, want, 0.12);
        assert_true(got.estimate.low < want && want < got.estimate.high);
    }
    const lf_term unseen[] = {LF_TERM_CACHE_GAIN, LF_TERM_ATTENTION_COST, LF_TERM_SOFTMAX,
                              LF_TERM_GROUPED_COST};
    for (size_t i = 0; i < G_N_ELEMENTS(unseen); i++) {
        assert_int_equal(term_of(profile, unseen[i]).source, LF_SOURCE_NOMINAL);
    }
    const lf_sample between = product_row("bf16", "m=300 n=6000 k=3000 cold=1", 0);
    assert_near(predict_kernel(profile, between).formula_s,
                predict_kernel(truth, between).formula_s, 0.02);
    const lf_kernel_errors *errors = &profile->kernels->errors[LF_OP_MATMUL];
    assert_int_equal(errors->shapes, run->samples->len);
    assert_true(errors->median > 0.005 && errors->median < 0.03);
    g_autofree char *advice = lf_join_warnings(profile->calibration->advice);
    assert_contains(advice, "attention in a decode step");
}

TEST(one_shape_is_read_back_from_a_saved_profile_and_moves_no_efficiency)
{
    g_autoptr(lf_run) run = lf_run_new();
    lf_sample row = product_row("bf16", "m=16 n=768 k=5120", 0);
    const double by_launch_s[] = {10e-6, 12.1e-6};
    for (int i = 0; i < 6; i++) {
        row.launch = i % 2;
        row.seconds = by_launch_s[row.launch] * (i == 0 ? 9 : 1);
        add_row(run, i < 3 ? "0" : "5", row);
    }
    g_autoptr(lf_profile) fitted = fit_on(run, NOMINAL_DIE);
    assert_true(lf_profile_save(fitted, scratch_path("one.json"), NULL));
    g_autoptr(lf_profile) profile = lf_profile_load(scratch_path("one.json"), NULL);
    lf_kernel_prediction prediction = predict_kernel(profile, row);
    assert_near(prediction.time_s.value, 11e-6, 1e-9);
    assert_int_equal(prediction.source, LF_SOURCE_MEASURED);
    assert_true(prediction.time_s.low < 10e-6 && prediction.time_s.high > 12.1e-6);
    assert_int_equal(profile->compute_efficiency.source, LF_SOURCE_NOMINAL);
    assert_int_equal(predict_kernel(profile, product_row("bf16", "m=8192 n=8192 k=8192", 0)).source,
                     LF_SOURCE_NOMINAL);
}

TEST(short_eager_rows_set_no_fixed_cost)
{
    g_autoptr(lf_run) run = lf_run_new();
    lf_sample row = product_row("bf16", "m=1 n=256 k=256", 45e-6);
    row.mode = LF_MODE_EAGER;
    add_row(run, "0", row);
    g_autoptr(lf_profile) profile = fit_on(run, NOMINAL_DIE);
    assert_int_equal(profile->mma_op_cost_s.source, LF_SOURCE_NOMINAL);
    assert_near(predict_kernel(profile, row).time_s.value, 45e-6, 1e-9);
    row.mode = LF_MODE_GRAPH;
    assert_near(predict_kernel(profile, row).time_s.value, 5e-6, 0.03);
}

TEST(a_borrowed_formula_is_extrapolated_until_own_rows_show_it)
{
    g_autoptr(lf_profile) truth = built_in_profile(SUPER_POD "_MEASURED");
    truth->compute_efficiency.estimate.value = 0.7;
    g_autoptr(lf_run) run = lf_run_new();
    for (int side = 4096; side <= 16384; side += 512) {
        g_autofree char *shape = g_strdup_printf("m=%d n=8192 k=8192", side);
        add_timing(run, truth, product_row("bf16", shape, 0), 1);
    }
    g_autoptr(lf_profile) profile = fit_from(run, SUPER_POD, MEASURED_DIE, NULL);
    assert_near(profile->compute_efficiency.estimate.value, 0.7, 0.01);
    assert_int_equal(profile->compute_efficiency.source, LF_SOURCE_MEASURED);
    lf_parameter attention = term_of(profile, LF_TERM_ATTENTION_COST);
    assert_near(attention.estimate.value, term_of(truth, LF_TERM_ATTENTION_COST).estimate.value, 0);
    assert_int_equal(attention.source, LF_SOURCE_EXTRAPOLATED);
    g_autofree char *origin = lf_profile_origin(profile);
    assert_contains(origin, "kernel formula from the 752T die");

    g_autoptr(lf_profile) nominal = lf_profile_nominal(profile);
    assert_null(nominal->kernels);
    assert_near(term_of(nominal, LF_TERM_ATTENTION_COST).estimate.value, 0, 0);
    GError *error = NULL;
    assert_null(fit_from(run, SUPER_POD, NOMINAL_DIE, &error));
    assert_refused(error, "has no fitted kernel formula");
}

TEST(one_dispatch_gives_its_cost_beyond_the_all_to_all)
{
    g_autoptr(lf_profile) nominal = built_in_profile(NOMINAL_DIE);
    const double bytes = 2 * 2 * 8 * 4096;
    g_autoptr(lf_run) run = lf_run_new();
    add_row(
        run, "0-7",
        (lf_sample){.op = LF_OP_DISPATCH,
                    .variant = "bf16",
                    .shape = "tokens=2 hidden=4096 top_k=8",
                    .bytes = (uint64_t)bytes,
                    .seconds =
                        50e-6 + predict_op(nominal, LF_OP_ALL_TO_ALL, "0-7", bytes).time_s.value});
    g_autoptr(lf_profile) profile = fit_on(run, NOMINAL_DIE);
    assert_near(lf_expert_exchange_cost(profile, LF_OP_DISPATCH)->estimate.value, 50e-6, 1e-9);
    assert_int_equal(lf_expert_exchange_cost(profile, LF_OP_COMBINE)->source, LF_SOURCE_NOMINAL);
}

TEST(fused_experts_are_read_back_and_leave_the_formula_alone)
{
    g_autoptr(lf_run) run = lf_run_new();
    const lf_sample row = {.op = LF_OP_FUSED_EXPERTS,
                           .variant = "w8a8_dynamic",
                           .seconds = 900e-6,
                           .shape = "tokens=4 hidden=6144 width=2048 experts=256 top_k=8 ranks=32"};
    add_row(run, "0-31", row);
    g_autoptr(lf_profile) profile = fit_on(run, NOMINAL_DIE);
    assert_near(predict_kernel(profile, row).time_s.value, 900e-6, 1e-9);
    assert_int_equal(profile->memory_efficiency.source, LF_SOURCE_NOMINAL);
}

TEST(a_time_in_the_wrong_unit_is_warned_of)
{
    g_autoptr(lf_run) run = lf_run_new();
    add_row(run, "0", product_row("bf16", "m=1 n=256 k=256", 6e-6));
    add_row(run, "0", product_row("bf16", "m=1 n=256 k=512", 6e-6));
    add_row(run, "0", product_row("bf16", "m=1 n=512 k=512", 6e-3));
    g_autoptr(lf_profile) profile = fit_on(run, NOMINAL_DIE);
    g_autofree char *warnings = lf_join_warnings(profile->calibration->warnings);
    assert_contains(warnings, "matmul bf16 (m=1 n=512 k=512) took 6.00 ms");
}

/* The errors of the rows of one kernel and type; of any type where `variant` is NULL. */
static void check_errors(const lf_profile *profile, const lf_run *unseen, lf_op op,
                         const char *variant, double median, double p90)
{
    g_auto(lf_kernel_model) model = lf_kernel_model_of(profile);
    g_autofree double *errors = g_new(double, unseen->samples->len);
    size_t count = 0;
    for (guint i = 0; i < unseen->samples->len; i++) {
        const lf_sample *row = lf_run_sample(unseen, i);
        lf_kernel_case kernel;
        lf_kernel_prediction got = {0};
        if (row->op == op && (!variant || g_str_equal(row->variant, variant))) {
            assert_true(lf_kernel_case_parse(op, row->variant, row->shape, 0, &kernel, NULL) &&
                        lf_predict_kernel(&model, &kernel, row->mode, NULL, &got, NULL));
            errors[count++] = fabs(got.time_s.value / row->seconds - 1);
        }
    }
    print_message("%s %s: %zu rows, median %.3f, p90 %.3f\n", lf_op_names[op],
                  variant ? variant : "of any type", count, lf_median(errors, count),
                  lf_quantile(errors, count, 0.9));
    assert_true(lf_median(errors, count) <= median && lf_quantile(errors, count, 0.9) <= p90);
}

/* Whole weight and head shapes are held out: the products with n=2048 or k=12288, attention with
 * 40 heads, and the experts of one model. */
TEST(public_timings_are_predicted_at_held_out_shapes_and_other_sites)
{
    const char *grid_path = shared_path("kernels/a3-752t-grid.csv");
    const char *elsewhere_path = shared_path("kernels/elsewhere.csv");
    g_autoptr(lf_run) grid = lf_run_read(grid_path, NULL);
    g_autoptr(lf_run) elsewhere = lf_run_read(elsewhere_path, NULL);
    g_autoptr(lf_run) seen = lf_run_new();
    g_autoptr(lf_run) unseen = lf_run_new();
    for (guint i = 0; i < grid->samples->len; i++) {
        const lf_sample *row = lf_run_sample(grid, i);
        bool held = strstr(row->shape, " n=2048") || strstr(row->shape, " k=12288") ||
                    strstr(row->shape, " heads=40") || strstr(row->shape, "width=1408");
        lf_run_add(held ? unseen : seen, row);
    }
    g_autoptr(lf_profile) profile = fit_on(seen, NOMINAL_DIE);
    check_errors(profile, unseen, LF_OP_MATMUL, "bf16", 0.09, 0.3);
    check_errors(profile, unseen, LF_OP_MATMUL, "w8a8_dynamic", 0.09, 0.3);
    check_errors(profile, unseen, LF_OP_ATTENTION, "bf16", 0.09, 0.3);
    check_errors(profile, unseen, LF_OP_EXPERTS, NULL, 0.09, 0.3);
    check_errors(profile, elsewhere, LF_OP_MATMUL, NULL, 0.1, 0.35);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(noisy_products_give_their_own_terms_and_leave_the_others_nominal),
        cmocka_unit_test(one_shape_is_read_back_from_a_saved_profile_and_moves_no_efficiency),
        cmocka_unit_test(short_eager_rows_set_no_fixed_cost),
        cmocka_unit_test(a_borrowed_formula_is_extrapolated_until_own_rows_show_it),
        cmocka_unit_test(one_dispatch_gives_its_cost_beyond_the_all_to_all),
        cmocka_unit_test(fused_experts_are_read_back_and_leave_the_formula_alone),
        cmocka_unit_test(a_time_in_the_wrong_unit_is_warned_of),
        cmocka_unit_test(public_timings_are_predicted_at_held_out_shapes_and_other_sites),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
