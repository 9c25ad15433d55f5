#include "bench/plan/groups.h"
#include "tests/support/testing.h"

#include <string.h>

enum { MOST = 768 };

static lf_placement *try_place(const char *grid_text, const lf_seat *seats, int ranks,
                               GError **error)
{
    lf_grid grid;
    assert_true(lf_grid_parse(grid_text, &grid, NULL));
    return lf_place(&grid, seats, ranks, error);
}

static lf_placement *place_in_blocks(const char *grid, int ranks, int per_host)
{
    lf_seat seats[MOST];
    for (int rank = 0; rank < ranks; rank++) {
        seats[rank] = (lf_seat){rank / per_host, LF_UNKNOWN, LF_UNKNOWN};
    }
    return try_place(grid, seats, ranks, NULL);
}

static void assert_positions(const char *grid, const lf_seat *seats, int ranks, const int *want,
                             const char *basis)
{
    g_autoptr(lf_placement) placement = try_place(grid, seats, ranks, NULL);
    assert_non_null(placement);
    assert_memory_equal(placement->position, want, (size_t)ranks * sizeof *want);
    assert_string_equal(placement->basis, basis);
}

static char *list_of(GPtrArray *groups)
{
    GString *text = g_string_new("|");
    for (guint i = 0; i < groups->len; i++) {
        g_autofree char *group = lf_group_format(groups->pdata[i]);
        g_string_append_printf(text, "%s|", group);
    }
    g_ptr_array_unref(groups);
    return g_string_free(text, false);
}

TEST(ranks_dealt_round_the_hosts_land_by_host)
{
    const lf_seat seats[] = {{0, -1, -1}, {1, -1, -1}, {0, -1, -1}, {1, -1, -1}};
    assert_positions("2x8x2", seats, 4, (const int[]){0, 16, 1, 17}, "local rank");
    assert_positions("8", seats, 4, (const int[]){0, 2, 1, 3}, "local rank");
}

TEST(visible_devices_keep_their_boards)
{
    const lf_seat seats[] = {{0, 6, -1}, {0, 1, -1}, {0, 2, -1}, {0, 7, -1}};
    assert_positions("2x8x2", seats, 4, (const int[]){6, 1, 2, 7}, "physical device id");
}

TEST(ids_beyond_a_small_grid_wrap_or_are_ordered)
{
    const lf_seat upper[] = {{0, 4, -1}, {0, 5, -1}, {0, 7, -1}};
    assert_positions("2x2x2", upper, 3, (const int[]){0, 1, 3}, "physical device id");
    const lf_seat clashing[] = {{0, 4, -1}, {0, 0, -1}};
    assert_positions("2x4", clashing, 2, (const int[]){1, 0}, "order of device ids");
}

TEST(the_link_type_overrules_the_ids)
{
    const lf_seat agreeing[] = {{0, 2, 2}, {0, 3, 2}, {0, 5, 5}};
    assert_positions("2x8x2", agreeing, 3, (const int[]){2, 3, 5},
                     "physical device id and link type");
    const lf_seat crossed[] = {{0, 0, 0}, {0, 1, 1}, {0, 2, 0}, {0, 3, 1}};
    assert_positions("2x8x2", crossed, 4, (const int[]){0, 2, 1, 3}, "link type");
}

TEST(a_job_that_does_not_fit_is_refused)
{
    g_autoptr(GError) error = NULL;
    const lf_seat one_host[] = {{0, -1, -1}, {0, -1, -1}, {0, -1, -1}};
    assert_null(try_place("2", one_host, 3, &error));
    assert_refused(error, "3 ranks do not fit the grid 2");
    assert_null(try_place("2x2", one_host, 3, &error));
    assert_refused(error, "3 ranks are on one host, but a server of the grid 2x2 holds 2");
    const lf_seat three_hosts[] = {{0, -1, -1}, {1, -1, -1}, {2, -1, -1}};
    assert_null(try_place("2x8x2", three_hosts, 3, &error));
    assert_refused(error, "more hosts than the 2");
}

TEST(a_tournament_has_every_pair_once)
{
    for (int players = 1; players <= 33; players++) {
        g_autofree int *met = g_new0(int, (size_t)(players * players));
        assert_true(lf_tournament_steps(players) <= players);
        for (int step = 0; step < lf_tournament_steps(players); step++) {
            for (int player = 0; player < players; player++) {
                int partner = lf_tournament_partner(players, step, player);
                if (partner != LF_VACANT) {
                    assert_int_equal(lf_tournament_partner(players, step, partner), player);
                    met[player * players + partner]++;
                }
            }
        }
        for (int i = 0; i < players * players; i++) {
            assert_int_equal(met[i], i / players != i % players);
        }
    }
}

