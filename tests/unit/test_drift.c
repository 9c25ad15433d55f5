#include "health/drift/shift.h"
#include "tests/support/noisy_fabric.h"
#include "tests/support/testing.h"

#include <gsl/gsl_errno.h>
#include <string.h>

/* tests/perf/verdicts.sh runs many more. */
enum { TRIALS = 100 };

static const lf_drift_check *check_at(const lf_drift *drift, guint index)
{
    return &g_array_index(drift->checks, lf_drift_check, index);
}

static int count_verdicts(noisy_sweep baseline, noisy_sweep current, lf_verdict verdict)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    int count = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        baseline.kind = current.kind = (noise_kind)(trial % NOISE_KINDS);
        current.slow_tier = trial / NOISE_KINDS % 3;
        g_autoptr(lf_drift) drift = drift_between(&baseline, &current, random);
        count += drift->verdict == verdict;
    }
    return count;
}

static noisy_sweep slowed(noisy_sweep sweep, double slowdown)
{
    sweep.slowdown = slowdown;
    return sweep;
}

static noisy_sweep with_launches(int launches)
{
    noisy_sweep sweep = usual_sweep();
    sweep.launches = launches;
    return sweep;
}

static lf_drift *drift_once(noisy_sweep baseline, noisy_sweep current)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    return drift_between(&baseline, &current, random);
}

TEST(welch_interval_is_the_one_worked_by_hand)
{
    /* Variances 2.5e-4 and 4e-4: the error is 0.013540, on 3.5328 degrees of freedom. */
    double before[] = {0.01, 0.02, 0.03, 0.04, 0.05};
    double after[] = {0.11, 0.13, 0.15};
    lf_shift shift =
        lf_estimate_shift(&(lf_readings){5, 1, before, false}, &(lf_readings){3, 1, after, false});
    assert_near(shift.log_ratio, 0.1, 1e-9);
    assert_near(sqrt(shift.variance * shift.weight), 0.013540, 1e-4);
    assert_near(shift.freedom, 3.5328, 1e-4);
    lf_estimate change = lf_shift_change(&shift);
    assert_near(lf_shift_p_value(&shift, change.low), 0.05, 0.01);
}

TEST(an_unchanged_fabric_is_stable)
{
    assert_true(count_verdicts(usual_sweep(), usual_sweep(), LF_VERDICT_DRIFT) <= TRIALS / 100);
    assert_true(count_verdicts(usual_sweep(), usual_sweep(), LF_VERDICT_STABLE) >= TRIALS * 9 / 10);
}

TEST(single_timings_seldom_keep_an_unchanged_fabric_from_passing)
{
    noisy_sweep once = usual_sweep();
    once.repeats = 1;
    assert_true(count_verdicts(once, once, LF_VERDICT_STABLE) >= TRIALS * 9 / 10);
}

TEST(a_tier_a_tenth_slower_is_never_stable)
{
    assert_int_equal(count_verdicts(usual_sweep(), slowed(usual_sweep(), 1.1), LF_VERDICT_STABLE),
                     0);
}

TEST(a_tier_a_fifth_slower_is_drift)
{
    assert_true(count_verdicts(usual_sweep(), slowed(usual_sweep(), 1.2), LF_VERDICT_DRIFT) >=
                TRIALS * 99 / 100);
}

TEST(a_tenth_less_bandwidth_is_not_diluted_by_small_sizes)
{
    noisy_sweep baseline = usual_sweep();
    baseline.most_bytes = 4 << 20;
    noisy_sweep current = baseline;
    current.transfer_slowdown = 1.1;
    assert_int_equal(count_verdicts(baseline, current, LF_VERDICT_STABLE), 0);
}

TEST(wild_launches_are_not_drift)
{
    noisy_sweep wild = usual_sweep();
    wild.between = 0.2;
    assert_true(count_verdicts(wild, wild, LF_VERDICT_INCONCLUSIVE) >= TRIALS * 99 / 100);
}

TEST(only_the_tier_that_moved_is_named_and_a_speed_up_counts)
{
    noisy_sweep faster = slowed(usual_sweep(), 0.75);
    faster.slow_tier = 1;
    g_autoptr(lf_drift) drift = drift_once(usual_sweep(), faster);
    assert_int_equal(drift->verdict, LF_VERDICT_DRIFT);
    for (guint i = 0; i < drift->checks->len; i++) {
        const lf_drift_check *check = check_at(drift, i);
        bool moved = check->shape.tier == 1;
        assert_int_equal(check->verdict, moved ? LF_VERDICT_DRIFT : LF_VERDICT_STABLE);
        assert_near(check->current_s / check->baseline_s, moved ? 0.75 : 1, 0.03);
    }
}

