/* What no prediction may do, on the built-in measured profiles and on fits of seeded runs whose
 * library has protocol switches, spikes and noise. */
#include "profiles/parameters.h"
#include "sim/what_if/derive.h"
#include "tests/support/fitting.h"
#include "tests/support/testing.h"

#define ROCE LF_DEFAULT_PROFILE
#define SUPER_POD "ATLAS_800_A3_560T_128G_DIE"
#define PICK(random, list) ((list)[g_rand_int_range(random, 0, G_N_ELEMENTS(list))])

enum { BUILT_IN = 2, PROFILES = 24, QUERIES = 60, SERVER = 16 };
static const double ROUNDING = 1e-9;
static const lf_op OPS[] = {LF_OP_ALL_REDUCE, LF_OP_ALL_GATHER, LF_OP_REDUCE_SCATTER,
                            LF_OP_ALL_TO_ALL};
static const char *const MEASURABLE[] = {"0 1", "0-3", "0-7", "0-15", "0-30:2", "0-31"};
static const char *const UNMEASURED[] = {"0 2",  "0 16", "0-5",   "0-11",
                                         "0-23", "0-63", "0-255", "0-240:16"};

static double log_uniform(GRand *random, double least, double most)
{
    return exp(g_rand_double_range(random, log(least), log(most)));
}

/* A host's cost, a slower protocol from some size on, a spike, and a rate of its own. */
static void add_quirky_sweep(lf_run *run, const lf_profile *truth, const char *group, lf_op op,
                             GRand *random)
{
    size_t first = run->samples->len;
    add_sweep(run, truth, group,
              (lf_sample){.op = op, .mode = (lf_mode)g_rand_int_range(random, 0, LF_MODE_COUNT)});
    double host_s = log_uniform(random, 1e-6, 1e-4);
    double switch_bytes = log_uniform(random, 1e4, 1e7);
    double slowdown = log_uniform(random, 1, 2);
    uint64_t spike_bytes = UINT64_C(1) << g_rand_int_range(random, 8, 20);
    for (size_t i = first; i < run->samples->len; i++) {
        lf_sample *sample = lf_run_sample(run, i);
        sample->seconds =
            slowdown * sample->seconds + host_s + ((double)sample->bytes > switch_bytes ? 1e-4 : 0);
        sample->seconds *=
            g_rand_double_range(random, 1, 1.03) * (sample->bytes == spike_bytes ? 3 : 1);
    }
}

static lf_profile *fit_seeded_run(GRand *random)
{
    const char *base = g_rand_boolean(random) ? ROCE : SUPER_POD;
    g_autoptr(lf_profile) truth = open_truth(base);
    g_autoptr(lf_run) run = lf_run_new();
    add_sweep(run, truth, "0 2", (lf_sample){.op = LF_OP_PINGPONG});
    add_sweep(run, truth, "0 16", (lf_sample){.op = LF_OP_PINGPONG});
    for (size_t i = 0; i < G_N_ELEMENTS(OPS) * G_N_ELEMENTS(MEASURABLE); i++) {
        if (g_rand_int_range(random, 0, 3) == 0) {
            add_quirky_sweep(run, truth, MEASURABLE[i / G_N_ELEMENTS(OPS)],
                             OPS[i % G_N_ELEMENTS(OPS)], random);
        }
    }
    return fit_on(run, base);
}

static lf_profile *derived(const lf_profile *base, const char *setting)
{
    const lf_grid grid = {.dimensions = 3, .extent = {16, 8, 2}, .network_dimensions = 1};
    const lf_what_if what_if = {"WHAT_IF", NULL, &grid, (const char *const[]){setting, NULL}};
    g_autoptr(GError) error = NULL;
    g_autoptr(lf_derivation) made = lf_derive(base, &what_if, &error);
    assert_no_error(error);
    return g_steal_pointer(&made->profile);
}

