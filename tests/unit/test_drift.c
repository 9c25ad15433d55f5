#include "health/drift/shift.h"
#include "profiles/registry.h"
#include "tests/support/fitting.h"
#include "tests/support/noisy_fabric.h"
#include "tests/support/testing.h"

#include <gsl/gsl_errno.h>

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

/* Two runs of one unchanged fabric, for a test to alter. */
typedef struct {
    lf_run *baseline;
    lf_run *current;
} two_runs;

static two_runs measure_twice(noisy_sweep sweep)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    lf_run *baseline = make_sweep(&sweep, random);
    return (two_runs){baseline, make_sweep(&sweep, random)};
}

static lf_drift *compare_with(two_runs runs, lf_drift_settings settings)
{
    g_autoptr(lf_profile) before = fit_sweep(runs.baseline);
    g_autoptr(lf_profile) after = fit_sweep(runs.current);
    lf_run_free(runs.baseline);
    lf_run_free(runs.current);
    return lf_drift_compare(before, after, &settings);
}

static void assert_blocked(two_runs runs, const char *obstacle)
{
    g_autoptr(lf_drift) drift = compare_with(runs, LF_DRIFT_DEFAULTS);
    assert_int_equal(drift->verdict, LF_VERDICT_INCONCLUSIVE);
    assert_int_equal(drift->launches_needed, 0);
    assert_true(drift->obstacles->len > 0);
    assert_contains(drift->obstacles->pdata[0], obstacle);
}

