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
    g_autoptr(lf_profile) truth = open_truth(base);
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
    g_autoptr(lf_profile) truth = open_truth(ROCE);
    g_autoptr(lf_profile) profile = calibrated(ROCE, ALL_REDUCE, "0-7", 2);
    lf_prediction got = all_reduce(profile, "24-31", 100e6);
    assert_near(got.time_s.value, 2 * all_reduce(truth, "0-7", 100e6).time_s.value, 1e-6);
    assert_int_equal(got.source, LF_SOURCE_MEASURED);
}

TEST(sizes_past_the_curve_are_extrapolated)
{
    g_autoptr(lf_profile) truth = open_truth(ROCE);
    g_autoptr(lf_profile) profile = calibrated(ROCE, ALL_REDUCE, "0-7", 2);
    double truth_s = 2 * all_reduce(truth, "0-7", 4096 * MIB).time_s.value;
    assert_near(all_reduce(profile, "0-7", 4096 * MIB).time_s.value, truth_s, 1e-6);
    assert_holds(all_reduce(profile, "0-7", 4096 * MIB), truth_s);
}

TEST(sizes_below_the_curve_still_pay_a_latency)
{
    g_autoptr(lf_run) run = lf_run_new();
    add_row(run, "0 16", (lf_sample){.bytes = 20000000, .seconds = 1e-3});
    add_row(run, "0 16", (lf_sample){.bytes = 40000000, .seconds = 2e-3});
    g_autoptr(lf_profile) profile = fit_on(run, ROCE);
    assert_near(predict_op(profile, LF_OP_PINGPONG, "0 16", 8).time_s.value, 15.5e-6 + 8 / 20e9,
                1e-6);
}

