/* The tiers' figures and the curves, from noiseless runs with a known truth. */
#include "sim/network/curve.h"
#include "tests/support/fitting.h"
#include "tests/support/testing.h"

#include <math.h>

#define ROCE LF_DEFAULT_PROFILE
static const char *const PAIRS[] = {"0 16", "0 2", "0 1"};
static const char *const GROUPS[] = {"0 1", "0-3", "0-7", "0-15", "0 16", "0-30:2", "0-31"};

static lf_profile *planted(void)
{
    const double parameters[][3] = {{9e-6, 21e9, 0.85}, {1.4e-6, 150e9, 0.6}, {0.6e-6, 170e9, 0.9}};
    lf_profile *truth = open_truth(ROCE);
    truth->comm_op_cost_s.estimate.value = 4e-6;
    for (int tier = 0; tier < 3; tier++) {
        truth->tiers[tier].latency_s.estimate.value = parameters[tier][0];
        truth->tiers[tier].bandwidth_bytes_ps.estimate.value = parameters[tier][1];
        truth->tiers[tier].comm_efficiency.estimate.value = parameters[tier][2];
    }
    return truth;
}

static lf_run *sweep_of(const lf_profile *truth, lf_op op, const char *group)
{
    lf_run *run = lf_run_new();
    add_sweep(run, truth, group, (lf_sample){.op = op});
    return run;
}

static lf_run *whole_sweep(const lf_profile *truth)
{
    lf_run *run = lf_run_new();
    for (size_t i = 0; i < G_N_ELEMENTS(PAIRS); i++) {
        add_sweep(run, truth, PAIRS[i], (lf_sample){.op = LF_OP_PINGPONG});
    }
    for (size_t i = 0; i < G_N_ELEMENTS(GROUPS); i++) {
        add_sweep(run, truth, GROUPS[i], (lf_sample){.op = LF_OP_ALL_REDUCE});
        add_sweep(run, truth, GROUPS[i], (lf_sample){.op = LF_OP_ALL_GATHER});
    }
    return run;
}

static void assert_same_parameters(const lf_profile *got, const lf_profile *want)
{
    assert_near(got->comm_op_cost_s.estimate.value, want->comm_op_cost_s.estimate.value, 1e-3);
    for (int tier = 0; tier < want->grid.dimensions; tier++) {
        const lf_tier *a = &got->tiers[tier];
        const lf_tier *b = &want->tiers[tier];
        assert_near(a->latency_s.estimate.value, b->latency_s.estimate.value, 1e-3);
        assert_near(a->bandwidth_bytes_ps.estimate.value, b->bandwidth_bytes_ps.estimate.value,
                    1e-6);
        assert_near(a->comm_efficiency.estimate.value, b->comm_efficiency.estimate.value, 1e-3);
        assert_int_equal(a->comm_efficiency.source, LF_SOURCE_MEASURED);
    }
}

static void assert_noted(const GPtrArray *notes, const char *part)
{
    g_autoptr(GString) all = g_string_new("");
    for (guint i = 0; i < notes->len; i++) {
        g_string_append(all, notes->pdata[i]);
    }
    assert_contains(all->str, part);
}

TEST(recovers_every_planted_parameter)
{
    g_autoptr(lf_profile) truth = planted();
    g_autoptr(lf_run) run = whole_sweep(truth);
    g_autoptr(lf_profile) profile = fit_on(run, ROCE);
    assert_same_parameters(profile, truth);
    assert_near(profile->tiers[0].bandwidth_bytes_ps.nominal, 24.5e9, 0);
    assert_true(profile->calibration->physics_error.worst < 1e-3);
    assert_true(profile->calibration->nominal_error.median > 0.1);
    assert_false(profile->stand_in);
}

