#include "profiles/registry.h"
#include "runs/retest.h"
#include "tests/support/noisy_fabric.h"
#include "tests/support/testing.h"

#include <gsl/gsl_errno.h>

/* tests/perf/verdicts.sh runs many more. */
enum { TRIALS = 100 };

static lf_links *judge(noisy_scan scan)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(11);
    return judge_scan(&scan, random);
}

static noisy_scan scan_with(const char *grid, planted_fault fault)
{
    noisy_scan scan = usual_scan();
    scan.grid = grid;
    scan.faults[0] = fault;
    return scan;
}

static noisy_scan typed(noisy_scan scan, lf_op op, int repeats)
{
    scan.retest = false;
    scan.op = op;
    scan.repeats = repeats;
    scan.within = 0.01;
    return scan;
}

static planted_fault slow_ranks(int first, int last, int tier, double slowdown)
{
    planted_fault fault = slow_port(first, tier, slowdown);
    fault.last = last;
    return fault;
}

static const lf_symptom *first_symptom(const lf_links *links)
{
    return &g_array_index(g_array_index(links->suspects, lf_suspect, 0).symptoms, lf_symptom, 0);
}

static void assert_names(const lf_links *links, const char *expected)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < links->suspects->len; i++) {
        const lf_suspect *suspect = &g_array_index(links->suspects, lf_suspect, i);
        g_autofree char *ranks = lf_group_format(suspect->ranks);
        g_string_append_printf(names, "%s%s %s", i ? "; " : "",
                               lf_suspect_kind_names[suspect->kind], ranks);
    }
    assert_string_equal(names->str, expected);
}

/* From the bench's rows, and from typed ones: one stream a pair, and a few ping-pongs a link. */
static void assert_always_names(noisy_scan scan, const char *expected)
{
    const noisy_scan forms[] = {scan, typed(scan, LF_OP_STREAM, 1), typed(scan, LF_OP_PINGPONG, 4)};
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_autoptr(lf_links) links = judge(forms[i]);
        assert_names(links, expected);
    }
}

TEST(noisy_healthy_scans_name_nothing)
{
    noisy_scan rough = usual_scan();
    rough.outliers = 0.02;
    rough.of_port = 0.02;
    noisy_scan sparse = rough;
    sparse.retest = false;
    sparse.repeats = 3;
    noisy_scan single = usual_scan();
    single.retest = false;
    single.repeats = 1;
    noisy_scan small = usual_scan();
    small.grid = "4";
    const noisy_scan scans[] = {rough, sparse, single, small};
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (size_t i = 0; i < G_N_ELEMENTS(scans); i++) {
        int alarms = 0;
        for (int trial = 0; trial < TRIALS; trial++) {
            g_autoptr(lf_links) links = judge_scan(&scans[i], random);
            alarms += links->suspects->len > 0 || !lf_links_conclusive(links);
        }
        assert_true(alarms <= TRIALS / 100);
    }
}

TEST(a_slow_port_is_a_rank_and_between_two_dies_a_link)
{
    assert_always_names(scan_with("2x8x2", slow_port(17, 0, 1.25)), "rank 17");
    assert_always_names(scan_with("2x8x2", slow_port(6, 1, 1.25)), "rank 6");
    assert_always_names(scan_with("2x8x2", slow_port(31, 2, 1.25)), "link 30 31");
    assert_always_names(scan_with("2x8x2", slow_port(0, -1, 1.25)), "rank 0");
    assert_always_names(scan_with("8", slow_port(5, -1, 1.5)), "rank 5");
    assert_always_names(scan_with("4", slow_port(2, -1, 2)), "rank 2");
}

TEST(a_lone_cell_is_a_link)
{
    assert_always_names(scan_with("2x8x2", slow_link(3, 20, 1.3)), "link 3 20");
    assert_always_names(scan_with("4", slow_link(0, 3, 2)), "link 0 3");
}