static void for_each_profile(void (*check)(const lf_profile *profile, GRand *random))
{
    for (guint32 seed = 0; seed < PROFILES; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(lf_profile) base =
            seed < BUILT_IN ? open_base(seed ? ROCE "_MEASURED" : SUPER_POD "_MEASURED")
                            : fit_seeded_run(random);
        g_autoptr(lf_profile) profile = derived(base, NULL);
        check(profile, random);
    }
}

static lf_transfer random_transfer(GRand *random)
{
    return (lf_transfer){.op = PICK(random, OPS),
                         .bytes = round(log_uniform(random, 8, 1e9)),
                         .algorithm = g_rand_int_range(random, 0, 4) ? LF_ALGORITHM_LIBRARY
                                                                     : LF_ALGORITHM_AUTO,
                         .mode = (lf_mode)g_rand_int_range(random, 0, LF_MODE_COUNT)};
}

static const char *random_group(GRand *random)
{
    return g_rand_boolean(random) ? PICK(random, MEASURABLE) : PICK(random, UNMEASURED);
}

static double seconds_of(const lf_profile *profile, const char *group, lf_transfer transfer)
{
    return predict_transfer(profile, group, transfer).time_s.value;
}

/* Each rung makes the link worse by a factor, and passes the fitted figure on the way. */
static void climb_ladders(const lf_profile *base, GRand *random)
{
    static const double worse[] = {0.3, 0.6, 0.99, 1, 1.01, 1.7, 4};
    for (int query = 0; query < QUERIES; query++) {
        g_autoptr(lf_profile) profile = lf_profile_copy(base);
        lf_tier *tier = &profile->tiers[g_rand_int_range(random, 0, 3)];
        lf_parameter *const figures[] = {&tier->bandwidth_bytes_ps, &tier->comm_efficiency,
                                         &tier->latency_s, &profile->comm_op_cost_s,
                                         &profile->tiers[0].oversubscription};
        int which = g_rand_int_range(random, 0, G_N_ELEMENTS(figures));
        double fitted = figures[which]->estimate.value;
        lf_transfer transfer = random_transfer(random);
        const char *group = random_group(random);
        double before_s = NAN;
        for (size_t rung = 0; rung < G_N_ELEMENTS(worse); rung++) {
            figures[which]->estimate.value =
                fmax(which < 2 ? fitted / worse[rung] : fitted * worse[rung], which == 4);
            double seconds = seconds_of(profile, group, transfer);
            if (rung > 0) {
                assert_true(seconds >= before_s * (1 - ROUNDING));
                assert_true(seconds <= before_s * worse[rung] / worse[rung - 1] * (1 + ROUNDING));
            }
            before_s = seconds;
        }
    }
}

TEST(a_worse_link_is_never_faster_and_at_most_as_much_slower)
{
    for_each_profile(climb_ladders);
}

static void set_fitted_figures_by_hand(const lf_profile *profile, GRand *random)
{
    for (const lf_parameter_field *field = lf_tier_parameters; field->key; field++) {
        int tier = g_rand_int_range(random, 0, 2);
        g_autofree char *setting =
            g_strdup_printf("tiers.%d.%s=%.17g", tier, field->key,
                            lf_parameter_of(&profile->tiers[tier], field).estimate.value);
        g_autoptr(lf_profile) by_hand = derived(profile, setting);
        for (int query = 0; query < QUERIES / 4; query++) {
            lf_transfer transfer = random_transfer(random);
            const char *group = random_group(random);
            assert_near(seconds_of(by_hand, group, transfer), seconds_of(profile, group, transfer),
                        0);
        }
    }
}

TEST(a_figure_means_the_same_fitted_or_set_by_hand)
{
    for_each_profile(set_fitted_figures_by_hand);
}

