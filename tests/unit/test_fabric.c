#include "profiles/calibration.h"
#include "profiles/registry.h"
#include "sim/network/fabric/algorithms.h"
#include "tests/support/testing.h"

#define MIB 1048576.0
#define ROCE_BYTES_PS 24.5e9
#define ROCE_S 5.5e-6

/* The simulated fabric: nominal links, with no static cost and an efficiency of 1. */
static lf_profile *bare_profile(int nodes)
{
    lf_profile *profile = lf_profile_open(LF_DEFAULT_PROFILE "@nominal", NULL);
    profile->grid.extent[0] = nodes;
    profile->comm_op_cost_s.estimate.value = 0;
    for (int tier = 0; tier < profile->grid.dimensions; tier++) {
        profile->tiers[tier].comm_efficiency.estimate.value = 1;
    }
    return profile;
}

static double seconds_of(const lf_profile *profile, const char *group_text, lf_transfer transfer)
{
    g_autofree lf_group *group = lf_group_parse(group_text, NULL);
    transfer.group = group;
    assert_true(lf_group_shape(group, &profile->grid, &transfer.shape, NULL));
    lf_prediction prediction;
    return lf_predict(profile, &transfer, LF_ALL_LAUNCHES, &prediction, NULL)
               ? prediction.time_s.value
               : NAN;
}

static lf_transfer all_reduce(lf_algorithm algorithm, double bytes)
{
    return (lf_transfer){.op = LF_OP_ALL_REDUCE, .algorithm = algorithm, .bytes = bytes};
}

static const lf_transfer ping = {
    .op = LF_OP_PINGPONG, .algorithm = LF_ALGORITHM_RING, .bytes = MIB};

