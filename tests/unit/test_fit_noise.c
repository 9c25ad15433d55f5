/* The fit on seeded noisy samples with a known truth. It prints the figures of docs/fit.md. */
#include "core/stats.h"
#include "tests/support/fitting.h"
#include "tests/support/testing.h"

#include <gsl/gsl_randist.h>
#include <math.h>

enum { TRIALS = 100, LAUNCHES = 5, SIZES = 26, CHECKS = 40 };
static const double BETWEEN_LAUNCHES = 0.01;
static const double WITHIN_A_LAUNCH = 0.03;
static const double OUTLIER_SHARE = 0.02;
static const double LATENCY_S = 8e-6;
static const double BANDWIDTH_BYTES_PS = 130e9;
static const double LEAST_BYTES = 8;

typedef struct {
    const char *name;
    double (*truth_s)(double bytes);
    int repeats;
    bool own_sizes; /* each launch draws its own */
} scenario;

typedef struct {
    double errors[TRIALS * CHECKS];
    double widths[TRIALS * CHECKS];
    size_t count;
    int held;
    int bandwidths_held;
    int one_way_times_held;
} tally;

static double straight_s(double bytes)
{
    return LATENCY_S + bytes / BANDWIDTH_BYTES_PS;
}

/* An eager protocol, then a handshake and a faster path. */
static double jumping_s(double bytes)
{
    return bytes <= 40000 ? LATENCY_S + bytes / 20e9 : 2 * LATENCY_S + bytes / BANDWIDTH_BYTES_PS;
}

/* No straight segment anywhere: the rate builds up slowly. */
static double curved_s(double bytes)
{
    return straight_s(bytes) + 2e-8 * sqrt(bytes);
}

static double noisy(gsl_rng *random, double seconds)
{
    bool outlier = gsl_rng_uniform(random) < OUTLIER_SHARE;
    return seconds * exp(gsl_ran_gaussian(random, WITHIN_A_LAUNCH)) *
           (outlier ? gsl_ran_flat(random, 2, 10) : 1);
}

static lf_run *draw_run(const scenario *setting, gsl_rng *random)
{
    lf_run *run = lf_run_new();
    for (int launch = 0; launch < LAUNCHES; launch++) {
        double shift = exp(gsl_ran_gaussian(random, BETWEEN_LAUNCHES));
        for (int size = 0; size < SIZES; size++) {
            double jitter = setting->own_sizes ? gsl_ran_flat(random, -0.5, 0.5) : 0;
            lf_sample sample = {.op = LF_OP_PINGPONG,
                                .bytes = (uint64_t)(LEAST_BYTES * exp2(size + jitter)),
                                .launch = launch};
            for (int repeat = 0; repeat < setting->repeats; repeat++) {
                sample.seconds = noisy(random, shift * setting->truth_s((double)sample.bytes));
                add_row(run, "0 1", sample);
            }
        }
    }
    return run;
}

static void run_trial(const scenario *setting, gsl_rng *random, tally *sum)
{
    g_autoptr(lf_run) run = draw_run(setting, random);
    g_autoptr(lf_profile) profile = fit_on(run, "2");
    for (int check = 0; check < CHECKS; check++) {
        double doublings = gsl_ran_flat(random, 0, SIZES - 1);
        double bytes = LEAST_BYTES * exp2(check % 2 ? doublings : round(doublings));
        double truth_s = setting->truth_s(bytes);
        lf_prediction got = predict_op(profile, LF_OP_PINGPONG, "0 1", bytes);
        sum->errors[sum->count] = fabs(got.time_s.value / truth_s - 1);
        sum->widths[sum->count++] = (got.time_s.high - got.time_s.low) / truth_s;
        sum->held += got.time_s.low <= truth_s && truth_s <= got.time_s.high;
    }
    const lf_parameter *rate = &profile->tiers[0].bandwidth_bytes_ps;
    const lf_parameter *latency = &profile->tiers[0].latency_s;
    sum->bandwidths_held +=
        rate->estimate.low <= BANDWIDTH_BYTES_PS && BANDWIDTH_BYTES_PS <= rate->estimate.high;
    sum->one_way_times_held +=
        latency->estimate.low <= LATENCY_S && LATENCY_S <= latency->estimate.high;
}

static void check_scenario(scenario setting)
{
    g_autofree tally *sum = g_new0(tally, 1);
    gsl_rng *random = gsl_rng_alloc(gsl_rng_mt19937);
    for (int trial = 0; trial < TRIALS; trial++) {
        run_trial(&setting, random, sum);
    }
    gsl_rng_free(random);
    double error = lf_median(sum->errors, sum->count);
    double width = lf_median(sum->widths, sum->count);
    double held = sum->held / (double)sum->count;
    print_message("%s, %d a size%s: median error %.2f%%, intervals hold %.1f%%, median width "
                  "%.1f%%; of %d bandwidths %d held, of latencies %d\n",
                  setting.name, setting.repeats, setting.own_sizes ? ", own sizes" : "",
                  100 * error, 100 * held, 100 * width, TRIALS, sum->bandwidths_held,
                  sum->one_way_times_held);
    assert_true(error < 0.01);
    assert_true(held >= 0.9);
    assert_true(width < 0.05);
    if (setting.truth_s != curved_s) {
        assert_true(sum->bandwidths_held >= 0.9 * TRIALS);
        assert_true(sum->one_way_times_held >= 0.9 * TRIALS);
    }
}

TEST(recovers_a_straight_line)
{
    check_scenario((scenario){"straight", straight_s, 10, false});
}

TEST(needs_only_one_sample_a_size_and_launch)
{
    check_scenario((scenario){"straight", straight_s, 1, false});
}

TEST(pools_launches_that_drew_different_sizes)
{
    check_scenario((scenario){"straight", straight_s, 5, true});
}

TEST(follows_a_protocol_switch)
{
    check_scenario((scenario){"jumping", jumping_s, 5, false});
}

TEST(follows_a_shape_that_is_not_its_own)
{
    check_scenario((scenario){"curved", curved_s, 5, false});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(recovers_a_straight_line),
        cmocka_unit_test(needs_only_one_sample_a_size_and_launch),
        cmocka_unit_test(pools_launches_that_drew_different_sizes),
        cmocka_unit_test(follows_a_protocol_switch),
        cmocka_unit_test(follows_a_shape_that_is_not_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
