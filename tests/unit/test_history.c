#include "tests/support/noisy_nights.h"
#include "tests/support/testing.h"

#include <gsl/gsl_errno.h>

/* tests/perf/verdicts.sh runs many more. */
enum { TRIALS = 20, STOCK_NIGHTS = 100 };

static GRand *seeded;
static GPtrArray *usual_stock;

static noisy_sweep small_sweep(void)
{
    noisy_sweep sweep = usual_sweep();
    sweep.only_pingpong = true;
    sweep.kind = NOISE_BY_TIER;
    return sweep;
}

/* A history with the nights that it points into. */
typedef struct {
    lf_nights *nights;
    lf_history *history;
} judged;

static void clear_judged(judged *one)
{
    lf_history_free(one->history);
    lf_nights_free(one->nights);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(judged, clear_judged)

static judged judge(lf_nights *nights)
{
    return (judged){nights, lf_judge_history(nights, &LF_DRIFT_DEFAULTS)};
}

static judged judge_plan(int count, planted_history plan)
{
    return judge(make_nights(count, usual_stock, &plan, seeded));
}

static const lf_change *change_at(const lf_history *history, guint index)
{
    assert_true(index < history->changes->len);
    return &g_array_index(history->changes, lf_change, index);
}

static lf_night *night_at(const lf_nights *nights, int number)
{
    return nights->nights->pdata[number - 1];
}

static void assert_note(const lf_history *history, const char *part)
{
    g_autoptr(GString) all = g_string_new(NULL);
    for (guint i = 0; i < history->drift->notes->len; i++) {
        g_string_append(all, history->drift->notes->pdata[i]);
    }
    assert_contains(all->str, part);
}

/* Looks at the history every night, and gives the first night with drift, or 0. */
static int first_drift(int count, const GPtrArray *stock, planted_history plan, lf_verdict *last)
{
    g_autoptr(lf_nights) nights = lf_nights_new();
    for (int night = 1; night <= count; night++) {
        add_night(nights, stock, &plan, seeded);
        g_autoptr(lf_history) history = lf_judge_history(nights, &LF_DRIFT_DEFAULTS);
        *last = history->drift->verdict;
        if (*last == LF_VERDICT_DRIFT) {
            return night;
        }
    }
    return 0;
}

TEST(the_trend_and_its_variances_are_those_of_least_squares)
{
    /* Flat for five nights, a creep of 1 a night for six, flat again, and a step of -4. */
    static const double levels[] = {0, 0, 0, 0, 0, 1, 2, 3, 4, 5, 6, 6, 6, 6, 6, 6, 2, 2};
    lf_reading readings[G_N_ELEMENTS(levels)];
    for (size_t i = 0; i < G_N_ELEMENTS(levels); i++) {
        readings[i] = (lf_reading){.day = (double)i, .mean = 10 + levels[i], .variance = 0.01};
    }
    g_auto(lf_trend) trend = lf_fit_trend(readings, G_N_ELEMENTS(levels), 25);
    assert_int_equal(trend.changes->len, 2);
    const lf_trend_change *creep = &g_array_index(trend.changes, lf_trend_change, 0);
    assert_true(creep[0].kind == LF_CHANGE_CREEP && creep[0].first == 5 && creep[0].last == 10);
    assert_true(creep[1].kind == LF_CHANGE_STEP && creep[1].first == 16);
    assert_near(creep[0].size, 6, 1e-9);
    assert_near(creep[1].size, -4, 1e-9);
    assert_near(readings[7].level, 13, 1e-9);
    assert_near(trend.latest_variance, 0.01 / 2, 1e-9);

    /* The ends of a line through n even points differ with 12 (n - 1) / (n (n + 1)) variances. */
    g_auto(lf_trend) line = lf_fit_trend(readings + 4, 7, 25);
    assert_near(line.rise_variance, 0.01 * 12 * 6 / (7 * 8), 1e-9);
}

TEST(an_unchanged_month_is_never_drift_and_ends_stable)
{
    static const double between_nights[] = {0, 0.01};
    for (int trial = 0; trial < TRIALS; trial++) {
        lf_verdict last;
        planted_history plan = {.of_night = between_nights[trial % 2]};
        assert_int_equal(first_drift(LF_NIGHTS_A_MONTH, usual_stock, plan, &last), 0);
        assert_int_equal(last, LF_VERDICT_STABLE);
    }
}

TEST(noise_between_nights_is_learnt_and_is_no_drift)
{
    for (int trial = 0; trial < TRIALS / 2; trial++) {
        lf_verdict last;
        assert_int_equal(
            first_drift(LF_NIGHTS_A_MONTH, usual_stock, (planted_history){.of_night = 0.02}, &last),
            0);
    }
    g_auto(judged) long_one = judge_plan(200, (planted_history){.of_night = 0.02});
    const lf_noise *noise = &((const lf_track *)long_one.history->tracks->pdata[0])->noise;
    assert_near(sqrt(noise->night_variance), 0.02, 0.15);
    assert_near(sqrt(noise->launch_variance), 0.011, 0.15);
}

TEST(a_creep_is_drift_by_night_18_and_not_before_it_crosses)
{
    int found = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        lf_verdict last;
        int night = first_drift(18, usual_stock,
                                (planted_history){.tier = trial % 3, .creep = 0.004}, &last);
        assert_true(night == 0 || night >= 13);
        found += night > 0;
    }
    assert_true(found >= TRIALS * 9 / 10);
}

