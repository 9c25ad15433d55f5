#include "bench/measure/effort.h"
#include "bench/measure/rows.h"
#include "tests/support/testing.h"

static const uint64_t MIB = UINT64_C(1) << 20;
static const lf_effort effort = {.batch_s = 150e-6, .most_iterations = 10000};
static const lf_pattern_offer pingpong = {
    .op = LF_OP_PINGPONG, .method = LF_METHOD_ISOLATED, .round_trip = true};

static lf_bench_plan *plan_of(lf_plan_series series, int teams, uint64_t most_bytes)
{
    lf_bench_plan *plan = lf_bench_plan_new(LF_SETTLING_VISITS);
    series.weight = 1;
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func(g_free);
    for (int team = 0; team < teams; team++) {
        g_ptr_array_add(groups, lf_group_strided(2 * team, 2, 1));
    }
    g_autoptr(GArray) sizes = lf_sample_sizes(8, most_bytes, 4, LF_SIZE_FINE);
    lf_group_set_add_series(
        lf_plan_add_group_set(plan, (lf_group *const *)groups->pdata, groups->len), &series, sizes);
    return plan;
}

/* As a survey up to `top_bytes` would find a link of 20 us and 1 GB/s. */
static void survey(const GPtrArray *cells, uint64_t top_bytes)
{
    for (guint i = 0; i < cells->len; i++) {
        lf_size_cell *cell = cells->pdata[i];
        if (cell->detail == LF_SIZE_COARSE && cell->bytes <= top_bytes) {
            double trip_s = 2 * (20e-6 + (double)cell->bytes / 1e9);
            const double times[] = {[LF_TIMES_VISIT] = trip_s + 1e-4, [LF_TIMES_BATCH] = trip_s};
            lf_effort_learn(cell, &(lf_visit){.iterations = 1, .repeats = 1}, times);
        }
    }
    lf_effort_fill_costs(((const lf_size_cell *)cells->pdata[0])->series);
}

TEST(sizes_keep_their_bounds_and_unit_and_leave_no_octave_without_an_odd_one)
{
    g_autoptr(GArray) sizes = lf_sample_sizes(100, 3 * MIB + 1, 24, LF_SIZE_FINE);
    const lf_size *size = &g_array_index(sizes, lf_size, 0);
    assert_int_equal(size[0].bytes, 120);
    assert_int_equal(size[sizes->len - 1].bytes, 3 * MIB);
    for (guint i = 1; i < sizes->len; i++) {
        assert_int_equal(size[i].bytes % 24, 0);
        assert_in_range(size[i].bytes, size[i - 1].bytes + 1, size[i - 1].bytes * 2 - 1);
    }
    g_autoptr(GArray) none = lf_sample_sizes(8, 100, 128, LF_SIZE_FINE);
    assert_int_equal(none->len, 0);
}

TEST(on_a_device_large_slices_are_whole_blocks)
{
    const uint64_t ranks = 3;
    const uint64_t unit = ranks * sizeof(float);
    g_autoptr(GArray) sampled = lf_sample_sizes(8, 4 * MIB, unit, LF_SIZE_FINE);
    g_autoptr(GArray) sizes = lf_aligned_sizes(sampled, 4 * MIB, unit);
    const lf_size *size = &g_array_index(sizes, lf_size, 0);
    assert_int_equal(size[0].bytes, unit);
    assert_int_equal(size[sizes->len - 1].bytes, 4 * MIB / (512 * ranks) * (512 * ranks));
    assert_int_equal(sizes->len, sampled->len);
    for (guint i = 1; i < sizes->len; i++) {
        uint64_t slice = size[i].bytes / ranks;
        assert_int_equal(size[i].bytes % unit, 0);
        assert_int_equal(slice % (slice >= 4096 ? 512 : slice >= 128 ? 16 : 4), 0);
        assert_true(size[i].bytes > size[i - 1].bytes);
        assert_near((double)size[i].bytes, (double)g_array_index(sampled, lf_size, i).bytes, 0.125);
    }
}

TEST(a_batch_is_long_beside_the_clock_but_a_collective_is_timed_singly)
{
    lf_plan_series series = {.offer = pingpong};
    lf_size_cell cell = {.series = &series, .operation_s = 1e-6};
    assert_in_range(lf_effort_visit(&effort, &cell).iterations, 150, 151);
    assert_true(lf_effort_visit(&effort, &cell).warm_up > 0);
    assert_int_equal(lf_effort_visit(&(lf_effort){150e-6, 64, false}, &cell).iterations, 64);
    series.offer = (lf_pattern_offer){.op = LF_OP_ALL_REDUCE, .method = LF_METHOD_ISOLATED};
    assert_int_equal(lf_effort_visit(&effort, &cell).iterations, 1);
}

TEST(admission_fills_the_budget_and_keeps_the_largest_sizes_together)
{
    const double budget_s = 0.3;
    g_autoptr(lf_bench_plan) plan = plan_of((lf_plan_series){.offer = pingpong}, 1, 512 * MIB);
    g_autoptr(GPtrArray) cells = lf_group_sets_cells(plan->group_sets);
    survey(cells, 2 * MIB);
    lf_effort_admit(&effort, cells, budget_s, LF_SETTLING_VISITS);
    double round_s = 0;
    int near_top = 0;
    for (guint i = 0; i < cells->len; i++) {
        const lf_size_cell *cell = cells->pdata[i];
        assert_true(!cell->admitted || cell->bytes <= 4 * MIB);
        round_s += cell->admitted ? lf_effort_cost(&effort, cell) : 0;
        near_top += cell->admitted && cell->bytes >= MIB / 2;
    }
    assert_true(round_s <= budget_s / LF_SETTLING_VISITS);
    assert_true(round_s >= 0.7 * budget_s / LF_SETTLING_VISITS);
    assert_true(near_top >= 3);
}

