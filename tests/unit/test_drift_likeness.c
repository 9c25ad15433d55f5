/* What is missing, or measured another way, never passes. */
#include "profiles/registry.h"
#include "tests/support/fitting.h"
#include "tests/support/noisy_fabric.h"
#include "tests/support/testing.h"

#include <gsl/gsl_errno.h>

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
        cmocka_unit_test(what_is_missing_never_passes),
        cmocka_unit_test(an_uplink_that_narrowed_never_passes),
        cmocka_unit_test(an_unlike_method_neither_passes_nor_is_drift),
        cmocka_unit_test(changed_software_is_listed_and_does_not_decide),
        cmocka_unit_test(nominal_profiles_are_compared_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
