#include "fit/tiers/contention.h"
#include "profiles/registry.h"
#include "tests/support/testing.h"

#include <gsl/gsl_randist.h>
#include <math.h>

enum { PORTS = 16, REPEATS = 9 };

/* Every other node sends to the next, as the bench has it. */
typedef struct {
    int nodes;
    double uplink_ratio;
    double spine_ratio;
    double spine_latency_s;
    int launches;
    double noise;
    unsigned long seed;
    bool slowest_only; /* as version 1 of the bench wrote its rows */
    double slow_port;  /* how much longer one of the streams takes; 0 for none */
} planted;

static void add_cell(lf_run *run, gsl_rng *random, const planted *truth, lf_sample sample, int peer)
{
    int rail_flows = MAX(sample.concurrent / PORTS, 1);
    double slowdown = fmax(1, truth->uplink_ratio * MIN(sample.concurrent, PORTS) / PORTS);
    double latency_s = 5.5e-6;
    if (peer != PORTS) {
        slowdown = fmax(slowdown, truth->spine_ratio * rail_flows / truth->nodes);
        latency_s += truth->spine_latency_s;
    }
    double launch_factor = gsl_ran_lognormal(random, 0, truth->noise / 3);
    sample.phase = LF_PHASE_CONTENTION;
    for (int i = 0; i < REPEATS; i++) {
        int port = sample.concurrent > 1 && !truth->slowest_only ? i : 0;
        g_autofree lf_group *pair = lf_group_new((const int[]){port, peer + port}, 2);
        sample.group = pair;
        sample.seconds = (latency_s + slowdown * (double)sample.bytes / 24.5e9) * launch_factor *
                         gsl_ran_lognormal(random, 0, truth->noise);
        sample.seconds *= truth->noise > 0 && i == 0 ? 20 : 1;
        sample.seconds *= port == 1 ? 1 + truth->slow_port : 1;
        lf_run_add(run, &sample);
    }
}

static lf_run *planted_run(const planted *truth)
{
    lf_run *run = lf_run_new();
    gsl_rng *random = gsl_rng_alloc(gsl_rng_mt19937);
    gsl_rng_set(random, truth->seed);
    for (int launch = 0; launch < MAX(truth->launches, 1); launch++) {
        for (int peer = PORTS; peer <= PORTS + 2; peer += 2) {
            lf_sample sample = {.op = LF_OP_PINGPONG, .bytes = 8, .launch = launch};
            add_cell(run, random, truth, sample, peer);
            sample.op = LF_OP_STREAM;
            for (sample.bytes = 1 << 17; sample.bytes <= 1 << 21; sample.bytes *= 4) {
                sample.concurrent = 1;
                add_cell(run, random, truth, sample, peer);
                sample.concurrent = truth->nodes / 2 * PORTS;
                add_cell(run, random, truth, sample, peer);
            }
        }
    }
    g_autofree lf_group *all = lf_group_strided(0, truth->nodes * PORTS, 1);
    lf_run_add(run, &(lf_sample){.op = LF_OP_ALL_REDUCE, .group = all, .bytes = 8, .seconds = 1});
    gsl_rng_free(random);
    return run;
}

/* On a grid of 16 nodes, whatever was measured. */
static lf_tier fit_run(const lf_run *run, char **advice_text)
{
    g_autoptr(lf_profile) profile = lf_profile_open(LF_DEFAULT_PROFILE "@nominal", NULL);
    g_autoptr(GPtrArray) advice = lf_notes_new();
    profile->grid.extent[0] = 16;
    lf_fit_contention(run, profile, advice);
    if (advice_text) {
        g_ptr_array_add(advice, NULL);
        *advice_text = g_strjoinv("\n", (char **)advice->pdata);
    }
    return profile->tiers[0];
}

static lf_tier fit(planted truth, char **advice_text)
{
    g_autoptr(lf_run) run = planted_run(&truth);
    return fit_run(run, advice_text);
}

TEST(a_planted_uplink_comes_back_whatever_the_start_up_time)
{
    static const double ratios[] = {1.25, 2, 3, 4, 16};
    for (size_t i = 0; i < G_N_ELEMENTS(ratios); i++) {
        lf_tier tier = fit((planted){.nodes = 2, .uplink_ratio = ratios[i]}, NULL);
        assert_near(tier.oversubscription.estimate.value, ratios[i], 1e-9);
        assert_int_equal(tier.oversubscription.source, LF_SOURCE_MEASURED);
        assert_near(tier.oversubscription.nominal, 1, 0);
        assert_int_equal(tier.rails, LF_RAILS_NONE);
        assert_int_equal(tier.cross_rail_oversubscription.source, LF_SOURCE_NOMINAL);
    }
}

TEST(one_slow_port_is_no_measured_oversubscription)
{
    lf_tier tier = fit((planted){.nodes = 2, .uplink_ratio = 1, .slow_port = 1}, NULL);
    assert_int_equal(tier.oversubscription.source, LF_SOURCE_NOMINAL);

    g_autofree char *advice = NULL;
    tier = fit((planted){.nodes = 2, .uplink_ratio = 2, .slowest_only = true}, &advice);
    assert_near(tier.oversubscription.estimate.value, 2, 1e-9);
    assert_int_equal(tier.oversubscription.source, LF_SOURCE_EXTRAPOLATED);
    assert_contains(advice, "one slow port would look the same");
}