TEST(a_node_is_slow_inside_too_and_an_uplink_only_to_other_nodes)
{
    assert_always_names(scan_with("2x8x2", slow_ranks(16, 31, -1, 1.3)), "node 16-31");
    assert_always_names(scan_with("3x4x2", slow_ranks(8, 15, -1, 1.3)), "node 8-15");
    assert_always_names(scan_with("3x4x2", slow_ranks(8, 15, 0, 1.3)), "uplink 8-15");
    assert_always_names(scan_with("6x2", slow_ranks(4, 5, -1, 1.5)), "node 4 5");
}

TEST(several_faults_are_each_named_the_slowest_first)
{
    noisy_scan scan = scan_with("2x8x2", slow_port(17, 0, 2));
    scan.faults[1] = slow_port(18, 0, 1.7);
    scan.faults[2] = slow_port(4, 1, 1.5);
    scan.faults[3] = slow_link(2, 30, 1.3);
    assert_always_names(scan, "rank 17; rank 18; rank 4; link 2 30");
}

TEST(the_slow_direction_is_named)
{
    for (lf_direction direction = LF_BOTH_WAYS; direction <= LF_RECEIVING; direction++) {
        planted_fault faults[] = {slow_port(17, 0, 1.25), slow_link(3, 20, 1.25)};
        for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
            faults[i].direction = direction;
            g_autoptr(lf_links) links = judge(scan_with("2x8x2", faults[i]));
            assert_names(links, i == 0 ? "rank 17" : "link 3 20");
            assert_int_equal(first_symptom(links)->direction, direction);
            assert_near(first_symptom(links)->slowdown, 1.25, 0.04);
        }
    }
}

TEST(slow_together_and_fast_alone_is_an_uplink_and_hides_no_port)
{
    planted_fault crowding = slow_ranks(8, 15, 0, 3);
    crowding.only_together = true;
    g_autoptr(lf_links) one = judge(scan_with("4x4x2", crowding));
    assert_names(one, "uplink 8-15");
    assert_int_equal(first_symptom(one)->kind, LF_SYMPTOM_CROWDED);
    assert_near(first_symptom(one)->slowdown, 3, 0.05);

    crowding.first = 0;
    noisy_scan scan = scan_with("2x8x2", crowding);
    scan.faults[1] = slow_port(17, 0, 1.25);
    g_autoptr(lf_links) all = judge(scan);
    assert_names(all, "uplink 0-31; rank 17");

    g_autoptr(lf_profile) profile = lf_profile_open_base(LF_DEFAULT_PROFILE, NULL);
    profile->tiers[0].oversubscription.estimate.value = 2;
    lf_links_excuse_oversubscription(all, profile);
    assert_names(all, "uplink 0-31; rank 17");
    profile->tiers[0].oversubscription.estimate.value = 3;
    lf_links_excuse_oversubscription(all, profile);
    assert_names(all, "rank 17");
}

TEST(a_link_or_port_that_is_slow_now_and_then_shows_in_the_tail)
{
    planted_fault faults[] = {slow_link(3, 20, 4), slow_port(17, 0, 4)};
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        faults[i].share = 0.2;
        noisy_scan scan = scan_with("2x8x2", faults[i]);
        scan.outliers = 0.005;
        g_autoptr(lf_links) links = judge(scan);
        assert_names(links, i == 0 ? "link 3 20" : "rank 17");
        assert_int_equal(first_symptom(links)->kind, LF_SYMPTOM_INTERMITTENT);
        assert_near(first_symptom(links)->late_share, 0.2, 0.5);
    }
}

TEST(a_port_that_is_fast_now_and_then_is_not_late_the_rest_of_the_time)
{
    planted_fault lucky = slow_port(17, 0, 0.2);
    lucky.share = 0.3;
    g_autoptr(lf_links) links = judge(scan_with("2x8x2", lucky));
    assert_names(links, "");
}

TEST(a_link_that_is_fast_in_its_retest_is_cleared)
{
    planted_fault burst = slow_link(3, 20, 3);
    burst.only_together = true;
    g_autoptr(lf_links) links = judge(scan_with("2x8x2", burst));
    assert_names(links, "");
    assert_int_equal(links->unconfirmed->len, 0);
}