TEST(a_creep_is_dated_and_its_crossing_foretold)
{
    /* It starts after night 20, and reaches 5% 24.4 nights later. */
    g_auto(judged) one =
        judge_plan(38, (planted_history){.tier = 1, .creep = 0.002, .creep_from = 20});
    const lf_change *creep = change_at(one.history, 0);
    assert_int_equal(one.history->changes->len, 1);
    assert_true(creep->kind == LF_CHANGE_CREEP && creep->goes_on);
    assert_int_equal(lf_check_at(one.history->drift->checks, creep->check)->shape.tier, 1);
    assert_true(fabs(creep->since->day - night_at(one.nights, 21)->day) <= 3);
    assert_near(creep->per_day, 0.002, 0.25);
    assert_true(fabs(creep->crossing_day - night_at(one.nights, 20)->day - 24.4) <= 3);
    assert_int_not_equal(one.history->drift->verdict, LF_VERDICT_DRIFT);

    g_auto(judged) ended = judge_plan(40, (planted_history){.creep = 0.004, .creep_to = 10});
    assert_false(change_at(ended.history, 0)->goes_on);
    assert_true(isnan(change_at(ended.history, 0)->crossing_day));
}

TEST(a_step_is_dated_to_its_night_with_what_changed_then)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        int step_on = 2 + trial;
        double step = trial % 2 ? 0.08 : -0.08;
        lf_nights *nights = make_nights(
            24, usual_stock, &(planted_history){.step = step, .step_on = step_on}, seeded);
        for (int night = 1; night <= 24; night++) {
            GArray *facts = night_at(nights, night)->profile->calibration->facts;
            lf_facts_set(facts, "version.driver", night < step_on ? "24.1" : "25.0");
            lf_facts_set(facts, "version.mpi", night < 24 ? "4" : "5");
        }
        g_auto(judged) one = judge(nights);
        const lf_change *change = change_at(one.history, 0);
        assert_int_equal(one.history->drift->verdict, LF_VERDICT_DRIFT);
        assert_int_equal(one.history->changes->len, 1);
        assert_int_equal(change->kind, LF_CHANGE_STEP);
        assert_ptr_equal(change->since, night_at(nights, step_on));
        assert_near(exp(change->size.value), 1 + step, 0.02);
        assert_int_equal(change->changed_facts->len, 1);
        assert_string_equal(g_array_index(change->changed_facts, lf_difference, 0).current, "25.0");
    }
}

TEST(a_fault_that_was_repaired_is_listed_and_is_stable_again)
{
    /* Longer than the search keeps every stretch open for. */
    g_auto(judged) one =
        judge_plan(365, (planted_history){.step = 0.3, .step_on = 300, .step_off = 301});
    assert_int_equal(one.history->drift->verdict, LF_VERDICT_STABLE);
    assert_int_equal(one.history->changes->len, 2);
    assert_ptr_equal(change_at(one.history, 0)->since, night_at(one.nights, 301));
    assert_ptr_equal(change_at(one.history, 1)->since, night_at(one.nights, 300));
}

TEST(a_step_at_one_size_is_found_at_that_size)
{
    planted_history plan = {.step = 0.1, .step_on = 12, .step_bytes = 64 << 20};
    g_auto(judged) first = judge_plan(12, plan);
    assert_int_not_equal(first.history->drift->verdict, LF_VERDICT_STABLE);
    g_auto(judged) later = judge_plan(16, plan);
    assert_int_equal(later.history->drift->verdict, LF_VERDICT_DRIFT);
    assert_near(
        lf_check_at(later.history->drift->checks, change_at(later.history, 0)->check)->from_bytes,
        64 << 20, 0);
}