TEST(a_planted_spine_comes_back_as_rails)
{
    for (int nodes = 2; nodes <= 8; nodes += 3) {
        lf_tier tier = fit((planted){nodes, 1, .spine_ratio = 4, .spine_latency_s = 2e-6}, NULL);
        assert_int_equal(tier.rails, LF_RAILS_SPINE);
        assert_near(tier.oversubscription.estimate.value, 1, 0);
        assert_near(tier.cross_rail_oversubscription.estimate.value, 4, 1e-9);
        assert_near(tier.cross_rail_latency_s.estimate.value, 2e-6, 1e-3);
    }
}

TEST(a_spine_behind_an_uplink_counts_only_what_it_adds)
{
    lf_tier tier = fit((planted){.nodes = 4, .uplink_ratio = 2, .spine_ratio = 12}, NULL);
    assert_int_equal(tier.rails, LF_RAILS_NONE);
    assert_near(tier.oversubscription.estimate.value, 2, 1e-9);
    assert_near(tier.cross_rail_oversubscription.estimate.value, 6, 1e-9);
}

TEST(servers_that_show_nothing_leave_the_parameters_and_say_so)
{
    g_autofree char *advice = NULL;
    lf_tier tier = fit((planted){.nodes = 2, .uplink_ratio = 1, .spine_ratio = 2}, &advice);
    assert_int_equal(tier.oversubscription.source, LF_SOURCE_NOMINAL);
    assert_int_equal(tier.cross_rail_oversubscription.source, LF_SOURCE_NOMINAL);
    assert_contains(advice, "cannot reveal the oversubscription of tier roce");
    assert_contains(advice, "cannot reveal the cross-rail oversubscription");
}

TEST(a_slowdown_that_no_link_explains_is_not_called_measured)
{
    g_autoptr(lf_run) run = planted_run(&(planted){.nodes = 2, .uplink_ratio = PORTS});
    for (size_t i = 0; i < run->samples->len; i++) {
        lf_sample *sample = lf_run_sample(run, i);
        sample->seconds *= sample->concurrent > 1 ? 2 : 1;
    }
    g_autofree char *advice = NULL;
    assert_int_equal(fit_run(run, &advice).oversubscription.source, LF_SOURCE_NOMINAL);
    assert_contains(advice, "no shared link explains");
}

TEST(nor_is_one_from_noisy_streams)
{
    g_autofree char *advice = NULL;
    lf_tier tier = fit((planted){.nodes = 2, .uplink_ratio = 4, .noise = 0.6, .seed = 1}, &advice);
    assert_int_equal(tier.oversubscription.source, LF_SOURCE_NOMINAL);
    assert_contains(advice, "too noisy");
}

TEST(rows_of_other_phases_do_not_count)
{
    g_autoptr(lf_run) run = planted_run(&(planted){.nodes = 2, .uplink_ratio = 4});
    for (size_t i = 0; i < run->samples->len; i++) {
        lf_run_sample(run, i)->phase = LF_PHASE_SCAN;
    }
    g_autofree char *advice = NULL;
    assert_int_equal(fit_run(run, &advice).oversubscription.source, LF_SOURCE_NOMINAL);
    assert_contains(advice, "was not measured");
}

TEST(noise_neither_hides_an_uplink_nor_invents_one)
{
    enum { TRIALS = 200 };
    int held = 0;
    for (unsigned long seed = 1; seed <= TRIALS; seed++) {
        planted truth = {.nodes = 2, .uplink_ratio = 4, .launches = 5, .noise = 0.03, .seed = seed};
        lf_parameter ratio = fit(truth, NULL).oversubscription;
        assert_near(ratio.estimate.value, 4, 0.05);
        held += ratio.estimate.low <= 4 && 4 <= ratio.estimate.high;

        truth.uplink_ratio = 1;
        lf_tier plain = fit(truth, NULL);
        assert_int_equal(plain.oversubscription.source, LF_SOURCE_NOMINAL);
        assert_int_equal(plain.rails, LF_RAILS_NONE);
    }
    assert_true(held >= TRIALS * 9 / 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_planted_uplink_comes_back_whatever_the_start_up_time),
        cmocka_unit_test(one_slow_port_is_no_measured_oversubscription),
        cmocka_unit_test(a_planted_spine_comes_back_as_rails),
        cmocka_unit_test(a_spine_behind_an_uplink_counts_only_what_it_adds),
        cmocka_unit_test(servers_that_show_nothing_leave_the_parameters_and_say_so),
        cmocka_unit_test(a_slowdown_that_no_link_explains_is_not_called_measured),
        cmocka_unit_test(nor_is_one_from_noisy_streams),
        cmocka_unit_test(rows_of_other_phases_do_not_count),
        cmocka_unit_test(noise_neither_hides_an_uplink_nor_invents_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