TEST(other_kinds_of_rows_distort_nothing)
{
    g_autoptr(lf_profile) truth = planted();
    g_autoptr(lf_profile) slow = open_base("TEST_DEVICE");
    g_autoptr(lf_run) run = whole_sweep(truth);
    const lf_sample others[] = {
        {.op = LF_OP_PINGPONG, .phase = LF_PHASE_SCAN},
        {.op = LF_OP_PINGPONG, .phase = LF_PHASE_RETEST},
        {.op = LF_OP_STREAM, .phase = LF_PHASE_CONTENTION},
        {.op = LF_OP_PINGPONG, .concurrent = 4},
        {.op = LF_OP_ALL_REDUCE, .concurrent = 4},
        {.op = LF_OP_ALL_REDUCE, .algorithm = LF_ALGORITHM_RING},
        {.op = LF_OP_ALL_REDUCE, .method = LF_METHOD_BACK_TO_BACK},
        {.op = LF_OP_DISPATCH},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        add_sweep(run, slow, "0 1", others[i]);
    }
    g_autoptr(lf_profile) profile = fit_on(run, ROCE);
    assert_same_parameters(profile, truth);
    assert_near(predict_op(profile, LF_OP_ALL_REDUCE, "0 1", 1 << 20).time_s.value,
                predict_op(truth, LF_OP_ALL_REDUCE, "0 1", 1 << 20).time_s.value, 1e-9);
}

TEST(planes_that_are_down_are_not_counted_twice)
{
    g_autoptr(lf_profile) truth = planted();
    truth->tiers[0].planes = 4;
    truth->tiers[0].planes_down = 1;
    g_autoptr(lf_run) run = whole_sweep(truth);
    g_autoptr(lf_profile) profile = lf_fit(run, truth, NULL, NULL);
    assert_same_parameters(profile, truth);
}

TEST(recovers_any_line_even_where_latency_dominates)
{
    const double links[][2] = {{2e-8, 1e8}, {3e-7, 900e9}, {5e-6, 12e9}, {4e-3, 400e9}};
    for (size_t i = 0; i < G_N_ELEMENTS(links); i++) {
        g_autoptr(lf_run) run = lf_run_new();
        lf_facts_set(run->facts, LF_FACT_STAND_IN, "yes");
        for (uint64_t bytes = 8; bytes <= 8 << 20; bytes *= 4) {
            double seconds = links[i][0] + (double)bytes / links[i][1];
            add_row(run, "0 16", (lf_sample){.bytes = bytes, .seconds = seconds});
        }
        g_autoptr(lf_profile) profile = fit_on(run, ROCE);
        const lf_tier *tier = &profile->tiers[0];
        assert_near(profile->comm_op_cost_s.estimate.value + tier->latency_s.estimate.value,
                    links[i][0], 1e-6);
        assert_near(tier->bandwidth_bytes_ps.estimate.value, links[i][1], 1e-6);
    }
}

TEST(a_token_bucket_does_not_inflate_the_bandwidth)
{
    const double rate = 124e6;
    const double bucket_bytes = 125e3;
    g_autoptr(lf_run) run = lf_run_new();
    for (uint64_t bytes = 8; bytes <= 1 << 20; bytes *= 2) {
        double seconds = 30e-6 + (double)bytes / 2e9;
        seconds = fmax(seconds, ((double)bytes - bucket_bytes) / rate);
        add_row(run, "0 1", (lf_sample){.bytes = bytes, .seconds = seconds});
    }
    for (uint64_t bytes = 8; bytes <= 1 << 16; bytes *= 2) {
        double seconds = (double)bytes / 2e9;
        add_row(run, "0 1", (lf_sample){.op = LF_OP_STREAM, .bytes = bytes, .seconds = seconds});
    }
    g_autoptr(lf_profile) profile = fit_on(run, "2");
    assert_near(profile->tiers[0].bandwidth_bytes_ps.estimate.value, rate, 0.01);
    /* The bytes of the smallest messages, 48 in the median, are taken off at the sustained rate,
     * though the bucket let them pass faster. That is 0.36 us, or 1.2%, too much. */
    assert_near(profile->tiers[0].latency_s.estimate.value, 30e-6, 0.013);
}

TEST(a_stream_gives_no_latency)
{
    g_autoptr(lf_run) run = lf_run_new();
    for (uint64_t bytes = 8; bytes <= 1 << 22; bytes *= 2) {
        double seconds = fmax(0.9e-6, (double)bytes / 23e9);
        add_row(run, "0 16", (lf_sample){.op = LF_OP_STREAM, .bytes = bytes, .seconds = seconds});
    }
    g_autoptr(lf_profile) profile = fit_on(run, ROCE);
    assert_near(profile->tiers[0].bandwidth_bytes_ps.estimate.value, 23e9, 1e-6);
    assert_int_equal(profile->tiers[0].latency_s.source, LF_SOURCE_NOMINAL);
    assert_int_equal(profile->comm_op_cost_s.source, LF_SOURCE_NOMINAL);
    assert_noted(profile->calibration->advice, "latency of tier roce stays nominal");
    assert_noted(profile->calibration->advice, "Tier sio was not measured");
}