static void fill_uplinks(const lf_profile *base, GRand *random)
{
    g_autoptr(lf_profile) profile = lf_profile_copy(base);
    lf_tier *network = &profile->tiers[0];
    for (int query = 0; query < QUERIES; query++) {
        network->oversubscription.estimate.value = log_uniform(random, 1, 8);
        network->comm_efficiency.estimate.value = log_uniform(random, 0.5, 10);
        lf_transfer transfer = random_transfer(random);
        int ranks = SERVER * g_rand_int_range(random, 2, 17);
        double outside = (double)(ranks - SERVER) / ranks;
        const double leaving[] = {[LF_OP_ALL_REDUCE] = 2 * outside,
                                  [LF_OP_ALL_GATHER] = ranks * outside,
                                  [LF_OP_REDUCE_SCATTER] = outside,
                                  [LF_OP_ALL_TO_ALL] = SERVER * outside};
        double uplink_bytes_ps = SERVER * network->bandwidth_bytes_ps.estimate.value /
                                 network->oversubscription.estimate.value;
        g_autofree char *group = g_strdup_printf("0-%d", ranks - 1);
        assert_true(seconds_of(profile, group, transfer) >=
                    leaving[transfer.op] * transfer.bytes / uplink_bytes_ps * (1 - ROUNDING));
    }
}

TEST(the_bytes_that_leave_a_server_take_their_time_on_its_uplink)
{
    for_each_profile(fill_uplinks);
}

static void compare_pairs(const lf_profile *profile, GRand *random G_GNUC_UNUSED)
{
    const double bytes = 0x1p28;
    for (int pair = 0; pair < 2; pair++) {
        double one_way_s =
            predict_op(profile, LF_OP_PINGPONG, UNMEASURED[pair], bytes).time_s.value;
        assert_true(predict_op(profile, LF_OP_SENDRECV, UNMEASURED[pair], bytes).time_s.value >
                    0.98 * one_way_s);
        assert_true(predict_op(profile, LF_OP_ALL_GATHER, UNMEASURED[pair], bytes).time_s.value >
                    0.98 * one_way_s);
    }
}

TEST(a_pair_has_one_link)
{
    for_each_profile(compare_pairs);
}

/* On a flat stretch, the 2% of a time that goes to the bytes can move a little. */
static void sweep_sizes(const lf_profile *profile, GRand *random)
{
    for (int query = 0; query < QUERIES / 4; query++) {
        lf_transfer transfer = random_transfer(random);
        const char *group = PICK(random, UNMEASURED);
        double most_s = 0;
        for (int step = 0; step < 64; step++) {
            transfer.bytes = round(exp2(step / 2.0));
            double seconds = seconds_of(profile, group, transfer);
            assert_true(seconds >= 0.97 * most_s);
            most_s = fmax(most_s, seconds);
        }
    }
}

TEST(an_unmeasured_group_takes_no_less_time_for_more_bytes)
{
    for_each_profile(sweep_sizes);
}

TEST(the_built_in_roce_is_never_faster_than_the_built_in_super_pod)
{
    g_autoptr(lf_profile) roce = open_base(ROCE "_MEASURED");
    g_autoptr(lf_profile) pod = open_base(SUPER_POD "_MEASURED");
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int query = 0; query < 10 * QUERIES; query++) {
        lf_transfer transfer = random_transfer(random);
        const char *group = g_rand_boolean(random) ? "0-31" : PICK(random, MEASURABLE);
        assert_true(seconds_of(roce, group, transfer) >=
                    seconds_of(pod, group, transfer) * (1 - ROUNDING));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_worse_link_is_never_faster_and_at_most_as_much_slower),
        cmocka_unit_test(a_figure_means_the_same_fitted_or_set_by_hand),
        cmocka_unit_test(the_bytes_that_leave_a_server_take_their_time_on_its_uplink),
        cmocka_unit_test(a_pair_has_one_link),
        cmocka_unit_test(an_unmeasured_group_takes_no_less_time_for_more_bytes),
        cmocka_unit_test(the_built_in_roce_is_never_faster_than_the_built_in_super_pod),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