TEST(one_size_that_moved_is_not_lost_in_its_band)
{
    two_runs runs = measure_twice(usual_sweep());
    for (guint i = 0; i < runs.current->samples->len; i++) {
        lf_sample *sample = lf_run_sample(runs.current, i);
        if (sample->op == LF_OP_PINGPONG && sample->bytes == 256 && sample->group->ranks[1] == 16) {
            sample->seconds *= 1.4;
        }
    }
    g_autoptr(lf_drift) drift = compare_with(runs, LF_DRIFT_DEFAULTS);
    assert_int_equal(drift->verdict, LF_VERDICT_DRIFT);
    assert_near(check_at(drift, 0)->from_bytes, 256, 0);
    assert_near(check_at(drift, 0)->to_bytes, 256, 0);
}

TEST(a_change_at_the_largest_size_alone_seldom_passes)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    noisy_sweep baseline = usual_sweep();
    baseline.only_pingpong = true;
    noisy_sweep current = baseline;
    current.largest_slowdown = 1.1;
    int passed = 0;
    for (int trial = 0; trial < 30; trial++) {
        g_autoptr(lf_drift) drift = drift_between(&baseline, &current, random);
        passed += drift->verdict == LF_VERDICT_STABLE;
    }
    assert_in_range(passed, 0, 1);
}

/* Of every launch, or of one. */
static void slow_down(lf_run *run, int launch, double factor)
{
    for (guint i = 0; i < run->samples->len; i++) {
        lf_sample *sample = lf_run_sample(run, i);
        sample->seconds *= launch < 0 || sample->launch == launch ? factor : 1;
    }
}

static bool has_note(const lf_drift *drift, const char *part)
{
    bool found = false;
    for (guint i = 0; i < drift->notes->len; i++) {
        found = found || strstr(drift->notes->pdata[i], part);
    }
    return found;
}

TEST(a_launch_that_is_slower_still_hides_no_drift_and_makes_none)
{
    static const double strays[] = {1.04, 1.08, 1.15, 1.5, 4};
    for (size_t i = 0; i < G_N_ELEMENTS(strays); i++) {
        two_runs runs = measure_twice(usual_sweep());
        slow_down(runs.current, -1, 1.3);
        slow_down(runs.current, 2, strays[i]);
        g_autoptr(lf_drift) drift = compare_with(runs, LF_DRIFT_DEFAULTS);
        assert_int_equal(drift->verdict, LF_VERDICT_DRIFT);
        assert_near(exp(check_at(drift, 0)->change.value), 1.3, 0.03);
    }
    two_runs runs = measure_twice(usual_sweep());
    slow_down(runs.current, 2, 4);
    g_autoptr(lf_drift) alone = compare_with(runs, LF_DRIFT_DEFAULTS);
    assert_int_equal(alone->verdict, LF_VERDICT_INCONCLUSIVE);
}

TEST(a_gross_change_is_drift_under_a_stated_noise_however_few_the_launches)
{
    for (int launches = 1; launches <= 2; launches++) {
        noisy_sweep sweep = with_launches(launches);
        sweep.between = 0.1;
        two_runs runs = measure_twice(sweep);
        slow_down(runs.current, -1, 20);
        g_autoptr(lf_drift) drift = compare_with(runs, LF_DRIFT_DEFAULTS);
        assert_int_equal(drift->verdict, LF_VERDICT_DRIFT);
        assert_true(has_note(drift, "20% is assumed"));
    }
    two_runs runs = measure_twice(with_launches(1));
    slow_down(runs.current, -1, 1.5);
    g_autoptr(lf_drift) modest = compare_with(runs, LF_DRIFT_DEFAULTS);
    assert_int_equal(modest->verdict, LF_VERDICT_INCONCLUSIVE);
}

TEST(every_verdict_follows_from_the_interval_that_is_shown)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    double margin = log1p(LF_DRIFT_DEFAULTS.threshold);
    int open_despite_90_percent = 0;
    for (int trial = 0; trial < 40; trial++) {
        noisy_sweep baseline = with_launches(1 + trial % 5);
        baseline.between = 0.02;
        noisy_sweep current = slowed(baseline, 1 + 0.006 * trial);
        g_autoptr(lf_drift) drift = drift_between(&baseline, &current, random);
        for (guint i = 0; i < drift->checks->len; i++) {
            const lf_drift_check *check = check_at(drift, i);
            bool beyond = check->tested.low > margin || check->tested.high < -margin;
            bool within = check->tested.low >= -margin && check->tested.high <= margin;
            assert_int_equal(beyond, check->verdict == LF_VERDICT_DRIFT);
            assert_true(isnan(check->tested.low) ||
                        within == (check->verdict == LF_VERDICT_STABLE));
            open_despite_90_percent += !beyond && check->change.low > margin;
        }
    }
    assert_true(open_despite_90_percent > 0);
}