TEST(unmeasured_groups_follow_the_measured_ones)
{
    g_autoptr(lf_profile) truth = open_truth(ROCE);
    for (lf_op op = 0; op < LF_OP_COUNT; op++) {
        if (!lf_ops[op].in_models) {
            continue;
        }
        g_autoptr(lf_profile) around = calibrated(ROCE, (lf_sample){.op = op}, "0-3;0-15", 2);
        g_autoptr(lf_profile) below = calibrated(ROCE, (lf_sample){.op = op}, "0-3;0-5", 2);
        for (int power = 4; power < 26; power += 3) {
            double truth_s = 2 * predict_op(truth, op, "0-7", exp2(power)).time_s.value;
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
    g_autoptr(lf_profile) truth = open_truth(ROCE);
    g_autoptr(lf_profile) profile = calibrated(ROCE, ALL_REDUCE, "0-7;0-31", 1);
    assert_near(all_reduce(profile, "0-15", 64 * MIB).time_s.value,
                all_reduce(truth, "0-15", 64 * MIB).time_s.value, 0.05);
}

TEST(a_group_on_no_measured_tier_stays_nominal)
{
    g_autoptr(lf_profile) nominal = open_base(ROCE);
    g_autoptr(lf_profile) profile = calibrated(ROCE, ALL_REDUCE, "0-15", 1.2);
    assert_int_equal(all_reduce(profile, "0 16", 64 * MIB).source, LF_SOURCE_NOMINAL);
    assert_near(all_reduce(profile, "0 16", 64 * MIB).time_s.value,
                all_reduce(nominal, "0 16", 64 * MIB).time_s.value, 1e-3);
    assert_int_equal(all_reduce(profile, "0-31", 64 * MIB).source, LF_SOURCE_EXTRAPOLATED);
}

TEST(the_library_runs_two_rings_in_a_server_and_a_hierarchy_between_them)
{
    g_autoptr(lf_profile) truth = open_truth(SUPER_POD);
    const double ring_s = 64 * MIB / (196e9 * 0.7);
    assert_near(all_reduce(truth, "0 2", 64 * MIB).time_s.value, 10e-6 + 2 * 0.5e-6 + ring_s,
                1e-12);
    double server_s = 10e-6 + 2 * 4 * 0.5e-6 + 2 * 15 / 16.0 * ring_s / 2;
    assert_near(all_reduce(truth, "0-15", 64 * MIB).time_s.value, server_s, 1e-12);
    assert_near(all_reduce(truth, "0-63", 64 * MIB).time_s.value,
                server_s + 2 * 2 * 5.5e-6 + 2 * 3 / 4.0 * ring_s / 16, 1e-12);
}

TEST(an_eager_curve_gives_a_graph_its_rate_and_not_its_fixed_cost)
{
    g_autoptr(lf_profile) truth = open_truth(ROCE);
    for (int host_us = 40; host_us <= 400; host_us *= 10) {
        g_autoptr(lf_run) run = lf_run_new();
        add_sweep(run, truth, "0-15", (lf_sample){.op = LF_OP_ALL_REDUCE, .mode = LF_MODE_EAGER});
        for (size_t i = 0; i < run->samples->len; i++) {
            lf_run_sample(run, i)->seconds = 2 * lf_run_sample(run, i)->seconds + host_us * 1e-6;
        }
        g_autoptr(lf_profile) profile = fit_on(run, ROCE);
        lf_transfer transfer = {.op = LF_OP_ALL_REDUCE, .bytes = 8, .mode = LF_MODE_EAGER};
        lf_prediction eager = predict_transfer(profile, "0-15", transfer);
        assert_int_equal(eager.source, LF_SOURCE_MEASURED);
        transfer.mode = LF_MODE_GRAPH;
        lf_prediction graph = predict_transfer(profile, "0-15", transfer);
        assert_near(graph.time_s.value, all_reduce(truth, "0-15", 8).time_s.value, 1e-4);
        assert_holds(graph, 5e-6);
        assert_holds(graph, eager.time_s.value);
        transfer.bytes = 256 * MIB;
        assert_near(predict_transfer(profile, "0-15", transfer).time_s.value,
                    2 * all_reduce(truth, "0-15", 256 * MIB).time_s.value, 0.01);
    }
}

TEST(a_graph_curve_is_a_lower_bound_on_an_eager_call)
{
    g_autoptr(lf_profile) profile =
        calibrated(ROCE, (lf_sample){.op = LF_OP_ALL_REDUCE, .mode = LF_MODE_GRAPH}, "0-15", 1);
    lf_prediction graph = all_reduce(profile, "0-15", 8);
    lf_prediction eager = predict_transfer(
        profile, "0-15", (lf_transfer){.op = LF_OP_ALL_REDUCE, .bytes = 8, .mode = LF_MODE_EAGER});
    assert_int_equal(graph.source, LF_SOURCE_MEASURED);
    assert_near(eager.time_s.value, graph.time_s.value, 1e-12);
    assert_holds(eager, graph.time_s.value + 100e-6);
}

TEST(own_algorithms_move_at_the_bandwidth_of_timed_pairs)
{
    lf_transfer ring = {.op = LF_OP_ALL_REDUCE, .algorithm = LF_ALGORITHM_RING, .bytes = MIB};
    const double wire_s = MIB / 24.5e9;
    g_autoptr(lf_profile) nominal = open_base(ROCE);
    assert_near(predict_transfer(nominal, "0 16", ring).time_s.value, 21e-6 + wire_s / 0.7, 1e-9);
    g_autoptr(lf_profile) timed = calibrated(ROCE, (lf_sample){.op = LF_OP_PINGPONG}, "0 16", 1);
    assert_near(predict_transfer(timed, "0 16", ring).time_s.value, 21e-6 + wire_s, 1e-6);
    timed->stand_in = true;
    assert_near(predict_transfer(timed, "0 16", ring).time_s.value, 31e-6 + wire_s, 1e-6);
    timed->tiers[0].comm_efficiency.estimate.value = 0.35;
    assert_near(predict_transfer(timed, "0 16", ring).time_s.value, 31e-6 + 2 * wire_s, 1e-6);
}

TEST(a_launch_has_its_own_links_unless_a_what_if_set_them)
{
    g_autoptr(lf_profile) profile = calibrated(ROCE, (lf_sample){.op = LF_OP_PINGPONG}, "0 16", 1);
    g_array_index(profile->calibration->launches, lf_launch_fit, 0).latency_s[0] = 7e-6;
    lf_transfer write = {.op = LF_OP_WRITE, .shape = {2, 0, {2, 1, 1}}};
    lf_prediction got;
    assert_true(lf_predict(profile, &write, 0, &got, NULL));
    assert_near(got.time_s.value, 17e-6, 1e-6);
    profile->tiers[0].latency_s.estimate.value = 9e-6;
    assert_true(lf_predict(profile, &write, 0, &got, NULL));
    assert_near(got.time_s.value, 19e-6, 1e-6);
}

TEST(across_servers_is_never_cheaper_than_inside_one)
{
    const char *const bases[] = {ROCE, SUPER_POD};
    for (size_t i = 0; i < G_N_ELEMENTS(bases); i++) {
        g_autoptr(lf_profile) profile = calibrated(bases[i], ALL_REDUCE, "0-15", 30);
        for (int power = 0; power < 32; power++) {
            lf_transfer transfer = {.op = LF_OP_ALL_REDUCE, .bytes = exp2(power)};
            double inside_s = predict_transfer(profile, "0-15", transfer).time_s.value;
            assert_true(predict_transfer(profile, "0-31", transfer).time_s.value >= inside_s);
            assert_true(predict_transfer(profile, "0-30:2", transfer).time_s.value >= inside_s);
        }
    }
}

TEST(a_measured_network_carries_a_server_s_curve_across)
{
    g_autoptr(lf_profile) truth = open_truth(ROCE);
    g_autoptr(lf_run) run = lf_run_new();
    add_sweep(run, truth, "0-15", ALL_REDUCE);
    add_sweep(run, truth, "0 16", (lf_sample){.op = LF_OP_STREAM});
    g_autoptr(lf_profile) profile = fit_on(run, ROCE);
    const double bytes = 256 * MIB;
    lf_prediction got = all_reduce(profile, "0-31", bytes);
    assert_near(got.time_s.value, all_reduce(truth, "0-31", bytes).time_s.value, 1e-3);
    assert_holds(got, 1.2 * got.time_s.value);
}

TEST(a_measured_algorithm_wins_and_anchors_larger_groups)
{
    g_autoptr(lf_profile) truth = open_truth(SUPER_POD);
    lf_sample ring = {.op = LF_OP_ALL_REDUCE, .algorithm = LF_ALGORITHM_RING};
    g_autoptr(lf_profile) profile = calibrated(SUPER_POD, ring, "0-31", 1.5);
    lf_transfer transfer = {.op = ring.op, .algorithm = ring.algorithm, .bytes = MIB};
    assert_int_equal(predict_transfer(profile, "0-31", transfer).source, LF_SOURCE_MEASURED);
    double truth_s = 1.5 * predict_transfer(truth, "0-127", transfer).time_s.value;
    assert_near(predict_transfer(profile, "0-127", transfer).time_s.value, truth_s, 1e-6);
    assert_holds(predict_transfer(profile, "0-127", transfer), truth_s);

    lf_transfer larger = transfer;
    larger.bytes = 4096 * MIB;
    assert_near(predict_transfer(profile, "0-31", larger).time_s.value,
                1.5 * predict_transfer(truth, "0-31", larger).time_s.value, 1e-6);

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
    g_autoptr(lf_profile) profile = calibrated(ROCE, ALL_REDUCE, "0-31", 1);
    profile->tiers[0].comm_efficiency.estimate.value = 8.6;
    lf_transfer transfer = {.bytes = 256 * MIB};
    double port_s = transfer.bytes / 24.5e9;
    for (; transfer.algorithm < LF_ALGORITHM_COUNT; transfer.algorithm++) {
        transfer.op = LF_OP_ALL_REDUCE;
        assert_near(predict_transfer(profile, "0 16", transfer).time_s.value, 1.01 * port_s, 0.01);
        transfer.op = LF_OP_ALL_TO_ALL;
        assert_near(predict_transfer(profile, "0-31", transfer).time_s.value, 0.58 * port_s, 0.15);
    }
}

TEST(a_curve_that_beat_its_wires_is_believed)
{
    g_autoptr(lf_profile) truth = open_truth(ROCE);
    g_autoptr(lf_profile) profile = calibrated(ROCE, ALL_REDUCE, "0 16", 0.5);
    double measured_s = 0.5 * all_reduce(truth, "0 16", 256 * MIB).time_s.value;
    assert_true(measured_s < 256 * MIB / 24.5e9);
    assert_near(all_reduce(profile, "0 16", 256 * MIB).time_s.value, measured_s, 1e-9);
    profile->tiers[0].bandwidth_bytes_ps.estimate.value /= 1.01;
    assert_near(all_reduce(profile, "0 16", 256 * MIB).time_s.value, 1.01 * measured_s, 1e-4);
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
        cmocka_unit_test(a_group_on_no_measured_tier_stays_nominal),
        cmocka_unit_test(the_library_runs_two_rings_in_a_server_and_a_hierarchy_between_them),
        cmocka_unit_test(an_eager_curve_gives_a_graph_its_rate_and_not_its_fixed_cost),
        cmocka_unit_test(a_graph_curve_is_a_lower_bound_on_an_eager_call),
        cmocka_unit_test(own_algorithms_move_at_the_bandwidth_of_timed_pairs),
        cmocka_unit_test(a_launch_has_its_own_links_unless_a_what_if_set_them),
        cmocka_unit_test(across_servers_is_never_cheaper_than_inside_one),
        cmocka_unit_test(a_measured_network_carries_a_server_s_curve_across),
        cmocka_unit_test(a_measured_algorithm_wins_and_anchors_larger_groups),
        cmocka_unit_test(load_and_method_pick_their_own_curves),
        cmocka_unit_test(only_the_steps_between_servers_pay_their_latency),
        cmocka_unit_test(an_efficiency_above_1_does_not_speed_up_the_ports),
        cmocka_unit_test(a_curve_that_beat_its_wires_is_believed),
        cmocka_unit_test(an_all_to_all_is_the_same_under_any_algorithm_s_name),
        cmocka_unit_test(a_rescaled_curve_is_no_longer_measured),
        cmocka_unit_test(refuses_a_tier_of_which_nothing_is_known),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