TEST(four_ranks_on_one_host_reach_two_tiers)
{
    g_autoptr(lf_placement) placement = place_in_blocks("2x8x2", 4, 4);
    const char *const want[] = {"|", "|0 2|1 3|", "|0 1|2 3|"};
    for (int tier = 0; tier < 3; tier++) {
        g_autofree char *pairs = list_of(lf_sample_pairs(placement, tier));
        assert_string_equal(pairs, want[tier]);
    }
    g_autofree char *groups = list_of(lf_sample_groups(placement, MOST));
    assert_string_equal(groups, "|0 1|0-3|0 2|");
}

TEST(groups_are_those_of_tensor_data_and_expert_parallelism)
{
    g_autoptr(lf_placement) placement = place_in_blocks("2x8x2", 32, 16);
    g_autofree char *groups = list_of(lf_sample_groups(placement, MOST));
    const char *const wanted[] = {"|0-5|",    "|0-7|",  "|0-15|",  "|0-31|",
                                  "|0-14:2|", "|0 16|", "|0-30:2|"};
    for (size_t i = 0; i < G_N_ELEMENTS(wanted); i++) {
        assert_contains(groups, wanted[i]);
    }
}

TEST(the_sample_hardly_grows_with_the_cluster)
{
    g_autoptr(lf_placement) small = place_in_blocks("2x8x2", 32, 16);
    g_autoptr(lf_placement) large = place_in_blocks("48x8x2", MOST, 16);
    g_autoptr(GPtrArray) few = lf_sample_groups(small, MOST);
    g_autoptr(GPtrArray) many = lf_sample_groups(large, MOST);
    assert_true(many->len < 2 * few->len);
    g_autofree char *groups = list_of(g_steal_pointer(&many));
    assert_contains(groups, "|0-767|");
}

TEST(servers_cabled_port_to_port_are_swept_where_they_connect)
{
    g_autoptr(lf_placement) placement = place_in_blocks("2x2", 4, 2);
    lf_placement_cut(placement, 0, 2);
    lf_placement_cut(placement, 3, 1);
    g_autofree char *pairs = list_of(lf_sample_pairs(placement, 0));
    assert_string_equal(pairs, "|0 3|1 2|");
    g_autofree char *groups = list_of(lf_sample_groups(placement, MOST));
    assert_contains(groups, "|0 3|");
    assert_null(strstr(groups, "|0-3|"));
    assert_null(strstr(groups, "|0 2|"));
}

TEST(crossing_pairs_are_disjoint_and_on_the_rail_asked_for)
{
    g_autoptr(lf_placement) placement = place_in_blocks("8x8x2", 80, 16);
    for (int cross = 0; cross < 2; cross++) {
        g_autoptr(GPtrArray) pairs = lf_crossing_pairs(placement, 0, cross);
        assert_int_equal(pairs->len, 32);
        int uses[80] = {0};
        for (guint i = 0; i < pairs->len; i++) {
            const int *pair = ((const lf_group *)pairs->pdata[i])->ranks;
            assert_int_equal(pair[1] / 16, pair[0] / 16 + 1);
            assert_int_equal(pair[0] % 16 != pair[1] % 16, cross);
            assert_int_equal(uses[pair[0]]++ + uses[pair[1]]++, 0);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_dealt_round_the_hosts_land_by_host),
        cmocka_unit_test(visible_devices_keep_their_boards),
        cmocka_unit_test(ids_beyond_a_small_grid_wrap_or_are_ordered),
        cmocka_unit_test(the_link_type_overrules_the_ids),
        cmocka_unit_test(a_job_that_does_not_fit_is_refused),
        cmocka_unit_test(a_tournament_has_every_pair_once),
        cmocka_unit_test(four_ranks_on_one_host_reach_two_tiers),
        cmocka_unit_test(groups_are_those_of_tensor_data_and_expert_parallelism),
        cmocka_unit_test(the_sample_hardly_grows_with_the_cluster),
        cmocka_unit_test(servers_cabled_port_to_port_are_swept_where_they_connect),
        cmocka_unit_test(crossing_pairs_are_disjoint_and_on_the_rail_asked_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