TEST(many_lone_slow_timings_are_unconfirmed)
{
    noisy_scan scan = typed(usual_scan(), LF_OP_PINGPONG, 1);
    scan.outliers = 0.02;
    g_autoptr(lf_links) links = judge(scan);
    assert_names(links, "");
    assert_true(links->unconfirmed->len > 3);
}

TEST(a_tier_of_two_speeds_is_inconclusive)
{
    planted_fault far_half = {0, 3, 4, 7, -1, LF_BOTH_WAYS, 1.5, 0, false};
    g_autoptr(lf_links) links = judge(scan_with("8", far_half));
    assert_names(links, "");
    assert_false(lf_links_conclusive(links));
}

TEST(the_heat_map_has_every_directed_pair)
{
    g_autoptr(lf_links) links =
        judge(typed(scan_with("2x8x2", slow_link(3, 20, 2)), LF_OP_PINGPONG, 3));
    assert_int_equal(links->pairs->len, 32 * 31);
    for (guint i = 0; i < links->pairs->len; i++) {
        const lf_pair_time *pair = &g_array_index(links->pairs, lf_pair_time, i);
        bool slow = MIN(pair->from, pair->to) == 3 && MAX(pair->from, pair->to) == 20;
        assert_near(pair->relative, slow ? 2 : 1, 0.06);
    }
}

TEST(retests_are_the_slow_the_late_and_controls_through_every_port)
{
    lf_grid grid;
    assert_true(lf_grid_parse("16", &grid, NULL));
    lf_scanned_pair pairs[16 * 15];
    size_t count = 0;
    for (int cell = 0; cell < 16 * 16; cell++) {
        if (cell / 16 != cell % 16) {
            pairs[count++] = (lf_scanned_pair){cell / 16, cell % 16, 1, 1.1};
        }
    }
    pairs[40].median_s = 1.08;
    pairs[77].slowest_s = 2;
    g_autoptr(GArray) chosen = lf_choose_retests(&grid, pairs, count);
    assert_in_range(chosen->len, 2 + 2 * 16, 2 + 3 * 16);
    assert_memory_equal(&g_array_index(chosen, lf_scanned_pair, 0), &pairs[40], sizeof *pairs);
    assert_memory_equal(&g_array_index(chosen, lf_scanned_pair, 1), &pairs[77], sizeof *pairs);
    int sent[16] = {0};
    int received[16] = {0};
    for (guint i = 2; i < chosen->len; i++) {
        sent[g_array_index(chosen, lf_scanned_pair, i).from]++;
        received[g_array_index(chosen, lf_scanned_pair, i).to]++;
    }
    for (int rank = 0; rank < 16; rank++) {
        assert_true(sent[rank] >= 2 && received[rank] >= 2);
    }
}

int main(void)
{
    gsl_set_error_handler_off();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(noisy_healthy_scans_name_nothing),
        cmocka_unit_test(a_slow_port_is_a_rank_and_between_two_dies_a_link),
        cmocka_unit_test(a_lone_cell_is_a_link),
        cmocka_unit_test(a_node_is_slow_inside_too_and_an_uplink_only_to_other_nodes),
        cmocka_unit_test(several_faults_are_each_named_the_slowest_first),
        cmocka_unit_test(the_slow_direction_is_named),
        cmocka_unit_test(slow_together_and_fast_alone_is_an_uplink_and_hides_no_port),
        cmocka_unit_test(a_link_or_port_that_is_slow_now_and_then_shows_in_the_tail),
        cmocka_unit_test(a_port_that_is_fast_now_and_then_is_not_late_the_rest_of_the_time),
        cmocka_unit_test(a_link_that_is_fast_in_its_retest_is_cleared),
        cmocka_unit_test(many_lone_slow_timings_are_unconfirmed),
        cmocka_unit_test(a_tier_of_two_speeds_is_inconclusive),
        cmocka_unit_test(the_heat_map_has_every_directed_pair),
        cmocka_unit_test(retests_are_the_slow_the_late_and_controls_through_every_port),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