TEST(small_sizes_give_no_bandwidth)
{
    const double times[] = {8.0e-6, 7.9e-6, 8.1e-6, 8.2e-6, 8.6e-6};
    g_autoptr(lf_run) run = lf_run_new();
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++) {
        add_row(run, "0 2", (lf_sample){.bytes = UINT64_C(8) << (2 * i), .seconds = times[i]});
    }
    g_autoptr(lf_profile) profile = fit_on(run, ROCE);
    assert_int_equal(profile->tiers[1].bandwidth_bytes_ps.source, LF_SOURCE_NOMINAL);
    assert_noted(profile->calibration->advice, "bandwidth of tier intra-node stays nominal");
}

TEST(a_sweep_that_stops_before_the_link_saturates_gives_only_a_lower_bound)
{
    /* 12 GB/s, but up to 8 KiB messages are copied at 3 GB/s, and then a handshake begins. */
    for (uint64_t largest = 1 << 12; largest <= 1 << 23; largest *= 2) {
        g_autoptr(lf_run) run = lf_run_new();
        for (uint64_t bytes = 1; bytes <= largest; bytes *= 2) {
            double seconds =
                bytes <= 8192 ? 1.6e-6 + (double)bytes / 3e9 : 9e-6 + (double)bytes / 12e9;
            add_row(run, "0 16",
                    (lf_sample){.bytes = bytes, .seconds = seconds * (bytes == 64 ? 1.02 : 1)});
        }
        g_autoptr(lf_profile) profile = fit_on(run, ROCE);
        const lf_parameter *bandwidth = &profile->tiers[0].bandwidth_bytes_ps;
        if (largest < 1 << 20) {
            assert_int_equal(bandwidth->source, LF_SOURCE_NOMINAL);
            assert_noted(profile->calibration->warnings, "only a lower bound");
        } else {
            assert_int_equal(bandwidth->source, LF_SOURCE_MEASURED);
            assert_near(bandwidth->estimate.value, 12e9, 1e-3);
        }
    }
}

TEST(on_hccl_the_latency_is_that_of_collectives)
{
    g_autoptr(lf_profile) truth = planted();
    g_autoptr(lf_run) run = whole_sweep(truth);
    for (size_t i = 0; i < run->samples->len; i++) {
        lf_run_sample(run, i)->seconds += lf_run_sample(run, i)->op == LF_OP_PINGPONG ? 20e-6 : 0;
    }
    lf_facts_set(run->facts, LF_FACT_TRANSPORT, "hccl");
    g_autoptr(lf_profile) profile = fit_on(run, ROCE);
    assert_same_parameters(profile, truth);
    assert_near(predict_op(profile, LF_OP_PINGPONG, "0 2", 8).time_s.value, 25.4e-6, 1e-4);
}

TEST(eager_timings_give_rates_and_no_latency)
{
    g_autoptr(lf_profile) truth = planted();
    g_autoptr(lf_run) run = whole_sweep(truth);
    for (size_t i = 0; i < run->samples->len; i++) {
        lf_run_sample(run, i)->seconds += 40e-6;
        lf_run_sample(run, i)->mode = LF_MODE_EAGER;
    }
    g_autoptr(lf_profile) eager = fit_on(run, ROCE);
    const lf_parameter *latency = &eager->tiers[1].latency_s;
    assert_near(eager->tiers[1].comm_efficiency.estimate.value, 0.6, 1e-3);
    assert_near(latency->estimate.value, latency->nominal, 0);
    assert_int_equal(latency->source, LF_SOURCE_EXTRAPOLATED);
    assert_true(latency->estimate.low == 0 && latency->estimate.high > 30e-6);

    for (size_t i = 0; i < G_N_ELEMENTS(GROUPS); i++) {
        add_sweep(run, truth, GROUPS[i],
                  (lf_sample){.op = LF_OP_ALL_REDUCE, .mode = LF_MODE_GRAPH});
    }
    g_autoptr(lf_profile) both = fit_on(run, ROCE);
    assert_same_parameters(both, truth);
}