TEST(all_reduce_takes_what_simgrid_took)
{
    static const struct {
        int nodes;
        double ratio;
        double bytes;
        double us[3];
    } cases[] = {
        {2, 1, 128, {341.01, 7.21, 26.00}},
        {2, 1, MIB, {423.92, 70.73, 38.71}},
        {2, 1, 16 * MIB, {1667.77, 1023.68, 229.30}},
        {2, 4, MIB, {423.92, 199.13, 46.73}},
        {6, 4, 0.375 * MIB, {1076.76, 288.28, 77.31}},
        {48, 1, 0.75 * MIB, {8501.11, 280.44, 543.45}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(lf_profile) profile = bare_profile(cases[i].nodes);
        g_autofree char *group = g_strdup_printf("0-%d", 16 * cases[i].nodes - 1);
        profile->tiers[0].oversubscription.estimate.value = cases[i].ratio;
        double least_us = INFINITY;
        for (lf_algorithm way = LF_ALGORITHM_RING; way <= LF_ALGORITHM_HIERARCHICAL; way++) {
            double us = cases[i].us[way - LF_ALGORITHM_RING];
            assert_near(seconds_of(profile, group, all_reduce(way, cases[i].bytes)), us / 1e6,
                        1e-3);
            least_us = fmin(least_us, us);
        }
        assert_near(seconds_of(profile, group, all_reduce(LF_ALGORITHM_AUTO, cases[i].bytes)),
                    least_us / 1e6, 1e-3);
    }
}

TEST(doubling_on_misaligned_groups_takes_what_simgrid_took)
{
    static const struct {
        const char *group;
        int boards;
        lf_rails rails;
        lf_op op;
        double bytes;
        double us;
    } cases[] = {
        {"5-50", 8, LF_RAILS_NONE, LF_OP_ALL_REDUCE, 262200, 172.33},
        {"5-50", 8, LF_RAILS_NONE, LF_OP_ALL_GATHER, 4096, 66.41},
        {"0-63:3", 8, LF_RAILS_NONE, LF_OP_ALL_GATHER, 4096, 34.98},
        {"0-39", 8, LF_RAILS_NONE, LF_OP_REDUCE_SCATTER, 262240, 66.83},
        {"0-17", 3, LF_RAILS_NONE, LF_OP_ALL_REDUCE, 16777224, 7430.77},
        {"0-17", 3, LF_RAILS_NONE, LF_OP_REDUCE_SCATTER, 262152, 61.80},
        {"0-17", 3, LF_RAILS_FORWARD, LF_OP_ALL_REDUCE, 1048608, 238.86},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(lf_profile) profile = bare_profile(4);
        profile->grid.extent[1] = cases[i].boards;
        profile->tiers[0].oversubscription.estimate.value = 4;
        profile->tiers[0].rails = cases[i].rails;
        lf_transfer transfer = {
            .op = cases[i].op, .algorithm = LF_ALGORITHM_DOUBLING, .bytes = cases[i].bytes};
        assert_near(seconds_of(profile, cases[i].group, transfer), cases[i].us / 1e6, 0.01);
    }
}

TEST(a_memo_changes_no_time)
{
    g_autoptr(lf_profile) profile = bare_profile(13);
    profile->tiers[0].oversubscription.estimate.value = 4;
    lf_group_memo memo = {0};
    for (lf_op op = LF_OP_ALL_REDUCE; op <= LF_OP_ALL_TO_ALL; op++) {
        for (int power = 4; power < 30; power += 8) {
            lf_transfer plain = {.op = op, .algorithm = LF_ALGORITHM_AUTO, .bytes = exp2(power)};
            lf_transfer kept = plain;
            kept.memo = &memo;
            assert_near(seconds_of(profile, "0-199", kept), seconds_of(profile, "0-199", plain), 0);
        }
    }
    assert_non_null(memo.steps);
    lf_group_memo_clear(&memo);
}

TEST(only_the_bytes_that_leave_a_node_pay_for_the_network)
{
    g_autoptr(lf_profile) profile = bare_profile(3);
    lf_transfer transfer = {.op = LF_OP_ALL_TO_ALL, .algorithm = LF_ALGORITHM_AUTO, .bytes = 48e6};
    assert_near(seconds_of(profile, "0-47", transfer),
                (0.2e-6 + 1e6 / 224e9) + 14 * (0.5e-6 + 1e6 / 196e9) +
                    32 * (ROCE_S + 1e6 / ROCE_BYTES_PS),
                1e-12);
}

TEST(an_uplink_bites_once_concurrent_groups_fill_it)
{
    g_autoptr(lf_profile) profile = bare_profile(4);
    profile->tiers[0].oversubscription.estimate.value = 4;
    static const int slowdown[][2] = {{1, 1}, {4, 1}, {8, 2}, {16, 4}, {32, 4}};
    for (size_t i = 0; i < G_N_ELEMENTS(slowdown); i++) {
        lf_transfer transfer = all_reduce(LF_ALGORITHM_DOUBLING, MIB);
        transfer.concurrent = slowdown[i][0];
        assert_near(seconds_of(profile, "0 16", transfer),
                    ROCE_S + slowdown[i][1] * MIB / ROCE_BYTES_PS, 1e-12);
    }
}

TEST(rails_spare_traffic_between_dies_of_one_index)
{
    g_autoptr(lf_profile) profile = bare_profile(2);
    double plain_s = seconds_of(profile, "0-31", all_reduce(LF_ALGORITHM_HIERARCHICAL, MIB));
    profile->tiers[0].rails = LF_RAILS_SPINE;
    profile->tiers[0].oversubscription.estimate.value = 4;
    profile->tiers[0].cross_rail_latency_s.estimate.value = 2e-6;
    assert_near(seconds_of(profile, "0-31", all_reduce(LF_ALGORITHM_HIERARCHICAL, MIB)), plain_s,
                0);
    assert_near(seconds_of(profile, "0 18", ping), ROCE_S + 2e-6 + 2 * MIB / ROCE_BYTES_PS, 1e-12);

    profile->tiers[0].rails = LF_RAILS_FORWARD;
    profile->tiers[0].cross_rail_latency_s.estimate.value = 0;
    assert_near(seconds_of(profile, "0 18", ping), ROCE_S + 0.5e-6 + MIB / ROCE_BYTES_PS, 1e-12);
    assert_near(seconds_of(profile, "0 17", ping), ROCE_S + 0.2e-6 + MIB / ROCE_BYTES_PS, 1e-12);
}

TEST(planes_that_are_down_take_their_share_of_the_bandwidth)
{
    g_autoptr(lf_profile) profile = bare_profile(2);
    profile->tiers[0].planes = 7;
    profile->tiers[0].planes_down = 2;
    double want_s = ROCE_S + MIB / (ROCE_BYTES_PS * 5 / 7);
    assert_near(seconds_of(profile, "0 16", ping), want_s, 1e-12);
    assert_near(seconds_of(profile, "0 16", (lf_transfer){.bytes = MIB}), want_s, 1e-12);
}

TEST(a_full_mesh_gives_a_group_the_links_between_its_members)
{
    g_autoptr(lf_profile) profile = bare_profile(2);
    profile->tiers[1].type = LF_TIER_FULL_MESH;
    assert_near(seconds_of(profile, "0-6:2", all_reduce(LF_ALGORITHM_RING, MIB)),
                6 * (0.5e-6 + MIB / 4 / (196e9 * 3 / 15)), 1e-12);
}

TEST(the_order_of_a_group_does_not_matter)
{
    g_autoptr(lf_profile) profile = bare_profile(2);
    profile->tiers[0].oversubscription.estimate.value = 16;
    lf_transfer transfer = all_reduce(LF_ALGORITHM_RING, MIB);
    assert_near(seconds_of(profile, "17 0 16 1 18", transfer),
                8 * (ROCE_S + MIB / 5 / ROCE_BYTES_PS), 1e-12);
}

TEST(only_a_tier_in_use_need_be_known)
{
    g_autoptr(lf_profile) profile = bare_profile(2);
    profile->tiers[1].latency_s = lf_nominal_parameter(NAN);
    for (lf_algorithm way = LF_ALGORITHM_RING; way <= LF_ALGORITHM_AUTO; way++) {
        assert_true(isnan(seconds_of(profile, "0-31", all_reduce(way, MIB))));
        assert_true(isnan(seconds_of(profile, "0-20", all_reduce(way, MIB))));
        assert_true(seconds_of(profile, "0 1 16 17", all_reduce(way, MIB)) > 0);
    }
}

TEST(the_library_pays_for_an_uplink_what_the_best_algorithm_pays)
{
    g_autoptr(lf_profile) open = bare_profile(8);
    g_autoptr(lf_profile) narrow = bare_profile(8);
    narrow->tiers[0].oversubscription.estimate.value = 4;
    for (lf_op op = LF_OP_ALL_REDUCE; op <= LF_OP_ALL_TO_ALL; op++) {
        lf_transfer library = {.op = op, .bytes = 256 * MIB};
        lf_transfer nested = {.op = op, .bytes = 256 * MIB, .algorithm = LF_ALGORITHM_HIERARCHICAL};
        assert_near(seconds_of(narrow, "0-127", library) - seconds_of(open, "0-127", library),
                    seconds_of(narrow, "0-127", nested) - seconds_of(open, "0-127", nested), 0.01);
    }
}

static lf_fabric random_fabric(GRand *random, lf_shape *shape)
{
    lf_fabric fabric = {.grid.dimensions = g_rand_int_range(random, 1, 5)};
    fabric.grid.network_dimensions = g_rand_int_range(random, 0, fabric.grid.dimensions + 1);
    *shape = (lf_shape){.ranks = 1};
    for (int tier = fabric.grid.dimensions - 1; tier >= 0; tier--) {
        fabric.grid.extent[tier] = g_rand_int_range(random, 2, 7);
        shape->span[tier] = g_rand_int_range(random, 1, fabric.grid.extent[tier] + 1);
        shape->ranks *= shape->span[tier];
        shape->tier = shape->span[tier] > 1 ? tier : shape->tier;
        fabric.tiers[tier] = (lf_fabric_tier){
            .latency_s = g_rand_double_range(random, 1e-7, 1e-5),
            .bandwidth_bytes_ps = g_rand_double_range(random, 1e10, 2e11),
            .efficiency = 1,
            .uplink_ratio = g_rand_boolean(random) ? 1 : g_rand_double_range(random, 1, 8),
            .spine_ratio = g_rand_boolean(random) ? 1 : g_rand_double_range(random, 1, 8),
            .cross_rail_latency_s = g_rand_double_range(random, 0, 3e-6),
            .forwards = g_rand_boolean(random),
        };
    }
    return fabric;
}

static void compare_algorithms(const lf_members *closed, const lf_members *walked)
{
    for (lf_op op = LF_OP_ALL_REDUCE; op <= LF_OP_ALL_GATHER; op++) {
        assert_near(lf_ring_seconds(closed, op, MIB), lf_ring_seconds(walked, op, MIB), 1e-9);
        assert_near(lf_doubling_seconds(closed, op, MIB), lf_doubling_seconds(walked, op, MIB),
                    1e-9);
        assert_near(lf_hierarchical_seconds(closed, op, MIB),
                    lf_hierarchical_seconds(walked, op, MIB), 1e-9);
    }
    assert_near(lf_pairwise_seconds(closed, MIB), lf_pairwise_seconds(walked, MIB), 1e-9);
}

TEST(closed_forms_agree_with_following_every_message)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    for (int trial = 0; trial < 2000; trial++) {
        lf_transfer transfer = {.op = LF_OP_ALL_REDUCE,
                                .concurrent = g_rand_int_range(random, 1, 4)};
        lf_fabric fabric = random_fabric(random, &transfer.shape);
        g_auto(lf_members) closed;
        lf_members_init(&closed, &fabric, &transfer);
        g_auto(lf_members) walked = closed;
        walked.ranks = g_new(int, (size_t)closed.size);
        for (int i = 0; i < closed.size; i++) {
            walked.ranks[i] = lf_member_rank(&closed, i);
        }
        compare_algorithms(&closed, &walked);
    }
}