TEST(no_budget_at_all_still_leaves_a_line_to_fit)
{
    g_autoptr(lf_bench_plan) plan = plan_of((lf_plan_series){.offer = pingpong}, 1, 512 * MIB);
    g_autoptr(GPtrArray) cells = lf_group_sets_cells(plan->group_sets);
    survey(cells, 2 * MIB);
    lf_effort_admit(&effort, cells, -1, LF_SETTLING_VISITS);
    int admitted = 0;
    for (guint i = 0; i < cells->len; i++) {
        admitted += ((const lf_size_cell *)cells->pdata[i])->admitted;
    }
    assert_int_equal(admitted, 4);
}

TEST(a_cell_settles_when_six_medians_agree)
{
    g_autoptr(GArray) medians = g_array_new(false, false, sizeof(double));
    lf_size_cell cell = {.medians = medians};
    g_array_append_vals(medians, (const double[]){1, 1.01, 0.99, 1, 1.01}, 5);
    assert_false(lf_size_cell_is_settled(&cell, 0.02));
    g_array_append_vals(medians, (const double[]){1}, 1);
    assert_true(lf_size_cell_is_settled(&cell, 0.02));
    g_array_index(medians, double, 0) = 1.1;
    assert_false(lf_size_cell_is_settled(&cell, 0.02));
}

/* Two teams, two batches of ten round trips; the second team is the slower. */
static GArray *rows_with(const lf_bench_plan *plan, double first_late_s, double second_late_s,
                         lf_late_starts *late)
{
    g_autofree double *times = g_new0(double, lf_times_of_team(2));
    times[LF_TIMES_LATE] = first_late_s;
    times[LF_TIMES_LATE + 1] = second_late_s;
    for (size_t batch = 0; batch < 2; batch++) {
        times[lf_times_of_team(0) + batch] = 100e-6;
        times[lf_times_of_team(1) + batch] = 200e-6;
    }
    g_autoptr(GPtrArray) cells = lf_group_sets_cells(plan->group_sets);
    return lf_rows_of_visit(plan, cells->pdata[0], &(lf_visit){.iterations = 10, .repeats = 2},
                            times, late);
}

TEST(rows_hold_the_slowest_one_way_time_and_late_starts_are_counted)
{
    g_autoptr(lf_bench_plan) plan = plan_of((lf_plan_series){.offer = pingpong}, 2, 8);
    lf_late_starts late = {0};
    g_autoptr(GArray) one_late = rows_with(plan, 0, 50e-6, &late);
    assert_int_equal(one_late->len, 1);
    assert_near(g_array_index(one_late, lf_sample, 0).seconds, 10e-6, 1e-9);
    assert_int_equal(g_array_index(one_late, lf_sample, 0).concurrent, 2);
    g_autoptr(GArray) all_late = rows_with(plan, 50e-6, 50e-6, &late);
    assert_int_equal(all_late->len, 2);
    assert_int_equal(g_array_index(all_late, lf_sample, 0).round, 1);
    assert_int_equal(late.dropped, 1);
    assert_int_equal(late.kept, 2);
}

TEST(the_visits_of_a_scan_are_recalled_from_their_rows)
{
    lf_plan_series scan = {.offer = pingpong, .phase = LF_PHASE_SCAN};
    g_autoptr(lf_bench_plan) plan = plan_of(scan, 2, 16);
    g_autoptr(lf_run) run = lf_run_new();
    for (int visit = 0; visit < 3; visit++) {
        g_autoptr(GArray) rows = rows_with(plan, 0, 0, &(lf_late_starts){0});
        assert_int_equal(rows->len, 4);
        assert_near(g_array_index(rows, lf_sample, 0).seconds, 5e-6, 1e-9);
        for (guint i = 0; i < rows->len; i++) {
            lf_run_add(run, &g_array_index(rows, lf_sample, i));
        }
    }
    g_autoptr(lf_bench_plan) resumed = plan_of(scan, 2, 16);
    lf_rows_recall(resumed, run);
    g_autoptr(GPtrArray) cells = lf_group_sets_cells(resumed->group_sets);
    assert_int_equal(((const lf_size_cell *)cells->pdata[0])->medians->len, 3);
    assert_int_equal(((const lf_size_cell *)cells->pdata[1])->medians->len, 0);
}

TEST(a_transfer_that_fits_the_caches_warms_up_several_times)
{
    lf_plan_series series = {.offer = pingpong};
    static const struct {
        double operation_s;
        int warm_up;
    } cases[] = {{1e-6, 75}, {1e-3, 5}, {8e-3, 1}, {50e-3, 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        lf_size_cell cell = {.series = &series, .operation_s = cases[i].operation_s};
        assert_int_equal(lf_effort_visit(&effort, &cell).warm_up, cases[i].warm_up);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_keep_their_bounds_and_unit_and_leave_no_octave_without_an_odd_one),
        cmocka_unit_test(on_a_device_large_slices_are_whole_blocks),
        cmocka_unit_test(a_batch_is_long_beside_the_clock_but_a_collective_is_timed_singly),
        cmocka_unit_test(admission_fills_the_budget_and_keeps_the_largest_sizes_together),
        cmocka_unit_test(no_budget_at_all_still_leaves_a_line_to_fit),
        cmocka_unit_test(a_cell_settles_when_six_medians_agree),
        cmocka_unit_test(rows_hold_the_slowest_one_way_time_and_late_starts_are_counted),
        cmocka_unit_test(the_visits_of_a_scan_are_recalled_from_their_rows),
        cmocka_unit_test(a_transfer_that_fits_the_caches_warms_up_several_times),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