TEST(a_baseline_shows_a_change_that_is_older_than_the_history)
{
    lf_nights *nights =
        make_nights(12, usual_stock, &(planted_history){.step = 0.1, .step_on = 2}, seeded);
    nights->baseline = g_ptr_array_steal_index(nights->nights, 0);
    g_auto(judged) one = judge(nights);
    assert_int_equal(one.history->drift->verdict, LF_VERDICT_DRIFT);
    assert_int_equal(one.history->changes->len, 0);
}

/* On the first tier. */
static void slow_launch(lf_night *night, int launch, double factor)
{
    const lf_calibration *calibration = night->profile->calibration;
    for (guint i = 0; i < calibration->curves->len; i++) {
        const lf_curve *curve = lf_calibration_curve(calibration, i);
        for (int knot = 0; curve->shape.tier == 0 && knot < curve->knots; knot++) {
            lf_curve_launch(curve, launch)[knot] *= factor;
        }
    }
}

TEST(stray_launches_neither_hide_a_step_nor_spoil_later_nights)
{
    for (int stepped = 0; stepped <= 1; stepped++) {
        planted_history plan = {.step = 0.1 * stepped, .step_on = 12};
        lf_nights *nights = make_nights(12, usual_stock, &plan, seeded);
        slow_launch(night_at(nights, 4), 0, 3);
        slow_launch(night_at(nights, 4), 1, 2);
        slow_launch(night_at(nights, 12), 3, 2);
        g_auto(judged) one = judge(nights);
        assert_int_equal(one.history->drift->verdict,
                         stepped ? LF_VERDICT_DRIFT : LF_VERDICT_STABLE);
        assert_note(one.history, "far slower than the others");
    }
}

TEST(launches_of_two_speeds_are_told_from_drift)
{
    noisy_sweep sweep = small_sweep();
    sweep.launches = 3;
    g_autoptr(GPtrArray) stock = make_stock(&sweep, STOCK_NIGHTS / 2, seeded);
    for (int slow = 0; slow <= 3; slow++) {
        lf_nights *nights = make_nights(20, stock, &(planted_history){.slow_share = 0.3}, seeded);
        add_night(nights, stock, &(planted_history){0}, seeded);
        for (int launch = 0; launch < slow; launch++) {
            slow_launch(night_at(nights, 21), launch, 1.2);
        }
        g_auto(judged) one = judge(nights);
        assert_int_equal(one.history->drift->verdict,
                         slow < 3 ? LF_VERDICT_STABLE : LF_VERDICT_INCONCLUSIVE);
        assert_note(one.history, "launches on roce have two speeds");
    }
}

TEST(lone_launches_are_judged_by_the_nights_and_at_first_by_an_assumed_noise)
{
    noisy_sweep sweep = small_sweep();
    sweep.launches = 1;
    g_autoptr(GPtrArray) stock = make_stock(&sweep, STOCK_NIGHTS, seeded);
    g_auto(judged) two = judge(make_nights(2, stock, &(planted_history){0}, seeded));
    g_auto(judged) gross =
        judge(make_nights(2, stock, &(planted_history){.step = 19, .step_on = 2}, seeded));
    g_auto(judged) month =
        judge(make_nights(30, stock, &(planted_history){.step = 0.1, .step_on = 20}, seeded));
    assert_int_equal(two.history->drift->verdict, LF_VERDICT_INCONCLUSIVE);
    assert_int_equal(gross.history->drift->verdict, LF_VERDICT_DRIFT);
    assert_note(gross.history, "20% is assumed");
    assert_int_equal(month.history->drift->verdict, LF_VERDICT_DRIFT);
    assert_ptr_equal(change_at(month.history, 0)->since, night_at(month.nights, 20));
}

TEST(a_latest_night_that_is_unlike_or_incomplete_never_passes)
{
    lf_nights *nights = make_nights(10, usual_stock, &(planted_history){0}, seeded);
    lf_facts_set(night_at(nights, 1)->profile->calibration->facts, LF_FACT_TRANSPORT, "hccl");
    lf_facts_set(night_at(nights, 5)->profile->calibration->facts, LF_FACT_TRANSPORT, "mpi");
    g_auto(judged) one = judge(nights);
    assert_int_equal(one.history->drift->verdict, LF_VERDICT_STABLE);
    assert_int_equal(one.history->nights->len, 9);

    lf_calibration *latest = night_at(nights, 10)->profile->calibration;
    g_array_remove_index(latest->curves, 0);
    g_autoptr(lf_history) lacking = lf_judge_history(nights, &LF_DRIFT_DEFAULTS);
    assert_int_equal(lacking->drift->verdict, LF_VERDICT_INCONCLUSIVE);
    assert_contains(lacking->drift->obstacles->pdata[0], "lacks");

    lf_facts_set(latest->facts, LF_FACT_TRANSPORT, "mpi");
    g_autoptr(lf_history) unlike = lf_judge_history(nights, &LF_DRIFT_DEFAULTS);
    assert_int_equal(unlike->drift->verdict, LF_VERDICT_INCONCLUSIVE);
    assert_contains(unlike->drift->obstacles->pdata[0], "was hccl, and is now mpi");
}

