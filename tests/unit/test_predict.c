/* Which evidence a prediction rests on, and what it says of that. */
#include "sim/network/curve.h"
#include "tests/support/fitting.h"
#include "tests/support/testing.h"

#include <math.h>

#define ROCE LF_DEFAULT_PROFILE
#define SUPER_POD "ATLAS_800_A3_560T_128G_DIE"
static const double MIB = 1 << 20;

/* Fits `base` to its own sweeps of `like` on each of `groups`, slowed by `factor`. */
static lf_profile *calibrated(const char *base, lf_sample like, const char *groups, double factor)
{
    g_autoptr(lf_profile) truth = open_base(base);
    g_autoptr(lf_run) run = lf_run_new();
    g_auto(GStrv) each = g_strsplit(groups, ";", -1);
    for (char **group = each; *group; group++) {
        add_sweep(run, truth, *group, like);
    }
    for (size_t i = 0; i < run->samples->len; i++) {
        lf_run_sample(run, i)->seconds *= factor;
    }
    return fit_on(run, base);
}

static const lf_sample ALL_REDUCE = {.op = LF_OP_ALL_REDUCE};

static lf_prediction all_reduce(const lf_profile *profile, const char *group, double bytes)
{
    return predict_op(profile, LF_OP_ALL_REDUCE, group, bytes);
}

static void assert_holds(lf_prediction got, double truth_s)
{
    assert_int_equal(got.source, LF_SOURCE_EXTRAPOLATED);
    assert_true(got.time_s.low <= got.time_s.value && got.time_s.value <= got.time_s.high);
    assert_true(got.time_s.low < truth_s && truth_s < got.time_s.high);
}

TEST(a_nominal_profile_gives_the_formula_and_no_interval)
{
    g_autoptr(lf_profile) nominal = open_base(ROCE);
    lf_prediction got = predict_op(nominal, LF_OP_ALL_GATHER, "0-31", MIB);
    assert_near(got.time_s.value, 10e-6 + 5 * 5.5e-6 + 31 * MIB / (24.5e9 * 0.7), 1e-12);
    assert_true(got.time_s.low == got.time_s.value && got.time_s.high == got.time_s.value);
    assert_int_equal(got.source, LF_SOURCE_NOMINAL);
    assert_int_equal(got.tier, 0);
    assert_true(all_reduce(nominal, "5", MIB).time_s.value == 0);
}

TEST(a_like_group_elsewhere_on_the_grid_is_measured)
{
    g_autoptr(lf_profile) nominal = open_base(ROCE);
    g_autoptr(lf_profile) profile = calibrated(ROCE, ALL_REDUCE, "0-7", 2);
    lf_prediction got = all_reduce(profile, "24-31", 100e6);
    assert_near(got.time_s.value, 2 * all_reduce(nominal, "0-7", 100e6).time_s.value, 1e-6);
    assert_int_equal(got.source, LF_SOURCE_MEASURED);
}

TEST(sizes_past_the_curve_are_extrapolated)
{
    g_autoptr(lf_profile) nominal = open_base(ROCE);
    g_autoptr(lf_profile) profile = calibrated(ROCE, ALL_REDUCE, "0-7", 2);
    double truth_s = 2 * all_reduce(nominal, "0-7", 4096 * MIB).time_s.value;
    assert_near(all_reduce(profile, "0-7", 4096 * MIB).time_s.value, truth_s, 1e-6);
    assert_holds(all_reduce(profile, "0-7", 4096 * MIB), truth_s);
}

TEST(sizes_below_the_curve_still_pay_a_latency)
{
    g_autoptr(lf_run) run = lf_run_new();
    add_row(run, "0 16", (lf_sample){.bytes = 20000000, .seconds = 1e-3});
    add_row(run, "0 16", (lf_sample){.bytes = 40000000, .seconds = 2e-3});
    g_autoptr(lf_profile) profile = fit_on(run, ROCE);
    assert_near(predict_op(profile, LF_OP_PINGPONG, "0 16", 8).time_s.value, 15.5e-6, 1e-6);
}