TEST(refuses_a_collective_that_beats_its_wires)
{
    g_autoptr(lf_profile) pod = open_truth("ATLAS_800_A3_560T_128G_DIE");
    g_autoptr(lf_run) run = sweep_of(pod, LF_OP_ALL_TO_ALL, "0-31");
    g_autoptr(lf_profile) base = open_base(ROCE);
    g_autoptr(GError) error = NULL;
    assert_null(lf_fit(run, base, NULL, &error));
    assert_contains(error->message, "in all_to_all, each port of tier roce");
    assert_refused(error, "HCCS");
}

TEST(an_unsplit_static_cost_stays_below_the_one_way_time)
{
    g_autoptr(lf_profile) truth = planted();
    g_autoptr(lf_run) run = sweep_of(truth, LF_OP_PINGPONG, "0 1");
    g_autoptr(lf_profile) profile = fit_on(run, ROCE);
    const lf_parameter *latency = &profile->tiers[2].latency_s;
    assert_near(profile->comm_op_cost_s.estimate.value, 4.4e-6, 1e-6);
    assert_int_equal(profile->comm_op_cost_s.source, LF_SOURCE_EXTRAPOLATED);
    assert_near(latency->estimate.value, 0.2e-6, 1e-6);
    assert_int_equal(latency->source, LF_SOURCE_EXTRAPOLATED);
    assert_true(latency->estimate.high > truth->tiers[2].latency_s.estimate.value);
    assert_noted(profile->calibration->advice, "Only the sum");
}

TEST(an_unsplit_latency_allows_for_a_static_cost_above_the_nominal)
{
    g_autoptr(lf_profile) truth = planted();
    truth->comm_op_cost_s.estimate.value = 30e-6;
    g_autoptr(lf_run) run = sweep_of(truth, LF_OP_PINGPONG, "0 16");
    g_autoptr(lf_profile) profile = fit_on(run, ROCE);
    assert_true(profile->tiers[0].latency_s.estimate.low <=
                truth->tiers[0].latency_s.estimate.value);
}

TEST(collectives_alone_give_the_efficiency_of_the_nominal_bandwidth)
{
    g_autoptr(lf_profile) truth = planted();
    g_autoptr(lf_run) run = sweep_of(truth, LF_OP_ALL_REDUCE, "0-3");
    add_sweep(run, truth, "0-15", (lf_sample){.op = LF_OP_ALL_REDUCE});
    g_autoptr(lf_profile) profile = fit_on(run, ROCE);
    assert_int_equal(profile->tiers[1].bandwidth_bytes_ps.source, LF_SOURCE_NOMINAL);
    assert_near(profile->tiers[1].comm_efficiency.estimate.value, 0.6 * 150 / 196, 1e-3);
    assert_near(profile->tiers[1].latency_s.estimate.value, 1.4e-6, 1e-3);
    assert_near(profile->comm_op_cost_s.estimate.value, 4e-6, 1e-3);
}

TEST(on_a_bare_grid_the_unidentified_is_unknown)
{
    g_autoptr(lf_profile) truth = planted();
    g_autoptr(lf_run) run = sweep_of(truth, LF_OP_ALL_REDUCE, "0-7");
    g_autoptr(lf_profile) profile = fit_on(run, "2x8");
    assert_true(isnan(profile->tiers[0].latency_s.estimate.value));
    assert_true(isnan(profile->tiers[1].bandwidth_bytes_ps.estimate.value));
    assert_true(isnan(profile->tiers[1].comm_efficiency.estimate.value));
}

TEST(refuses_pairs_far_above_nominal_unless_told)
{
    g_autoptr(lf_profile) truth = planted();
    truth->tiers[0].bandwidth_bytes_ps.estimate.value = 50e9;
    g_autoptr(lf_run) run = sweep_of(truth, LF_OP_STREAM, "0 16");
    g_autoptr(lf_profile) base = open_base(ROCE);
    g_autoptr(GError) error = NULL;
    assert_null(lf_fit(run, base, NULL, &error));
    assert_refused(error, "HCCS");

    g_autoptr(lf_profile) told = lf_fit(run, base, &(lf_fit_settings){.allow_fast = true}, &error);
    assert_no_error(error);
    assert_noted(told->calibration->warnings, "accepted on request");
    lf_facts_set(run->facts, LF_FACT_STAND_IN, "yes");
    g_autoptr(lf_profile) stand_in = fit_on(run, ROCE);
    assert_true(stand_in->stand_in);
}