static void drop_rows(lf_run *run, bool (*unwanted)(const lf_sample *))
{
    for (guint i = run->samples->len; i-- > 0;) {
        if (unwanted(lf_run_sample(run, i))) {
            g_array_remove_index_fast(run->samples, i);
        }
    }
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

static bool crosses_nodes(const lf_sample *sample)
{
    return sample->group->ranks[sample->group->size - 1] >= 16;
}

static bool is_stream(const lf_sample *sample)
{
    return sample->op == LF_OP_STREAM;
}

static bool is_large(const lf_sample *sample)
{
    return sample->bytes > 4096;
}

TEST(what_is_missing_never_passes)
{
    two_runs runs = measure_twice(usual_sweep());
    drop_rows(runs.current, crosses_nodes);
    assert_blocked(runs, "roce is missing from the current side");
    runs = measure_twice(usual_sweep());
    drop_rows(runs.baseline, crosses_nodes);
    assert_blocked(runs, "roce is missing from the baseline");
    runs = measure_twice(usual_sweep());
    drop_rows(runs.current, is_stream);
    assert_blocked(runs, "stream");
    runs = measure_twice(usual_sweep());
    drop_rows(runs.current, is_large);
    assert_blocked(runs, "no longer measured");
}

static two_runs behind_uplinks(double baseline_ratio, double current_ratio)
{
    two_runs runs = measure_twice(usual_sweep());
    lf_run *const sides[] = {runs.baseline, runs.current};
    const double ratios[] = {baseline_ratio, current_ratio};
    for (size_t i = 0; i < G_N_ELEMENTS(sides); i++) {
        lf_sample stream = {
            .op = LF_OP_STREAM, .phase = LF_PHASE_CONTENTION, .bytes = 1 << 20, .seconds = 50e-6};
        add_row(sides[i], "0 16", stream);
        stream.concurrent = 16;
        stream.seconds *= ratios[i];
        add_row(sides[i], "0 16", stream);
    }
    return runs;
}

TEST(an_uplink_that_narrowed_never_passes)
{
    assert_blocked(behind_uplinks(1, 4), "current side shows an oversubscription of 4:1");
    assert_blocked(behind_uplinks(4, 2), "baseline shows an oversubscription of 4:1");
    g_autoptr(lf_drift) same = compare_with(behind_uplinks(4, 4.1), LF_DRIFT_DEFAULTS);
    g_autoptr(lf_drift) slight = compare_with(behind_uplinks(1.09, 1.11), LF_DRIFT_DEFAULTS);
    assert_int_equal(same->verdict, LF_VERDICT_STABLE);
    assert_int_equal(slight->verdict, LF_VERDICT_STABLE);
}

TEST(other_sizes_of_the_same_fabric_are_stable)
{
    noisy_sweep other = usual_sweep();
    other.size_step = 3;
    other.most_bytes = 128 << 20;
    g_autoptr(lf_drift) drift = drift_once(usual_sweep(), other);
    assert_int_equal(drift->verdict, LF_VERDICT_STABLE);
}

TEST(an_unlike_method_neither_passes_nor_is_drift)
{
    two_runs runs = measure_twice(usual_sweep());
    for (guint i = 0; i < runs.current->samples->len; i++) {
        lf_run_sample(runs.baseline, i)->method = LF_METHOD_ISOLATED;
        lf_run_sample(runs.current, i)->method = LF_METHOD_BACK_TO_BACK;
    }
    assert_blocked(runs, "unlike methods");

    runs = measure_twice(usual_sweep());
    lf_facts_set(runs.baseline->facts, LF_FACT_TRANSPORT, "hccl");
    lf_facts_set(runs.current->facts, LF_FACT_TRANSPORT, "verbs");
    assert_blocked(runs, "the transport was hccl, and is now verbs");

    runs = measure_twice(usual_sweep());
    lf_facts_set(runs.current->facts, LF_FACT_STAND_IN, "yes");
    for (guint i = 0; i < runs.current->samples->len; i++) {
        lf_run_sample(runs.current, i)->seconds *= 2;
    }
    assert_blocked(runs, "only the current side is a stand-in");
}

TEST(changed_software_is_listed_and_does_not_decide)
{
    two_runs runs = measure_twice(usual_sweep());
    lf_facts_set(runs.baseline->facts, "version.hccl", "8.2");
    lf_facts_set(runs.current->facts, "version.hccl", "8.5");
    lf_facts_set(runs.current->facts, "env.HCCL_BUFFSIZE", "400");
    lf_facts_set(runs.current->facts, LF_FACT_DATE, "today");
    lf_facts_set(runs.current->facts, "warnings", "ranks share cores | the clock is coarse");
    g_autoptr(lf_drift) drift = compare_with(runs, LF_DRIFT_DEFAULTS);
    assert_int_equal(drift->verdict, LF_VERDICT_STABLE);
    assert_int_equal(drift->changed_facts->len, 2);
    assert_string_equal(g_array_index(drift->changed_facts, lf_difference, 0).current, "8.5");
    assert_null(g_array_index(drift->changed_facts, lf_difference, 1).baseline);
}

TEST(nominal_profiles_are_compared_exactly)
{
    g_autoptr(lf_profile) nominal = lf_profile_open_base(LF_DEFAULT_PROFILE, NULL);
    g_autoptr(lf_profile) slower = lf_profile_copy(nominal);
    slower->tiers[0].bandwidth_bytes_ps.estimate.value /= 1.1;
    g_autoptr(lf_drift) same = lf_drift_compare(nominal, nominal, &LF_DRIFT_DEFAULTS);
    g_autoptr(lf_drift) moved = lf_drift_compare(nominal, slower, &LF_DRIFT_DEFAULTS);
    assert_int_equal(same->verdict, LF_VERDICT_STABLE);
    assert_int_equal(moved->verdict, LF_VERDICT_DRIFT);
    assert_int_equal(moved->changed_parameters->len, 1);
}

int main(void)
{
    gsl_set_error_handler_off();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(welch_interval_is_the_one_worked_by_hand),
        cmocka_unit_test(an_unchanged_fabric_is_stable),
        cmocka_unit_test(a_tier_a_tenth_slower_is_never_stable),
        cmocka_unit_test(a_tier_a_fifth_slower_is_drift),
        cmocka_unit_test(a_tenth_less_bandwidth_is_not_diluted_by_small_sizes),
        cmocka_unit_test(wild_launches_are_not_drift),
        cmocka_unit_test(only_the_tier_that_moved_is_named_and_a_speed_up_counts),
        cmocka_unit_test(one_size_that_moved_is_not_lost_in_its_band),
        cmocka_unit_test(the_launches_that_are_asked_for_settle_it),
        cmocka_unit_test(one_noisy_launch_a_side_decides_nothing_unless_the_noise_is_stated),
        cmocka_unit_test(one_new_launch_is_judged_by_the_spread_of_the_baseline),
        cmocka_unit_test(launches_without_noise_are_judged_exactly),
        cmocka_unit_test(what_is_missing_never_passes),
        cmocka_unit_test(an_uplink_that_narrowed_never_passes),
        cmocka_unit_test(other_sizes_of_the_same_fabric_are_stable),
        cmocka_unit_test(an_unlike_method_neither_passes_nor_is_drift),
        cmocka_unit_test(changed_software_is_listed_and_does_not_decide),
        cmocka_unit_test(nominal_profiles_are_compared_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