TEST(unmeasured_groups_follow_the_measured_ones)
{
    g_autoptr(lf_profile) nominal = open_base(ROCE);
    for (lf_op op = 0; op < LF_OP_COUNT; op++) {
        if (!lf_ops[op].in_models) {
            continue;
        }
        g_autoptr(lf_profile) around = calibrated(ROCE, (lf_sample){.op = op}, "0-3;0-15", 2);
        g_autoptr(lf_profile) below = calibrated(ROCE, (lf_sample){.op = op}, "0-3;0-5", 2);
        for (int power = 4; power < 26; power += 3) {
            double truth_s = 2 * predict_op(nominal, op, "0-7", exp2(power)).time_s.value;
            /* Traffic grows as (p - 1) / p, so the chord from 4 to 16 ranks passes 4.2% under it
             * at 8. The worst case, an all-reduce of 4 MiB, comes out 5.7% low. */
            assert_near(predict_op(around, op, "0-7", exp2(power)).time_s.value, truth_s, 0.06);
            assert_near(predict_op(below, op, "0-7", exp2(power)).time_s.value, truth_s, 0.05);
            assert_holds(predict_op(around, op, "0-7", exp2(power)), truth_s);
        }
    }
}

TEST(a_slow_tier_does_not_leak_into_a_fast_one)
{
    g_autoptr(lf_profile) nominal = open_base(ROCE);
    g_autoptr(lf_profile) profile = calibrated(ROCE, ALL_REDUCE, "0-7;0-31", 1);
    assert_near(all_reduce(profile, "0-15", 64 * MIB).time_s.value,
                all_reduce(nominal, "0-15", 64 * MIB).time_s.value, 0.05);
}

TEST(an_unmeasured_tier_stays_nominal)
{
    g_autoptr(lf_profile) profile = calibrated(ROCE, ALL_REDUCE, "0-15", 1.2);
    assert_int_equal(all_reduce(profile, "0-31", 64 * MIB).source, LF_SOURCE_NOMINAL);
}

TEST(across_servers_is_never_cheaper_than_inside_one)
{
    const char *const bases[] = {ROCE, SUPER_POD};
    for (size_t i = 0; i < G_N_ELEMENTS(bases); i++) {
        g_autoptr(lf_profile) profile = calibrated(bases[i], ALL_REDUCE, "0-15", 30);
        for (int power = 0; power < 32; power++) {
            lf_transfer transfer = {.op = LF_OP_ALL_REDUCE, .bytes = exp2(power)};
            double inside_s = predict_transfer(profile, "0-15", transfer).time_s.value;
            double pair_s = predict_transfer(profile, "0 2", transfer).time_s.value;
            for (; transfer.algorithm < LF_ALGORITHM_COUNT; transfer.algorithm++) {
                assert_true(predict_transfer(profile, "0-31", transfer).time_s.value >= inside_s);
                assert_true(predict_transfer(profile, "0-30:2", transfer).time_s.value >= inside_s);
                assert_true(predict_transfer(profile, "0 16", transfer).time_s.value >= pair_s);
            }
        }
    }
}

TEST(a_measured_network_carries_a_server_s_curve_across)
{
    g_autoptr(lf_profile) nominal = open_base(ROCE);
    g_autoptr(lf_run) run = lf_run_new();
    add_sweep(run, nominal, "0-15", ALL_REDUCE);
    add_sweep(run, nominal, "0 16", (lf_sample){.op = LF_OP_STREAM});
    g_autoptr(lf_profile) profile = fit_on(run, ROCE);
    const double bytes = 256 * MIB;
    lf_prediction got = all_reduce(profile, "0-31", bytes);
    assert_near(got.time_s.value,
                all_reduce(nominal, "0-15", bytes).time_s.value + bytes / 16 / 24.5e9, 0.01);
    assert_holds(got, 0.99 * all_reduce(nominal, "0-31", bytes).time_s.value);
}