TEST(slow_pairs_only_warn)
{
    g_autoptr(lf_profile) truth = planted();
    truth->tiers[0].bandwidth_bytes_ps.estimate.value = 3e9;
    g_autoptr(lf_run) run = sweep_of(truth, LF_OP_PINGPONG, "0 16");
    g_autoptr(lf_profile) profile = fit_on(run, ROCE);
    assert_noted(profile->calibration->warnings, "degraded link");
}

TEST(gpu_timings_are_a_stand_in_for_an_ascend_device)
{
    g_autoptr(lf_profile) truth = planted();
    g_autoptr(lf_run) run = sweep_of(truth, LF_OP_ALL_REDUCE, "0-7");
    lf_facts_set(run->facts, LF_FACT_TRANSPORT, "hccl; nccl");
    g_autoptr(lf_profile) device = fit_on(run, ROCE);
    g_autoptr(lf_profile) links = fit_on(run, "2x8x2");
    assert_true(device->stand_in);
    assert_false(links->stand_in);
}

TEST(takes_two_sizes_and_no_fewer)
{
    g_autoptr(lf_run) run = lf_run_new();
    g_autoptr(lf_profile) base = open_base("4");
    g_autoptr(GError) error = NULL;
    add_row(run, "0-3", (lf_sample){.op = LF_OP_SCATTER, .bytes = 0, .seconds = 1e-5});
    assert_null(lf_fit(run, base, NULL, &error));
    assert_refused(error, "two sizes");

    add_row(run, "0-3", (lf_sample){.op = LF_OP_SCATTER, .bytes = 4000, .seconds = 5e-5});
    g_autoptr(lf_profile) profile = fit_on(run, "4");
    assert_near(predict_op(profile, LF_OP_SCATTER, "0-3", 1000).time_s.value, 2e-5, 1e-9);
}

TEST(finds_the_breakpoint_of_a_protocol_switch)
{
    g_autoptr(lf_run) run = lf_run_new();
    for (uint64_t bytes = 8; bytes <= 1 << 26; bytes *= 2) {
        double seconds = (bytes <= 65536 ? 5e-6 : 20e-6) + (double)bytes / 50e9;
        add_row(run, "0 1", (lf_sample){.bytes = bytes, .seconds = seconds});
    }
    g_autoptr(lf_profile) profile = fit_on(run, "2");
    const lf_curve *curve = lf_calibration_curve(profile->calibration, 0);
    assert_int_equal(curve->breakpoints, 1);
    assert_near(curve->break_bytes[0], 65536, 0);
    assert_near(curve->break_bytes[1], 131072, 0);
}

TEST(keeps_each_launch_and_survives_a_disturbed_one)
{
    const double factors[] = {1, 1.01, 0.99, 3, 1};
    g_autoptr(lf_profile) truth = planted();
    g_autoptr(lf_run) run = lf_run_new();
    for (int launch = 0; launch < 5; launch++) {
        add_sweep(run, truth, "0 16", (lf_sample){.launch = launch});
    }
    for (size_t i = 0; i < run->samples->len; i++) {
        lf_run_sample(run, i)->seconds *= factors[lf_run_sample(run, i)->launch];
    }
    g_autoptr(lf_profile) profile = fit_on(run, ROCE);
    const lf_calibration *calibration = profile->calibration;
    const lf_curve *curve = lf_calibration_curve(calibration, 0);
    assert_near(profile->tiers[0].bandwidth_bytes_ps.estimate.value, 21e9, 1e-3);
    assert_near(g_array_index(calibration->launches, lf_launch_fit, 3).bandwidth_bytes_ps[0], 7e9,
                1e-3);
    assert_near(lf_curve_launch_seconds(curve, 3, 5000), 3 * lf_curve_seconds(curve, 5000), 1e-3);
    assert_true(lf_curve_estimate(curve, 4096).high > 1.5 * lf_curve_seconds(curve, 4096));
}

