/* The one command with which a fit ends. */
#include "fit/next_step.h"
#include "tests/support/fitting.h"
#include "tests/support/testing.h"

#define ROCE LF_DEFAULT_PROFILE
#define TWO_SERVERS "-np 32 -o NEW-FOLDER -- --host SERVER1:16,SERVER2:16"

static void assert_next(lf_run *run, const char *base, const char *reason, const char *command)
{
    g_autoptr(lf_profile) profile = fit_on(run, base);
    g_auto(lf_next_step) step = lf_next_measurement(profile);
    assert_contains(step.reason, reason);
    assert_string_equal(step.command, command);
}

static void add_on_every_tier(lf_run *run, lf_sample like)
{
    static const char *const pairs[] = {"0 16", "0 2", "0 1"};
    g_autoptr(lf_profile) truth = open_truth(ROCE);
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        add_sweep(run, truth, pairs[i], like);
    }
}

TEST(each_measurement_leads_to_the_next_widest_gap)
{
    g_autoptr(lf_run) run = lf_run_new();
    add_row(run, "0 2", (lf_sample){.bytes = 8, .seconds = 10.5e-6});
    add_row(run, "0 2", (lf_sample){.bytes = 4096, .seconds = 10.52e-6});
    assert_next(run, ROCE, "intra-node stops before",
                "linkfit calibrate --max-bytes 256M -np 16 -o NEW-FOLDER");

    add_on_every_tier(run, (lf_sample){.op = LF_OP_PINGPONG});
    assert_next(run, ROCE, "No collective was timed on tier roce",
                "linkfit calibrate " TWO_SERVERS);

    add_on_every_tier(run, (lf_sample){.op = LF_OP_ALL_REDUCE, .mode = LF_MODE_EAGER});
    assert_next(run, ROCE, "only eager timings", "linkfit calibrate " TWO_SERVERS);

    add_on_every_tier(run, (lf_sample){.op = LF_OP_ALL_REDUCE, .mode = LF_MODE_GRAPH});
    assert_next(run, ROCE, "No kernel was timed", "linkfit calibrate --model MODEL " TWO_SERVERS);
    assert_next(run, "2x8x2", "One launch",
                "linkfit calibrate --grid 2x8x2 --launches 5 " TWO_SERVERS);

    lf_facts_set(run->facts, LF_FACT_STAND_IN, "yes");
    assert_next(run, ROCE, "stand-in", "linkfit calibrate --transport hccl " TWO_SERVERS);
}

TEST(a_nominal_profile_asks_for_its_outermost_tier)
{
    g_autoptr(lf_profile) pod = open_base("ATLAS_800_A3_560T_128G_DIE");
    g_auto(lf_next_step) step = lf_next_measurement(pod);
    assert_string_equal(step.reason, "Tier super-pod was not measured.");
    assert_string_equal(step.command,
                        "linkfit calibrate --device ATLAS_800_A3_560T_128G_DIE " TWO_SERVERS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_measurement_leads_to_the_next_widest_gap),
        cmocka_unit_test(a_nominal_profile_asks_for_its_outermost_tier),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