TEST(a_measured_algorithm_wins_and_anchors_larger_groups)
{
    g_autoptr(lf_profile) nominal = open_base(SUPER_POD);
    lf_sample ring = {.op = LF_OP_ALL_REDUCE, .algorithm = LF_ALGORITHM_RING};
    g_autoptr(lf_profile) profile = calibrated(SUPER_POD, ring, "0-31", 1.5);
    lf_transfer transfer = {.op = ring.op, .algorithm = ring.algorithm, .bytes = MIB};
    assert_int_equal(predict_transfer(profile, "0-31", transfer).source, LF_SOURCE_MEASURED);
    double truth_s = 1.5 * predict_transfer(nominal, "0-127", transfer).time_s.value;
    assert_near(predict_transfer(profile, "0-127", transfer).time_s.value, truth_s, 1e-6);
    assert_holds(predict_transfer(profile, "0-127", transfer), truth_s);

    lf_curve *curve = lf_calibration_curve(profile->calibration, 0);
    curve->seconds[curve->knots - 2] *= 1.3;
    lf_transfer larger = transfer;
    larger.bytes = 4096 * MIB;
    assert_near(predict_transfer(profile, "0-31", larger).time_s.value,
                1.5 * predict_transfer(nominal, "0-31", larger).time_s.value, 1e-6);

    transfer.algorithm = LF_ALGORITHM_AUTO;
    assert_true(predict_transfer(profile, "0-127", transfer).time_s.value < truth_s / 2);
}

TEST(load_and_method_pick_their_own_curves)
{
    g_autoptr(lf_run) run = lf_run_new();
    const lf_sample kinds[] = {{.method = LF_METHOD_ISOLATED, .seconds = 1e-5},
                               {.method = LF_METHOD_BACK_TO_BACK, .seconds = 2e-5},
                               {.method = LF_METHOD_ISOLATED, .concurrent = 4, .seconds = 3e-5}};
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(kinds); i++) {
        lf_sample sample = kinds[i / 2];
        sample.op = LF_OP_DISPATCH;
        sample.bytes = i % 2 ? 4096 : 64;
        add_row(run, "0-3", sample);
    }
    g_autoptr(lf_profile) profile = fit_on(run, ROCE);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        lf_transfer transfer = {.op = LF_OP_DISPATCH,
                                .bytes = 1000,
                                .algorithm = LF_ALGORITHM_AUTO,
                                .method = kinds[i].method,
                                .concurrent = kinds[i].concurrent};
        assert_near(predict_transfer(profile, "0-3", transfer).time_s.value, kinds[i].seconds,
                    1e-9);
    }
    assert_near(predict_op(profile, LF_OP_DISPATCH, "0-3", 1000).time_s.value, 1e-5, 1e-9);
    assert_true(lf_calibration_has_op(profile->calibration, LF_OP_DISPATCH, LF_ANY_TIER));
    assert_false(lf_calibration_has_op(profile->calibration, LF_OP_COMBINE, LF_ANY_TIER));
}

TEST(only_the_steps_between_servers_pay_their_latency)
{
    g_autoptr(lf_profile) profile = calibrated(SUPER_POD, ALL_REDUCE, "0-15", 1);
    double inside_s = profile->tiers[1].latency_s.estimate.value;
    profile->tiers[0].latency_s.estimate.value = inside_s;
    double level_s = all_reduce(profile, "0-63", 1024).time_s.value;
    profile->tiers[0].latency_s.estimate.value = inside_s + 5e-6;
    assert_near(all_reduce(profile, "0-63", 1024).time_s.value - level_s, 2 * log2(4) * 5e-6, 1e-9);
}

TEST(an_efficiency_above_1_does_not_speed_up_the_ports)
{
    g_autoptr(lf_profile) profile = calibrated(ROCE, ALL_REDUCE, "0-31", 1.0 / 8);
    assert_true(profile->tiers[0].comm_efficiency.estimate.value > 5);
    lf_transfer transfer = {.op = LF_OP_ALL_REDUCE, .bytes = 256 * MIB};
    double port_s = transfer.bytes / 24.5e9;
    for (; transfer.algorithm < LF_ALGORITHM_COUNT; transfer.algorithm++) {
        transfer.op = LF_OP_ALL_REDUCE;
        assert_near(predict_transfer(profile, "0 16", transfer).time_s.value, 1.25 * port_s, 0.2);
        transfer.op = LF_OP_ALL_TO_ALL;
        assert_near(predict_transfer(profile, "0-31", transfer).time_s.value, 0.62 * port_s, 0.2);
    }
}