TEST(merges_thousands_of_sizes_without_bias)
{
    g_autoptr(lf_run) run = lf_run_new();
    for (uint64_t bytes = 8; bytes < 1 << 28; bytes += bytes / 200 + 1) {
        double stall = run->samples->len % 50 == 7 ? 6 : 1;
        add_row(run, "0 1",
                (lf_sample){.bytes = bytes, .seconds = stall * (5e-6 + (double)bytes / 20e9)});
    }
    g_autoptr(lf_profile) profile = fit_on(run, "2");
    assert_true(lf_calibration_curve(profile->calibration, 0)->knots <= 256);
    for (int power = 3; power < 28; power++) {
        double bytes = exp2(power);
        assert_near(predict_op(profile, LF_OP_PINGPONG, "0 1", bytes).time_s.value,
                    5e-6 + bytes / 20e9, 0.005);
    }
}

TEST(refuses_more_curves_or_launches_than_a_profile_keeps)
{
    g_autoptr(lf_profile) base = open_base("2");
    g_autoptr(lf_run) curves = lf_run_new();
    g_autoptr(lf_run) launches = lf_run_new();
    for (int i = 1; i < 9000; i++) {
        add_row(curves, "0 1", (lf_sample){.seconds = 1, .concurrent = i});
        add_row(launches, "0 1",
                (lf_sample){.seconds = 1, .bytes = (uint64_t)i % 200, .launch = i});
    }
    g_autoptr(GError) error = NULL;
    assert_null(lf_fit(curves, base, NULL, &error));
    assert_refused(error, "kinds of operation");
    assert_null(lf_fit(launches, base, NULL, &error));
    assert_refused(error, "fewer launches");
}

TEST(a_streams_cost_for_each_message_is_no_error_of_the_physics)
{
    g_autoptr(lf_profile) truth = planted();
    g_autoptr(lf_run) run = whole_sweep(truth);
    for (uint64_t bytes = 8; bytes <= 1 << 28; bytes *= 2) {
        double seconds = 1e-6 + (double)bytes / truth->tiers[0].bandwidth_bytes_ps.estimate.value;
        add_row(run, "0 16", (lf_sample){.op = LF_OP_STREAM, .bytes = bytes, .seconds = seconds});
    }
    g_autoptr(lf_profile) profile = fit_on(run, ROCE);
    assert_true(profile->calibration->physics_error.worst < 1e-3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(recovers_every_planted_parameter),
        cmocka_unit_test(other_kinds_of_rows_distort_nothing),
        cmocka_unit_test(planes_that_are_down_are_not_counted_twice),
        cmocka_unit_test(recovers_any_line_even_where_latency_dominates),
        cmocka_unit_test(a_token_bucket_does_not_inflate_the_bandwidth),
        cmocka_unit_test(a_stream_gives_no_latency),
        cmocka_unit_test(small_sizes_give_no_bandwidth),
        cmocka_unit_test(a_sweep_that_stops_before_the_link_saturates_gives_only_a_lower_bound),
        cmocka_unit_test(on_hccl_the_latency_is_that_of_collectives),
        cmocka_unit_test(eager_timings_give_rates_and_no_latency),
        cmocka_unit_test(refuses_a_collective_that_beats_its_wires),
        cmocka_unit_test(an_unsplit_static_cost_stays_below_the_one_way_time),
        cmocka_unit_test(an_unsplit_latency_allows_for_a_static_cost_above_the_nominal),
        cmocka_unit_test(collectives_alone_give_the_efficiency_of_the_nominal_bandwidth),
        cmocka_unit_test(on_a_bare_grid_the_unidentified_is_unknown),
        cmocka_unit_test(refuses_pairs_far_above_nominal_unless_told),
        cmocka_unit_test(slow_pairs_only_warn),
        cmocka_unit_test(gpu_timings_are_a_stand_in_for_an_ascend_device),
        cmocka_unit_test(takes_two_sizes_and_no_fewer),
        cmocka_unit_test(finds_the_breakpoint_of_a_protocol_switch),
        cmocka_unit_test(keeps_each_launch_and_survives_a_disturbed_one),
        cmocka_unit_test(merges_thousands_of_sizes_without_bias),
        cmocka_unit_test(refuses_more_curves_or_launches_than_a_profile_keeps),
        cmocka_unit_test(a_streams_cost_for_each_message_is_no_error_of_the_physics),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