TEST(three_launches_a_side_say_that_two_speeds_would_look_the_same)
{
    g_autoptr(lf_drift) three = drift_once(with_launches(3), slowed(with_launches(3), 1.3));
    g_autoptr(lf_drift) five = drift_once(usual_sweep(), slowed(usual_sweep(), 1.3));
    assert_int_equal(three->verdict, LF_VERDICT_DRIFT);
    assert_true(has_note(three, "two speeds, which split like this by chance in up to 3%"));
    assert_false(has_note(five, "two speeds"));
}

TEST(the_launches_that_are_asked_for_settle_it)
{
    noisy_sweep baseline = with_launches(3);
    baseline.between = 0.04;
    g_autoptr(lf_drift) first = drift_once(baseline, slowed(baseline, 1.15));
    assert_int_equal(first->verdict, LF_VERDICT_INCONCLUSIVE);
    assert_in_range(first->launches_needed, 4, 40);
    baseline.launches = 2 * first->launches_needed;
    g_autoptr(lf_drift) second = drift_once(baseline, slowed(baseline, 1.15));
    assert_int_equal(second->verdict, LF_VERDICT_DRIFT);
}

TEST(one_noisy_launch_a_side_decides_nothing_unless_the_noise_is_stated)
{
    g_autoptr(lf_drift) blind = compare_with(measure_twice(with_launches(1)), LF_DRIFT_DEFAULTS);
    assert_int_equal(blind->verdict, LF_VERDICT_INCONCLUSIVE);
    assert_int_equal(blind->launches_needed, 5);
    assert_true(isnan(check_at(blind, 0)->change.low));

    lf_drift_settings known = {.threshold = 0.1, .false_alarm = 0.01, .noise = 0.015};
    g_autoptr(lf_drift) stated = compare_with(measure_twice(with_launches(1)), known);
    assert_int_equal(stated->verdict, LF_VERDICT_STABLE);
}

TEST(one_new_launch_is_judged_by_the_spread_of_the_baseline)
{
    g_autoptr(lf_drift) drift = drift_once(usual_sweep(), slowed(with_launches(1), 1.3));
    assert_int_equal(drift->verdict, LF_VERDICT_DRIFT);
}

TEST(launches_without_noise_are_judged_exactly)
{
    for (int launches = 1; launches <= 3; launches++) {
        noisy_sweep exact = with_launches(launches);
        exact.between = exact.within = 0;
        g_autoptr(lf_drift) same = drift_once(exact, exact);
        g_autoptr(lf_drift) beyond = drift_once(exact, slowed(exact, 1.06));
        g_autoptr(lf_drift) within = drift_once(exact, slowed(exact, 1.04));
        assert_int_equal(same->verdict, LF_VERDICT_STABLE);
        assert_int_equal(beyond->verdict, LF_VERDICT_DRIFT);
        assert_int_equal(within->verdict,
                         launches > 1 ? LF_VERDICT_STABLE : LF_VERDICT_INCONCLUSIVE);
    }
}

TEST(other_sizes_of_the_same_fabric_are_stable)
{
    noisy_sweep other = usual_sweep();
    other.size_step = 3;
    other.most_bytes = 128 << 20;
    g_autoptr(lf_drift) drift = drift_once(usual_sweep(), other);
    assert_int_equal(drift->verdict, LF_VERDICT_STABLE);
}

int main(void)
{
    gsl_set_error_handler_off();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(welch_interval_is_the_one_worked_by_hand),
        cmocka_unit_test(an_unchanged_fabric_is_stable),
        cmocka_unit_test(single_timings_seldom_keep_an_unchanged_fabric_from_passing),
        cmocka_unit_test(a_tier_a_tenth_slower_is_never_stable),
        cmocka_unit_test(a_tier_a_fifth_slower_is_drift),
        cmocka_unit_test(a_tenth_less_bandwidth_is_not_diluted_by_small_sizes),
        cmocka_unit_test(wild_launches_are_not_drift),
        cmocka_unit_test(only_the_tier_that_moved_is_named_and_a_speed_up_counts),
        cmocka_unit_test(one_size_that_moved_is_not_lost_in_its_band),
        cmocka_unit_test(a_change_at_the_largest_size_alone_seldom_passes),
        cmocka_unit_test(a_launch_that_is_slower_still_hides_no_drift_and_makes_none),
        cmocka_unit_test(a_gross_change_is_drift_under_a_stated_noise_however_few_the_launches),
        cmocka_unit_test(every_verdict_follows_from_the_interval_that_is_shown),
        cmocka_unit_test(three_launches_a_side_say_that_two_speeds_would_look_the_same),
        cmocka_unit_test(the_launches_that_are_asked_for_settle_it),
        cmocka_unit_test(one_noisy_launch_a_side_decides_nothing_unless_the_noise_is_stated),
        cmocka_unit_test(one_new_launch_is_judged_by_the_spread_of_the_baseline),
        cmocka_unit_test(launches_without_noise_are_judged_exactly),
        cmocka_unit_test(other_sizes_of_the_same_fabric_are_stable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
