#include "profiles/calibration.h"
#include "profiles/registry.h"
#include "sim/network/fabric/fabric.h"
#include "sim/what_if/derive.h"
#include "tests/support/testing.h"

#include <math.h>

#define SETTINGS(...) ((const char *const[]){__VA_ARGS__, NULL})

enum { KNOTS = 3, PING = 0, IN_NODE, HIERARCHICAL, LIBRARY };
static const double knot_bytes[KNOTS] = {128, 1 << 20, 1 << 26};
/* Of the library's curves, over and above what the links take. */
static const double overhead_s = 20e-6;

static lf_parameter measured(lf_parameter nominal, double value)
{
    return (lf_parameter){
        {value, 0.9 * value, 1.1 * value}, nominal.estimate.value, LF_SOURCE_MEASURED};
}

static double physics_seconds(const lf_profile *profile, const lf_curve *curve, double bytes)
{
    lf_network links = lf_network_of(profile);
    lf_fabric fabric = lf_fabric_of(profile, &links, curve->algorithm);
    lf_transfer transfer = lf_curve_transfer(curve, bytes);
    return lf_fabric_seconds(&fabric, &transfer);
}

static void add_curve(lf_profile *profile, lf_op op, lf_algorithm algorithm, const char *ranks)
{
    g_autofree lf_group *group = lf_group_parse(ranks, NULL);
    lf_curve curve = {.op = op, .algorithm = algorithm, .concurrent = 1};
    assert_true(lf_group_shape(group, &profile->grid, &curve.shape, NULL));
    lf_curve_allocate(&curve, KNOTS, 1, 0);
    for (int knot = 0; knot < KNOTS; knot++) {
        double seconds = physics_seconds(profile, &curve, knot_bytes[knot]) +
                         (algorithm == LF_ALGORITHM_LIBRARY ? overhead_s : 0);
        curve.bytes[knot] = knot_bytes[knot];
        curve.seconds[knot] = curve.launch_seconds[knot] = seconds;
        curve.low_s[knot] = 0.9 * seconds;
        curve.high_s[knot] = 1.1 * seconds;
    }
    g_array_append_val(profile->calibration->curves, curve);
}

static lf_profile *calibrated(double oversubscription)
{
    lf_profile *profile = lf_profile_open(LF_DEFAULT_PROFILE "@nominal", NULL);
    profile->measured_on = g_strdup("a test's figures");
    profile->calibration = lf_calibration_new();
    lf_launch_fit launch = {.comm_op_cost_s = 10e-6};
    for (int index = 0; index < profile->grid.dimensions; index++) {
        lf_tier *tier = &profile->tiers[index];
        tier->latency_s = measured(tier->latency_s, tier->latency_s.estimate.value);
        tier->bandwidth_bytes_ps =
            measured(tier->bandwidth_bytes_ps, tier->bandwidth_bytes_ps.estimate.value);
        tier->comm_efficiency = measured(tier->comm_efficiency, 0.5);
        launch.latency_s[index] = tier->latency_s.estimate.value;
        launch.bandwidth_bytes_ps[index] = tier->bandwidth_bytes_ps.estimate.value;
        launch.comm_efficiency[index] = 0.5;
    }
    profile->tiers[0].oversubscription = measured(lf_nominal_parameter(1), oversubscription);
    g_array_append_val(profile->calibration->launches, launch);
    add_curve(profile, LF_OP_PINGPONG, LF_ALGORITHM_LIBRARY, "0 16");
    add_curve(profile, LF_OP_ALL_REDUCE, LF_ALGORITHM_LIBRARY, "0-15");
    add_curve(profile, LF_OP_ALL_REDUCE, LF_ALGORITHM_HIERARCHICAL, "0-31");
    add_curve(profile, LF_OP_ALL_REDUCE, LF_ALGORITHM_LIBRARY, "0-31");
    return profile;
}

static lf_derivation *try_derive(const lf_profile *base, const char *grid_text,
                                 const char *const *settings, GError **error)
{
    lf_grid grid;
    assert_true(!grid_text || lf_grid_parse(grid_text, &grid, NULL));
    lf_what_if what_if = {"WHAT_IF", NULL, grid_text ? &grid : NULL, settings};
    return lf_derive(base, &what_if, error);
}

static lf_derivation *derive(const lf_profile *base, const char *grid, const char *const *settings)
{
    g_autoptr(GError) error = NULL;
    lf_derivation *derivation = try_derive(base, grid, settings, &error);
    assert_no_error(error);
    lf_profile_save(derivation->profile, scratch_path("derived.json"), &error);
    assert_no_error(error);
    return derivation;
}

static const lf_curve *curve_of(const lf_derivation *derivation, size_t index)
{
    return lf_calibration_curve(derivation->profile->calibration, index);
}

static lf_estimate predicted(const lf_profile *profile, size_t index, int knot)
{
    lf_transfer transfer =
        lf_curve_transfer(lf_calibration_curve(profile->calibration, index), knot_bytes[knot]);
    lf_prediction prediction;
    assert_true(lf_predict(profile, &transfer, LF_ALL_LAUNCHES, &prediction, NULL));
    return prediction.time_s;
}

