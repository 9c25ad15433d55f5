#include "tests/support/testing.h"

#include "fit/kernels/kernels.h"
#include "profiles/calibration.h"
#include "profiles/registry.h"

#include <gsl/gsl_randist.h>
#include <math.h>
#include <string.h>

#define GIB 1073741824.0

typedef struct {
    double compute;
    double memory;
    double matrix_launch_s;
    double vector_launch_s;
} truth;

/* The fit is iterative, so it stops short of the last digits. */
static const double SOLVED = 1e-6;
static const truth planted = {0.81, 0.72, 7e-6, 3e-6};
/* The datasheet's, for the default profile. */
static const double FP16_PEAK = 280e12;
static const double INT8_PEAK = 560e12;
static const double MEMORY_PEAK = 1759218604441.6;

static void add_row(lf_run *run, lf_sample sample)
{
    g_autofree lf_group *alone = lf_group_strided(0, 1, 1);
    sample.group = alone;
    lf_run_add(run, &sample);
}

static lf_sample matmul_row(const char *dtype, double peak, double rows, double side,
                            const truth *of)
{
    double flops = 2 * rows * side * side;
    double bytes = 2 * (side * side + 2 * rows * side);
    double busy_s = fmax(flops / peak / of->compute, bytes / MEMORY_PEAK / of->memory);
    return (lf_sample){.op = LF_OP_MATMUL,
                       .variant = dtype,
                       .flops = flops,
                       .bytes = (uint64_t)bytes,
                       .seconds = busy_s + of->matrix_launch_s};
}

static lf_sample memory_row(double bytes, const truth *of)
{
    return (lf_sample){.op = LF_OP_MEMORY,
                       .bytes = (uint64_t)bytes,
                       .seconds = bytes / MEMORY_PEAK / of->memory + of->vector_launch_s};
}

/* With `random`: 1% between launches, 3% within, and one row in fifty five times too slow. */
static lf_run *probe_run(const truth *of, int launches, gsl_rng *random)
{
    enum { ROUNDS = 9 };
    const lf_sample cases[] = {
        matmul_row("fp16", FP16_PEAK, 2048, 2048, of),
        matmul_row("fp16", FP16_PEAK, 8192, 8192, of),
        matmul_row("int8", INT8_PEAK, 4096, 4096, of),
        memory_row(1.5 * GIB, of),
        memory_row(3 * GIB, of),
        {.op = LF_OP_LAUNCH, .variant = "mma", .seconds = of->matrix_launch_s},
        {.op = LF_OP_LAUNCH, .variant = "gp", .seconds = of->vector_launch_s},
    };
    lf_run *run = lf_run_new();
    for (int launch = 0; launch < launches; launch++) {
        double level = random ? gsl_ran_lognormal(random, 0, 0.01) : 1;
        for (size_t i = 0; i < ROUNDS * G_N_ELEMENTS(cases); i++) {
            lf_sample sample = cases[i % G_N_ELEMENTS(cases)];
            sample.launch = launch;
            if (random) {
                sample.seconds *= level * gsl_ran_lognormal(random, 0, 0.03) *
                                  (gsl_rng_uniform(random) < 0.02 ? 5 : 1);
            }
            add_row(run, sample);
        }
    }
    return run;
}

static lf_profile *blank_profile(void)
{
    lf_profile *profile = lf_profile_open(LF_DEFAULT_PROFILE "@nominal", NULL);
    profile->calibration = lf_calibration_new();
    return profile;
}

static lf_profile *fitted(const lf_run *run)
{
    g_autoptr(GError) error = NULL;
    lf_profile *profile = blank_profile();
    lf_fit_kernels(run, profile, &error);
    assert_no_error(error);
    return profile;
}

static bool mentions(const GPtrArray *notes, const char *part)
{
    for (guint i = 0; i < notes->len; i++) {
        if (strstr(notes->pdata[i], part)) {
            return true;
        }
    }
    return false;
}

TEST(clean_rows_give_the_parameters_exactly)
{
    g_autoptr(lf_run) run = probe_run(&planted, 1, NULL);
    g_autoptr(lf_profile) profile = fitted(run);
    assert_near(profile->compute_efficiency.estimate.value, planted.compute, SOLVED);
    assert_near(profile->memory_efficiency.estimate.value, planted.memory, SOLVED);
    assert_near(profile->mma_op_cost_s.estimate.value, planted.matrix_launch_s, SOLVED);
    assert_near(profile->gp_op_cost_s.estimate.value, planted.vector_launch_s, SOLVED);
    assert_int_equal(profile->compute_efficiency.source, LF_SOURCE_MEASURED);
    assert_near(profile->compute_efficiency.nominal, 0.7, 0);
    assert_true(mentions(profile->calibration->advice, "one launch"));
    assert_int_equal(profile->calibration->warnings->len, 0);
}

