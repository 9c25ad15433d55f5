/* What must hold for the fit of any run, tried on seeded random ones. */
#include "fit/fit.h"
#include "profiles/registry.h"
#include "tests/support/fitting.h"
#include "tests/support/testing.h"

#include <math.h>

enum { SEEDS = 40 };
static const char *const GROUPS[] = {"0 1", "0 2", "0 16", "0-3", "0-7", "0-15", "0-30:2", "0-31"};
enum { PAIRS = 3 };

/* Noisy, with a jump, stalls and gaps; and with few sizes, or more than a curve has knots. */
static void add_random_series(lf_run *run, GRand *random, int launches)
{
    lf_sample sample = {.op = (lf_op)g_rand_int_range(random, 0, LF_OP_MATMUL)};
    int groups = lf_op_is_point_to_point(sample.op) ? PAIRS : G_N_ELEMENTS(GROUPS);
    const char *group = GROUPS[g_rand_int_range(random, 0, groups)];
    double latency_s = g_rand_double_range(random, 1e-6, 5e-5);
    double rate = g_rand_double_range(random, 1e9, 2e10);
    double jump_bytes = exp2(g_rand_double_range(random, 8, 24));
    int sizes = (int)exp2(g_rand_double_range(random, 1, 8.5));
    for (int size = 0; size < sizes; size++) {
        double bytes = floor(exp2(g_rand_double_range(random, -1, 28)));
        for (int row = g_rand_int_range(random, 0, 3 * launches); row >= 0; row--) {
            double noise = g_rand_double_range(random, 0.95, 1.05);
            double stall = g_rand_double(random) < 0.03 ? 8 : 1;
            sample.bytes = (uint64_t)bytes;
            sample.launch = g_rand_int_range(random, 0, launches);
            sample.seconds =
                noise * stall * (latency_s * (bytes > jump_bytes ? 2 : 1) + bytes / rate);
            add_row(run, group, sample);
        }
    }
}

static lf_run *random_run(guint32 seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    lf_run *run = lf_run_new();
    lf_facts_set(run->facts, LF_FACT_STAND_IN, "yes");
    for (int series = 0; series < 12; series++) {
        add_random_series(run, random, 1 + (int)(seed % 5));
    }
    return run;
}

static char *as_text(const lf_profile *profile)
{
    g_autoptr(json_t) json = lf_profile_to_json(profile);
    return lf_json_format(json);
}

TEST(row_order_changes_nothing)
{
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_autoptr(lf_run) run = random_run(seed);
        g_autoptr(lf_run) shuffled = random_run(seed);
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        for (size_t i = shuffled->samples->len - 1; i > 0; i--) {
            lf_sample *other =
                lf_run_sample(shuffled, (size_t)g_rand_int_range(random, 0, (int)i + 1));
            lf_sample kept = *other;
            *other = *lf_run_sample(shuffled, i);
            *lf_run_sample(shuffled, i) = kept;
        }
        g_autoptr(lf_profile) first = fit_on(run, LF_DEFAULT_PROFILE);
        g_autoptr(lf_profile) second = fit_on(shuffled, LF_DEFAULT_PROFILE);
        g_autofree char *first_text = as_text(first);
        g_autofree char *second_text = as_text(second);
        assert_true(g_str_equal(first_text, second_text));
    }
}

static void assert_scaled(double got, double plain, double factor)
{
    if (!isnan(got) || !isnan(plain)) {
        assert_near(got, plain * factor, 1e-6);
    }
}

static void assert_curve_scaled(const lf_curve *got, const lf_curve *plain, double factor)
{
    assert_int_equal(got->breakpoints, plain->breakpoints);
    for (int knot = 0; knot < plain->knots; knot++) {
        assert_scaled(got->seconds[knot], plain->seconds[knot], factor);
        assert_scaled(got->high_s[knot], plain->high_s[knot], factor);
    }
}

TEST(scaling_the_times_scales_the_result)
{
    const double factor = 3.7;
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_autoptr(lf_run) run = random_run(seed);
        g_autoptr(lf_profile) plain = fit_on(run, "2x8x2");
        for (size_t i = 0; i < run->samples->len; i++) {
            lf_run_sample(run, i)->seconds *= factor;
        }
        g_autoptr(lf_profile) got = fit_on(run, "2x8x2");
        assert_scaled(got->comm_op_cost_s.estimate.value, plain->comm_op_cost_s.estimate.value,
                      factor);
        for (int tier = 0; tier < plain->grid.dimensions; tier++) {
            const lf_tier *a = &got->tiers[tier];
            const lf_tier *b = &plain->tiers[tier];
            assert_scaled(a->latency_s.estimate.value, b->latency_s.estimate.value, factor);
            assert_scaled(a->bandwidth_bytes_ps.estimate.value,
                          b->bandwidth_bytes_ps.estimate.value, 1 / factor);
            assert_scaled(a->comm_efficiency.estimate.value, b->comm_efficiency.estimate.value, 1);
        }
        for (guint i = 0; i < plain->calibration->curves->len; i++) {
            assert_curve_scaled(lf_calibration_curve(got->calibration, i),
                                lf_calibration_curve(plain->calibration, i), factor);
        }
    }
}