static void assert_follows_model(const lf_derivation *derivation, size_t index, double tolerance)
{
    const lf_curve *curve = curve_of(derivation, index);
    for (int knot = 0; knot < KNOTS; knot++) {
        double want_s = physics_seconds(derivation->profile, curve, knot_bytes[knot]) +
                        (curve->algorithm == LF_ALGORITHM_LIBRARY ? overhead_s : 0);
        assert_near(predicted(derivation->profile, index, knot).value, want_s, tolerance);
        assert_near(predicted(derivation->profile, index, knot).high, 1.1 * want_s, tolerance);
    }
}

TEST(what_is_set_is_assumed_and_the_rest_stays_measured)
{
    g_autoptr(lf_profile) base = calibrated(1);
    g_autoptr(lf_derivation) made = derive(base, "8x8x2", SETTINGS("tiers.0.latency_s=8e-6"));
    const lf_tier *roce = &made->profile->tiers[0];
    assert_string_equal(made->profile->name, "WHAT_IF");
    assert_int_equal(lf_grid_ranks(&made->profile->grid), 128);
    assert_near(roce->latency_s.estimate.value, 8e-6, 0);
    assert_near(roce->latency_s.nominal, 5.5e-6, 0);
    assert_true(isnan(roce->latency_s.estimate.low));
    assert_int_equal(roce->latency_s.source, LF_SOURCE_ASSUMED);
    assert_int_equal(roce->bandwidth_bytes_ps.source, LF_SOURCE_MEASURED);
    assert_near(made->profile->calibration->links.tiers[0].latency_s, 5.5e-6, 0);
}

TEST(more_nodes_change_no_curve)
{
    g_autoptr(lf_profile) base = calibrated(4);
    g_autoptr(lf_derivation) made = derive(base, "16x8x2", NULL);
    assert_int_equal(made->kept, 4);
    assert_follows_model(made, HIERARCHICAL, 1e-12);
}

TEST(curves_follow_the_links_and_keep_the_overhead_of_the_library)
{
    static const char *const settings[] = {
        "tiers.0.latency_s=20us", "tiers.0.latency_s=0",        "tiers.0.bandwidth_bytes_ps=49e9",
        "tiers.1.latency_s=2us",  "tiers.0.oversubscription=1", "tiers.0.oversubscription=8",
        "tiers.0.rails=spine",    "comm_static_cost_s=0",
    };
    g_autoptr(lf_profile) base = calibrated(4);
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        g_autoptr(lf_derivation) made = derive(base, NULL, SETTINGS(settings[i]));
        assert_true(made->rescaled->len >= 2);
        /* Behind an uplink the curve bends, so its fixed cost is read a few ns off. */
        assert_follows_model(made, HIERARCHICAL, 1e-4);
        assert_follows_model(made, PING, 1e-3);
        assert_follows_model(made, IN_NODE, 1e-3);
        assert_follows_model(made, LIBRARY, 1e-3);
    }
}

TEST(it_says_which_curves_moved)
{
    g_autoptr(lf_profile) base = calibrated(1);
    g_autoptr(lf_derivation) made = derive(base, NULL, SETTINGS("tiers.0.oversubscription=4"));
    assert_int_equal(made->kept, 2);
    assert_int_equal(made->rescaled->len, 2);
    assert_contains(g_ptr_array_index(made->rescaled, 0), "hierarchical");
}

TEST(an_efficiency_moves_collectives_and_no_ping_pong)
{
    g_autoptr(lf_profile) base = calibrated(1);
    g_autoptr(lf_derivation) made = derive(base, NULL, SETTINGS("tiers.0.comm_efficiency=0.25"));
    assert_true(predicted(made->profile, LIBRARY, 2).value > predicted(base, LIBRARY, 2).value);
    assert_follows_model(made, LIBRARY, 1e-9);
    assert_follows_model(made, PING, 1e-12);
}

TEST(a_curve_that_cannot_be_moved_is_dropped)
{
    g_autoptr(lf_profile) base = calibrated(1);
    base->tiers[0].bandwidth_bytes_ps = lf_nominal_parameter(NAN);
    g_autoptr(lf_derivation) made = derive(base, NULL, SETTINGS("tiers.0.bandwidth_bytes_ps=50e9"));
    assert_int_equal(made->dropped->len, 3);
    assert_int_equal(curve_of(made, 0)->shape.tier, 1);
}

TEST(a_what_if_that_is_undone_gives_the_measured_times)
{
    g_autoptr(lf_profile) base = calibrated(4);
    g_autoptr(lf_derivation) there = derive(
        base, "8x8x2", SETTINGS("tiers.0.oversubscription=1", "tiers.0.comm_efficiency=0.9"));
    g_autoptr(lf_derivation) back =
        derive(there->profile, NULL,
               SETTINGS("tiers.0.oversubscription=4", "tiers.0.comm_efficiency=0.5"));
    assert_int_equal(back->kept, 4);
    assert_near(predicted(back->profile, LIBRARY, 2).value, predicted(base, LIBRARY, 2).value, 0);
}