TEST(a_party_in_doubling_stands_for_its_members)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    for (int trial = 0; trial < 2000; trial++) {
        lf_transfer transfer = {.op = LF_OP_ALL_REDUCE};
        lf_fabric fabric = random_fabric(random, &transfer.shape);
        for (int tier = 0; tier < fabric.grid.dimensions; tier++) {
            fabric.grid.extent[tier] = tier == 0 ? 7 : 1 << g_rand_int_range(random, 1, 3);
            if (tier > 1) {
                fabric.tiers[tier].uplink_ratio = fabric.tiers[tier].spine_ratio = 1;
                fabric.tiers[tier].forwards = false;
            }
        }
        int stride = 1 << g_rand_int_range(random, 0, 2);
        int room = lf_grid_ranks(&fabric.grid) / stride;
        int first = g_rand_int_range(random, 0, room - 1);
        int size = g_rand_int_range(random, 2, room - first + 1);
        g_autofree lf_group *group = lf_group_strided(first * stride, size, stride);
        transfer.group = group;
        assert_true(lf_group_shape(group, &fabric.grid, &transfer.shape, NULL));
        g_auto(lf_members) parties;
        lf_members_init(&parties, &fabric, &transfer);
        lf_members each = parties;
        each.block[transfer.shape.tier] = 1;
        for (lf_op op = LF_OP_ALL_REDUCE; parties.ranks && op <= LF_OP_REDUCE_SCATTER; op++) {
            assert_near(lf_doubling_seconds(&parties, op, MIB), lf_doubling_seconds(&each, op, MIB),
                        1e-3);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_reduce_takes_what_simgrid_took),
        cmocka_unit_test(doubling_on_misaligned_groups_takes_what_simgrid_took),
        cmocka_unit_test(a_memo_changes_no_time),
        cmocka_unit_test(only_the_bytes_that_leave_a_node_pay_for_the_network),
        cmocka_unit_test(an_uplink_bites_once_concurrent_groups_fill_it),
        cmocka_unit_test(rails_spare_traffic_between_dies_of_one_index),
        cmocka_unit_test(planes_that_are_down_take_their_share_of_the_bandwidth),
        cmocka_unit_test(a_full_mesh_gives_a_group_the_links_between_its_members),
        cmocka_unit_test(the_order_of_a_group_does_not_matter),
        cmocka_unit_test(only_a_tier_in_use_need_be_known),
        cmocka_unit_test(the_library_pays_for_an_uplink_what_the_best_algorithm_pays),
        cmocka_unit_test(closed_forms_agree_with_following_every_message),
        cmocka_unit_test(a_party_in_doubling_stands_for_its_members),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