TEST(a_fitted_profile_reads_back_and_copies_the_same)
{
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(lf_run) run = random_run(seed);
        g_autoptr(lf_profile) fitted = fit_on(run, seed % 2 ? "2x8x2" : LF_DEFAULT_PROFILE);
        g_autofree char *written = as_text(fitted);
        g_autoptr(lf_profile) read = lf_profile_parse(written, "profile.json", &error);
        assert_no_error(error);
        g_autoptr(lf_profile) copy = lf_profile_copy(read);
        g_autofree char *rewritten = as_text(copy);
        assert_true(g_str_equal(written, rewritten));
    }
}

static void assert_orderly(const lf_profile *profile, const char *group, lf_transfer transfer)
{
    for (int power = -1; power < 36; power += 3) {
        transfer.bytes = ceil(exp2(power));
        lf_prediction got = predict_transfer(profile, group, transfer);
        assert_true(got.time_s.low > 0 && got.time_s.low <= got.time_s.value);
        assert_true(got.time_s.value <= got.time_s.high && isfinite(got.time_s.high));
    }
}

TEST(every_prediction_lies_in_a_positive_interval)
{
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_autoptr(lf_run) run = random_run(seed);
        g_autoptr(lf_profile) profile = fit_on(run, LF_DEFAULT_PROFILE);
        lf_transfer transfer = {.algorithm = seed % 3 ? LF_ALGORITHM_LIBRARY : LF_ALGORITHM_AUTO};
        for (transfer.op = 0; transfer.op < LF_OP_COUNT; transfer.op++) {
            if (lf_op_is_compute(transfer.op)) {
                continue;
            }
            size_t groups = lf_op_is_point_to_point(transfer.op) ? PAIRS : G_N_ELEMENTS(GROUPS);
            for (size_t i = 0; i < groups; i++) {
                assert_orderly(profile, GROUPS[i], transfer);
            }
        }
    }
}

/* As on a host that is busy with other work: cells are missing, and many timings wait for the
 * scheduler, a thousand times longer than they should. */
static lf_run *disturbed_run(GRand *random)
{
    static const lf_op ops[] = {LF_OP_PINGPONG, LF_OP_STREAM, LF_OP_ALL_REDUCE};
    lf_run *run = lf_run_new();
    int launches = g_rand_int_range(random, 1, 4);
    for (int cell = 0; cell < launches * 6 * 12; cell++) {
        lf_op op = ops[cell % 3];
        g_autofree lf_group *group =
            lf_group_strided(0, op == LF_OP_ALL_REDUCE ? 4 : 2, 1 + cell / 3 % 2);
        lf_sample sample = {.op = op,
                            .group = group,
                            .bytes = UINT64_C(8) << (2 * (cell / 6 % 12)),
                            .launch = cell / (6 * 12)};
        for (int repeat = g_rand_int_range(random, 0, 3); repeat > 0; repeat--) {
            double waited_s = g_rand_boolean(random) ? g_rand_double_range(random, 0, 0.02) : 0;
            sample.seconds = 2e-7 + (double)sample.bytes / 1e10 + waited_s;
            lf_run_add(run, &sample);
        }
    }
    lf_facts_set(run->facts, LF_FACT_STAND_IN, "yes");
    return run;
}

TEST(the_fit_of_a_badly_disturbed_run_can_be_stored)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(lf_profile) base = lf_profile_open_base(LF_DEFAULT_PROFILE, NULL);
    for (int trial = 0; trial < 300; trial++) {
        GError *error = NULL;
        g_autoptr(lf_run) run = disturbed_run(random);
        g_autoptr(lf_profile) profile = lf_fit(run, base, NULL, &error);
        assert_no_error(error);
        g_autoptr(json_t) json = lf_profile_to_json(profile);
        g_autoptr(lf_profile) again = lf_profile_from_json(json, &error);
        assert_no_error(error);
        assert_non_null(again);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_fit_of_a_badly_disturbed_run_can_be_stored),
        cmocka_unit_test(row_order_changes_nothing),
        cmocka_unit_test(scaling_the_times_scales_the_result),
        cmocka_unit_test(a_fitted_profile_reads_back_and_copies_the_same),
        cmocka_unit_test(every_prediction_lies_in_a_positive_interval),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