TEST(tiers_come_and_go_at_the_outside)
{
    g_autoptr(lf_profile) base = calibrated(1);
    g_autoptr(lf_derivation) pods = derive(base, "3x4x8x2", NULL);
    assert_int_equal(pods->profile->grid.network_dimensions, 2);
    assert_int_equal(lf_tier_source(&pods->profile->tiers[0]), LF_SOURCE_ASSUMED);
    assert_string_equal(pods->profile->tiers[1].name, "roce");
    assert_string_equal(lf_shape_label(&curve_of(pods, PING)->shape).text, "1x2x1x1");
    assert_near(lf_measured_network(pods->profile).tiers[2].bandwidth_bytes_ps, 196e9, 0);

    g_autoptr(lf_derivation) server = derive(base, "8x2", NULL);
    assert_int_equal(server->profile->grid.network_dimensions, 0);
    assert_int_equal(server->dropped->len, 3);
    assert_string_equal(lf_shape_label(&curve_of(server, 0)->shape).text, "8x2");

    g_autoptr(lf_derivation) smaller = derive(base, "2x4x2", NULL);
    assert_int_equal(smaller->kept, 1);
}

TEST(values_may_be_written_as_people_write_them)
{
    g_autoptr(lf_profile) base = calibrated(1);
    g_autoptr(lf_derivation) made = derive(
        base, NULL,
        SETTINGS("tiers.roce.bandwidth_bytes_ps = 50GB/s", "tiers.0.oversubscription=2.5:1",
                 "tiers.0.planes_down=1", "tiers.0.planes=4", "tiers.0.name=400",
                 "static_cost.comm_op_cost_s=3us", "mma_ops.fp8=1e15", "memory_size_bytes=96GiB"));
    const lf_profile *profile = made->profile;
    assert_near(lf_network_of(profile).tiers[0].bandwidth_bytes_ps, 37.5e9, 1e-12);
    assert_near(profile->tiers[0].oversubscription.estimate.value, 2.5, 0);
    assert_string_equal(profile->tiers[0].name, "400");
    assert_near(profile->comm_op_cost_s.estimate.value, 3e-6, 1e-12);
    assert_int_equal(profile->comm_op_cost_s.source, LF_SOURCE_ASSUMED);
    assert_near(profile->mma_ops[LF_DTYPE_FP8], 1e15, 0);
    assert_near(profile->memory_size_bytes, 96.0 * (1 << 30), 0);
}

TEST(a_bad_setting_is_refused_by_name)
{
    static const char *const cases[][2] = {
        {"", "KEY=VALUE"},
        {"=1", "unknown key"},
        {"tiers.=1", "unknown key"},
        {"tiers.0.latency=1", "tiers.0.latency_s"},
        {"tiers.3.latency_s=1", "tiers 0 to 2"},
        {"tiers.0.latency_s=-1", "tiers.0.latency_s"},
        {"tiers.0.latency_s=nan", "tiers.0.latency_s"},
        {"tiers.0.bandwidth_bytes_ps=0", "tiers.0.bandwidth_bytes_ps"},
        {"tiers.0.bandwidth_bytes_ps=200Gb/s", "not bits"},
        {"tiers.0.oversubscription=0.25", "at least 1"},
        {"tiers.0.planes_down=1", "tiers.0.planes_down"},
        {"tiers.0.planes=1.5", "tiers.0.planes"},
        {"tiers.0.rails=yes", "spine"},
        {"tiers.2.rails=spine", "no rails"},
        {"tiers.0.source=measured", "cannot be set"},
        {"stand_in=false", "cannot be set"},
        {"grid=4x8x2", "--grid"},
    };
    g_autoptr(lf_profile) base = calibrated(1);
    g_autoptr(GError) error = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_null(try_derive(base, NULL, SETTINGS(cases[i][0]), &error));
        assert_refused(error, cases[i][1]);
    }
    assert_null(try_derive(
        base, NULL, SETTINGS("comm_static_cost_s=0", "static_cost.comm_op_cost_s=1"), &error));
    assert_refused(error, "set twice");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_set_is_assumed_and_the_rest_stays_measured),
        cmocka_unit_test(more_nodes_change_no_curve),
        cmocka_unit_test(curves_follow_the_links_and_keep_the_overhead_of_the_library),
        cmocka_unit_test(it_says_which_curves_moved),
        cmocka_unit_test(an_efficiency_moves_collectives_and_no_ping_pong),
        cmocka_unit_test(a_curve_that_cannot_be_moved_is_dropped),
        cmocka_unit_test(a_what_if_that_is_undone_gives_the_measured_times),
        cmocka_unit_test(tiers_come_and_go_at_the_outside),
        cmocka_unit_test(values_may_be_written_as_people_write_them),
        cmocka_unit_test(a_bad_setting_is_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