TEST(check_adds_launches_only_while_the_verdict_is_open)
{
    noisy_sweep sweep = small_sweep();
    sweep.between = 0.03;
    g_autoptr(GPtrArray) stock = make_stock(&sweep, STOCK_NIGHTS, seeded);
    int right = 0;
    int extended = 0;
    for (int trial = 0; trial < 2 * TRIALS; trial++) {
        g_autoptr(lf_nights) nights = make_nights(10, stock, &(planted_history){0}, seeded);
        sweep.slowdown = trial % 2 ? 1.1 : 1;
        g_autoptr(lf_history) history = check_tonight(nights, &sweep, seeded);
        int launches = lf_drift_launches(history->latest->profile);
        right += history->drift->verdict == (trial % 2 ? LF_VERDICT_DRIFT : LF_VERDICT_STABLE);
        extended += launches > sweep.launches;
        assert_int_equal(nights->nights->len, 11);
        assert_true(history->drift->verdict != LF_VERDICT_INCONCLUSIVE ||
                    launches == LF_LOOKS_A_NIGHT * sweep.launches);
    }
    assert_true(right >= 2 * TRIALS * 9 / 10);
    assert_in_range(extended, 1, 2 * TRIALS - 1);
}

TEST(dates_are_found_as_people_write_them)
{
    static const char *const same[] = {"2026-03-04", "night_20260304.csv", "2026/03/04",
                                       "2026-03-04T23:30:00+08:00; 2026-03-05", "2026-03-04 02:00"};
    double day;
    for (size_t i = 0; i < G_N_ELEMENTS(same); i++) {
        assert_true(lf_parse_day(same[i], &day));
        assert_string_equal(lf_format_day(day).text, "2026-03-04");
    }
    assert_false(lf_parse_day("2026-02-30", &day));
    assert_false(lf_parse_day("run-1202603040.csv", &day));
}

static int reseed(void **state G_GNUC_UNUSED)
{
    g_rand_set_seed(seeded, 5);
    return 0;
}

int main(void)
{
    gsl_set_error_handler_off();
    g_autoptr(GRand) random = seeded = g_rand_new_with_seed(1);
    noisy_sweep sweep = small_sweep();
    g_autoptr(GPtrArray) stock = make_stock(&sweep, STOCK_NIGHTS, random);
    usual_stock = stock;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(the_trend_and_its_variances_are_those_of_least_squares, reseed),
        cmocka_unit_test_setup(an_unchanged_month_is_never_drift_and_ends_stable, reseed),
        cmocka_unit_test_setup(noise_between_nights_is_learnt_and_is_no_drift, reseed),
        cmocka_unit_test_setup(a_creep_is_drift_by_night_18_and_not_before_it_crosses, reseed),
        cmocka_unit_test_setup(a_creep_is_dated_and_its_crossing_foretold, reseed),
        cmocka_unit_test_setup(a_step_is_dated_to_its_night_with_what_changed_then, reseed),
        cmocka_unit_test_setup(a_fault_that_was_repaired_is_listed_and_is_stable_again, reseed),
        cmocka_unit_test_setup(a_step_at_one_size_is_found_at_that_size, reseed),
        cmocka_unit_test_setup(a_baseline_shows_a_change_that_is_older_than_the_history, reseed),
        cmocka_unit_test_setup(stray_launches_neither_hide_a_step_nor_spoil_later_nights, reseed),
        cmocka_unit_test_setup(launches_of_two_speeds_are_told_from_drift, reseed),
        cmocka_unit_test_setup(
            lone_launches_are_judged_by_the_nights_and_at_first_by_an_assumed_noise, reseed),
        cmocka_unit_test_setup(a_latest_night_that_is_unlike_or_incomplete_never_passes, reseed),
        cmocka_unit_test_setup(check_adds_launches_only_while_the_verdict_is_open, reseed),
        cmocka_unit_test_setup(dates_are_found_as_people_write_them, reseed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
