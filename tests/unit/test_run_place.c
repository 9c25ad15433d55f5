#include "runs/run.h"
#include "tests/support/testing.h"

static lf_run *run_of(const char *group_text, int nodes, const char *stated_grid)
{
    lf_run *run = lf_run_new();
    g_autofree lf_group *group = lf_group_parse(group_text, NULL);
    lf_run_add(run, &(lf_sample){.group = group, .nodes = nodes, .file = "run.csv", .line = 7});
    if (stated_grid) {
        lf_facts_set(run->facts, LF_FACT_GRID, stated_grid);
    }
    return run;
}

static char *placed(const char *group, int nodes, const char *from, const char *to, GError **error)
{
    g_autoptr(lf_run) run = run_of(group, nodes, from);
    lf_grid grid;
    assert_true(lf_grid_parse(to, &grid, NULL));
    return lf_run_place(run, &grid, error) ? lf_group_format(lf_run_sample(run, 0)->group) : NULL;
}

TEST(ranks_keep_their_node_on_another_grid)
{
    static const struct {
        const char *group;
        int nodes;
        const char *from, *to, *want;
    } cases[] = {
        {"0 1", 2, NULL, "2x8x2", "0 16"},       {"0 1", 1, NULL, "2x8x2", "0 1"},
        {"0-7", 2, NULL, "48x8x2", "0-3 16-19"}, {"0-7", 2, NULL, "8", "0-7"},
        {"0 2", 0, "2x2", "2x8x2", "0 16"},      {"1 7", 0, "2x2x2", "8x8x2", "1 19"},
        {"0 16", 0, NULL, "2x8x2", "0 16"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *got =
            placed(cases[i].group, cases[i].nodes, cases[i].from, cases[i].to, NULL);
        assert_string_equal(got, cases[i].want);
    }
}

TEST(what_does_not_fit_is_refused_with_its_line)
{
    GError *error = NULL;
    assert_null(placed("0 32", 0, NULL, "2x8x2", &error));
    assert_refused(error, "run.csv:7: rank 32 is beyond");
    assert_null(placed("0-5", 3, NULL, "2x8x2", &error));
    assert_refused(error, "do not fit the 2x8x2 grid");
    assert_null(placed("0 32", 0, "4x8x2", "2x8x2", &error));
    assert_refused(error, "has no place on the 2x8x2 grid");
}

TEST(one_stand_in_or_unfinished_part_marks_the_whole)
{
    g_autoptr(lf_run) run = run_of("0 1", 0, "2x2");
    g_autoptr(lf_run) other = run_of("0 1", 0, "2x2");
    lf_facts_set(run->facts, LF_FACT_STAND_IN, "no");
    lf_facts_set(run->facts, LF_FACT_FINISHED, "no");
    lf_facts_set(run->facts, LF_FACT_HOSTS, "a");
    lf_facts_set(other->facts, LF_FACT_STAND_IN, "yes");
    lf_facts_set(other->facts, LF_FACT_FINISHED, "yes");
    lf_facts_set(other->facts, LF_FACT_HOSTS, "b");
    assert_true(lf_run_append(run, other, NULL) && lf_run_append(run, other, NULL));
    assert_string_equal(lf_facts_get(run->facts, LF_FACT_STAND_IN), "yes");
    assert_string_equal(lf_facts_get(run->facts, LF_FACT_FINISHED), "no");
    assert_string_equal(lf_facts_get(run->facts, LF_FACT_HOSTS), "a; b");
    assert_int_equal(lf_run_sample(run, 2)->launch, 2);
}

TEST(a_run_of_one_tier_warns_when_it_is_spread_over_several)
{
    static const struct {
        const char *from, *to;
        guint warnings;
    } cases[] = {
        {"8", "2x8x2", 1}, {"8", "8", 0}, {"8", "16", 0}, {"2x4", "2x8x2", 0}, {NULL, "2x8x2", 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(lf_run) run = run_of("0 1", 0, cases[i].from);
        lf_grid grid;
        assert_true(lf_grid_parse(cases[i].to, &grid, NULL) && lf_run_place(run, &grid, NULL));
        assert_int_equal(run->warnings->len, cases[i].warnings);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_keep_their_node_on_another_grid),
        cmocka_unit_test(what_does_not_fit_is_refused_with_its_line),
        cmocka_unit_test(one_stand_in_or_unfinished_part_marks_the_whole),
        cmocka_unit_test(a_run_of_one_tier_warns_when_it_is_spread_over_several),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