TEST(intervals_over_noisy_launches_hold_the_truth)
{
    enum { TRIALS = 200, PARAMETERS = 4 };
    gsl_rng *random = gsl_rng_alloc(gsl_rng_mt19937);
    int held = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        g_autoptr(lf_run) run = probe_run(&planted, 5, random);
        g_autoptr(lf_profile) profile = fitted(run);
        const lf_parameter got[PARAMETERS] = {profile->compute_efficiency,
                                              profile->memory_efficiency, profile->mma_op_cost_s,
                                              profile->gp_op_cost_s};
        const double want[PARAMETERS] = {planted.compute, planted.memory, planted.matrix_launch_s,
                                         planted.vector_launch_s};
        for (int i = 0; i < PARAMETERS; i++) {
            assert_near(got[i].estimate.value, want[i], 0.03);
            assert_true(got[i].estimate.high / got[i].estimate.low < 1.1);
            held += got[i].estimate.low <= want[i] && want[i] <= got[i].estimate.high;
        }
    }
    gsl_rng_free(random);
    assert_true(held >= 0.9 * TRIALS * PARAMETERS);
}

TEST(probes_that_may_time_the_cache_determine_nothing)
{
    g_autoptr(lf_run) run = lf_run_new();
    add_row(run, matmul_row("fp16", FP16_PEAK, 8, 8192, &planted));
    add_row(run, matmul_row("fp8", INT8_PEAK, 8192, 8192, &planted));
    add_row(run, memory_row(GIB / 8, &planted));
    g_autoptr(lf_profile) profile = fitted(run);
    assert_int_equal(profile->compute_efficiency.source, LF_SOURCE_NOMINAL);
    assert_int_equal(profile->memory_efficiency.source, LF_SOURCE_NOMINAL);
    assert_int_equal(profile->mma_op_cost_s.source, LF_SOURCE_NOMINAL);
    assert_true(mentions(profile->calibration->advice, "more than the L2 cache holds"));
    assert_true(mentions(profile->calibration->advice, "sides of 4096"));
    assert_true(mentions(profile->calibration->advice, "small products"));
    assert_true(mentions(profile->calibration->warnings, "no rate for that type"));
}

TEST(types_that_disagree_are_named)
{
    g_autoptr(lf_run) run = lf_run_new();
    add_row(run, matmul_row("fp16", FP16_PEAK, 8192, 8192, &planted));
    add_row(run, matmul_row("int8", INT8_PEAK * 0.7, 8192, 8192, &planted));
    g_autoptr(lf_profile) profile = fitted(run);
    assert_true(mentions(profile->calibration->warnings, "from 0.57 (int8"));
    assert_true(mentions(profile->calibration->warnings, "to 0.81 (fp16"));
}

TEST(a_device_above_the_peak_is_kept_and_warned_of)
{
    truth faster = planted;
    faster.compute = 1.2;
    g_autoptr(lf_run) run = probe_run(&faster, 1, NULL);
    g_autoptr(lf_profile) profile = fitted(run);
    assert_near(profile->compute_efficiency.estimate.value, 1.2, SOLVED);
    assert_true(mentions(profile->calibration->warnings, "a faster model"));
}

TEST(a_run_of_links_leaves_compute_nominal_and_says_so)
{
    g_autoptr(lf_run) run = lf_run_new();
    g_autoptr(lf_profile) profile = fitted(run);
    assert_int_equal(profile->compute_efficiency.source, LF_SOURCE_NOMINAL);
    assert_true(mentions(profile->calibration->advice, "were not measured"));
}

TEST(a_profile_of_links_alone_takes_no_probes)
{
    lf_grid grid;
    assert_true(lf_grid_parse("8", &grid, NULL));
    g_autoptr(lf_run) run = probe_run(&planted, 1, NULL);
    g_autoptr(lf_profile) profile = lf_profile_for_grid(&grid);
    profile->calibration = lf_calibration_new();
    assert_true(lf_fit_kernels(run, profile, NULL));
    assert_int_not_equal(profile->gp_op_cost_s.source, LF_SOURCE_MEASURED);
    assert_true(mentions(profile->calibration->advice, "fit with --device"));
}

TEST(a_row_that_does_not_say_what_ran_is_refused_by_line)
{
    const lf_sample rows[] = {
        {.op = LF_OP_MATMUL, .flops = 1e12},
        {.op = LF_OP_MATMUL, .variant = "fp17", .flops = 1e12},
        {.op = LF_OP_MATMUL, .variant = "fp16"},
        {.op = LF_OP_LAUNCH, .variant = "fp16"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(lf_run) run = lf_run_new();
        g_autoptr(lf_profile) profile = blank_profile();
        GError *error = NULL;
        lf_sample sample = rows[i];
        sample.file = "typed.csv";
        sample.line = 7;
        sample.seconds = 1e-3;
        add_row(run, sample);
        assert_false(lf_fit_kernels(run, profile, &error));
        assert_refused(error, "typed.csv:7: a ");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(clean_rows_give_the_parameters_exactly),
        cmocka_unit_test(intervals_over_noisy_launches_hold_the_truth),
        cmocka_unit_test(probes_that_may_time_the_cache_determine_nothing),
        cmocka_unit_test(types_that_disagree_are_named),
        cmocka_unit_test(a_device_above_the_peak_is_kept_and_warned_of),
        cmocka_unit_test(a_run_of_links_leaves_compute_nominal_and_says_so),
        cmocka_unit_test(a_profile_of_links_alone_takes_no_probes),
        cmocka_unit_test(a_row_that_does_not_say_what_ran_is_refused_by_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