TEST(ports_that_were_seen_to_be_faster_are_believed)
{
    g_autoptr(lf_profile) profile = calibrated(ROCE, ALL_REDUCE, "0 16", 1.0 / 4);
    assert_near(predict_op(profile, LF_OP_ALL_TO_ALL, "0 16", 256 * MIB).time_s.value,
                all_reduce(profile, "0 16", 256 * MIB).time_s.value / 2, 0.02);
}

TEST(an_all_to_all_is_the_same_under_any_algorithm_s_name)
{
    lf_sample pairwise = {.op = LF_OP_ALL_TO_ALL, .algorithm = LF_ALGORITHM_RING};
    g_autoptr(lf_profile) profile = calibrated(ROCE, pairwise, "0-31", 3);
    lf_transfer transfer = {.op = pairwise.op, .algorithm = pairwise.algorithm, .bytes = MIB};
    double measured_s = predict_transfer(profile, "0-31", transfer).time_s.value;
    for (; transfer.algorithm < LF_ALGORITHM_COUNT; transfer.algorithm++) {
        lf_prediction got = predict_transfer(profile, "0-31", transfer);
        assert_near(got.time_s.value, measured_s, 0);
        assert_int_equal(got.source, LF_SOURCE_MEASURED);
    }
}

TEST(a_rescaled_curve_is_no_longer_measured)
{
    g_autoptr(lf_profile) profile = calibrated(ROCE, ALL_REDUCE, "0-7", 1);
    lf_calibration_curve(profile->calibration, 0)->rescaled = true;
    assert_int_equal(all_reduce(profile, "0-7", MIB).source, LF_SOURCE_EXTRAPOLATED);
}

TEST(refuses_a_tier_of_which_nothing_is_known)
{
    g_autoptr(lf_profile) profile = open_base("2x8");
    g_autoptr(GError) error = NULL;
    lf_transfer transfer = {.op = LF_OP_ALL_REDUCE, .shape = {16, 0, {2, 8}}, .bytes = MIB};
    lf_prediction prediction;
    assert_false(lf_predict(profile, &transfer, LF_ALL_LAUNCHES, &prediction, &error));
    assert_refused(error, "knows too little of tier inter-node");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_nominal_profile_gives_the_formula_and_no_interval),
        cmocka_unit_test(a_like_group_elsewhere_on_the_grid_is_measured),
        cmocka_unit_test(sizes_past_the_curve_are_extrapolated),
        cmocka_unit_test(sizes_below_the_curve_still_pay_a_latency),
        cmocka_unit_test(unmeasured_groups_follow_the_measured_ones),
        cmocka_unit_test(a_slow_tier_does_not_leak_into_a_fast_one),
        cmocka_unit_test(an_unmeasured_tier_stays_nominal),
        cmocka_unit_test(across_servers_is_never_cheaper_than_inside_one),
        cmocka_unit_test(a_measured_network_carries_a_server_s_curve_across),
        cmocka_unit_test(a_measured_algorithm_wins_and_anchors_larger_groups),
        cmocka_unit_test(load_and_method_pick_their_own_curves),
        cmocka_unit_test(only_the_steps_between_servers_pay_their_latency),
        cmocka_unit_test(an_efficiency_above_1_does_not_speed_up_the_ports),
        cmocka_unit_test(ports_that_were_seen_to_be_faster_are_believed),
        cmocka_unit_test(an_all_to_all_is_the_same_under_any_algorithm_s_name),
        cmocka_unit_test(a_rescaled_curve_is_no_longer_measured),
        cmocka_unit_test(refuses_a_tier_of_which_nothing_is_known),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
