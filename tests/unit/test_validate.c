#include "fit/serving/adjust.h"
#include "profiles/registry.h"
#include "tests/support/testing.h"

#include <gsl/gsl_errno.h>
#include <gsl/gsl_randist.h>
#include <math.h>

#define HEADER "model,tp_size,batch,input_length,output_length,ttft_ms,tpot_ms\n"

/* The times are placeholders, which plant() replaces. */
#define PREFILLS                                                                                   \
    "Qwen3-32B,4,1,4096,,1,\nQwen3-32B,2,2,8192,,1,\nQwen3-8B,1,4,2048,,1,\n"                      \
    "Qwen3-8B,2,1,16384,,1,\nQwen3-14B,1,1,8192,,1,\nQwen3-14B,2,8,1024,,1,\n"
#define DECODES                                                                                    \
    "Qwen3-32B,2,1,1024,256,,1\nQwen3-32B,2,32,4096,256,,1\nQwen3-32B,4,8,2048,256,,1\n"           \
    "Qwen3-14B,1,16,8192,256,,1\nQwen3-14B,1,4,512,256,,1\nQwen3-8B,1,32,4096,256,,1\n"            \
    "Qwen3-8B,1,1,512,256,,1\nQwen3-0.6B,1,1,512,256,,1\nQwen3-0.6B,1,2,256,256,,1\n"              \
    "Qwen3-1.7B,1,4,512,256,,1\n"

static const double truth[LF_KNOB_COUNT] = {0.52, 0.78, 3e-3};

static GArray *read_cases(const char *text, GError **error)
{
    lf_model model;
    assert_true(lf_model_open(LF_DEFAULT_MODEL, &model, NULL));
    lf_case_defaults defaults = {.record = lf_empty_record(), .settings = lf_workload_for(&model)};
    defaults.settings.execution.compile = true;
    const char *path = scratch_file("results", text);
    return lf_read_cases((const char *const[]){path, NULL}, &defaults, NULL, error);
}

static GArray *read_well(const char *text)
{
    GError *error = NULL;
    GArray *cases = read_cases(text, &error);
    assert_no_error(error);
    return cases;
}

static void expect_refusal(const char *text, const char *part)
{
    GError *error = NULL;
    assert_null(read_cases(text, &error));
    assert_refused(error, part);
}

static lf_profile *nominal(void)
{
    lf_profile *profile = lf_profile_open(LF_DEFAULT_PROFILE "@nominal", NULL);
    assert_non_null(profile);
    return profile;
}

static GArray *plant(const char *text, const double *values, double noise, unsigned long seed)
{
    GArray *cases = read_well(text);
    g_autoptr(lf_profile) profile = nominal();
    for (lf_knob knob = 0; knob < LF_KNOB_COUNT; knob++) {
        lf_knob_in(profile, knob)->estimate.value = values[knob];
    }
    g_autoptr(GArray) seconds = lf_predict_cases(profile, cases, NULL, NULL);
    gsl_rng *random = gsl_rng_alloc(gsl_rng_mt19937);
    gsl_rng_set(random, seed);
    for (guint i = 0; i < cases->len; i++) {
        g_array_index(cases, lf_case, i).measured_s =
            g_array_index(seconds, double, i) * exp(gsl_ran_gaussian(random, noise));
    }
    gsl_rng_free(random);
    return cases;
}

static lf_adjustment *adjust(const GArray *cases)
{
    GError *error = NULL;
    g_autoptr(lf_profile) profile = nominal();
    lf_adjustment *adjustment = lf_adjust_profile(profile, cases, NULL, &error);
    assert_no_error(error);
    return adjustment;
}

TEST(exact_cases_give_the_planted_parameters)
{
    static const double plantings[][LF_KNOB_COUNT] = {
        {0.52, 0.78, 3e-3}, {0.9, 0.35, 10e-3}, {0.25, 0.6, 1e-3}, {0.7, 0.6, 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(plantings); i++) {
        g_autoptr(GArray) cases = plant(HEADER PREFILLS DECODES, plantings[i], 0, 1);
        g_autoptr(lf_adjustment) adjustment = adjust(cases);
        assert_near(adjustment->profile->compute_efficiency.estimate.value, plantings[i][0], 1e-3);
        assert_near(adjustment->profile->memory_efficiency.estimate.value, plantings[i][1], 1e-3);
        assert_true(fabs(adjustment->profile->step_overhead_s.estimate.value - plantings[i][2]) <
                    1e-5);
        assert_true(lf_compare_cases(cases, adjustment->left_out_s).size.worst < 1e-3);
    }
}

TEST(noisy_cases_give_the_efficiencies_and_honest_intervals)
{
    enum { SEEDS = 40 };
    int within[LF_KNOB_COUNT] = {0};
    int covered[LF_KNOB_COUNT] = {0};
    for (unsigned long seed = 1; seed <= SEEDS; seed++) {
        g_autoptr(GArray) cases = plant(HEADER PREFILLS DECODES, truth, 0.03, seed);
        g_autoptr(lf_adjustment) adjustment = adjust(cases);
        for (lf_knob knob = 0; knob < LF_KNOB_COUNT; knob++) {
            lf_parameter parameter = *lf_knob_in(adjustment->profile, knob);
            within[knob] += fabs(parameter.estimate.value / truth[knob] - 1) <= 0.05;
            covered[knob] +=
                parameter.estimate.low <= truth[knob] && truth[knob] <= parameter.estimate.high;
        }
    }
    assert_in_range(within[LF_KNOB_COMPUTE], SEEDS - 2, SEEDS);
    assert_in_range(within[LF_KNOB_MEMORY], SEEDS - 2, SEEDS);
    for (lf_knob knob = 0; knob < LF_KNOB_COUNT; knob++) {
        assert_in_range(covered[knob], SEEDS - 5, SEEDS);
    }
}

TEST(decode_cases_cannot_determine_compute)
{
    for (unsigned long seed = 1; seed <= 10; seed++) {
        g_autoptr(GArray) cases = plant(HEADER DECODES, truth, 0.03, seed);
        g_autoptr(lf_adjustment) adjustment = adjust(cases);
        assert_false(adjustment->determined[LF_KNOB_COMPUTE]);
        assert_near(adjustment->profile->compute_efficiency.estimate.value, 0.7, 0);
        assert_int_equal(adjustment->profile->compute_efficiency.source, LF_SOURCE_NOMINAL);
        assert_true(adjustment->determined[LF_KNOB_MEMORY]);
        assert_near(adjustment->profile->memory_efficiency.estimate.value, truth[LF_KNOB_MEMORY],
                    0.06);
    }
}

TEST(a_parameter_that_is_held_widens_the_others)
{
    g_autoptr(GArray) cases =
        plant(HEADER "Qwen3-8B,1,1,512,256,,1\nQwen3-8B,1,2,512,256,,1\nQwen3-8B,1,3,512,256,,1\n",
              truth, 0, 1);
    g_autoptr(lf_adjustment) adjustment = adjust(cases);
    assert_true(adjustment->determined[LF_KNOB_MEMORY]);
    assert_false(adjustment->determined[LF_KNOB_OVERHEAD]);
    lf_parameter memory = adjustment->profile->memory_efficiency;
    assert_true(memory.estimate.value < 0.9 * truth[LF_KNOB_MEMORY] &&
                memory.estimate.high > truth[LF_KNOB_MEMORY]);
}

TEST(an_interval_holds_where_a_held_overhead_is_large)
{
    const double slow_host[LF_KNOB_COUNT] = {0.52, 0.78, 10e-3};
    g_autoptr(GArray) cases = plant(
        HEADER "Qwen3-32B,2,1,512,256,,1\nQwen3-32B,2,4,512,256,,1\nQwen3-32B,2,16,512,256,,1\n"
               "Qwen3-32B,2,2,512,256,,1\nQwen3-32B,2,8,512,256,,1\n",
        slow_host, 0.03, 1);
    g_autoptr(lf_adjustment) adjustment = adjust(cases);
    assert_false(adjustment->determined[LF_KNOB_OVERHEAD]);
    assert_true(adjustment->profile->memory_efficiency.estimate.high > slow_host[LF_KNOB_MEMORY]);
}

TEST(an_overhead_that_is_small_beside_the_noise_is_only_bounded)
{
    const double quick_host[LF_KNOB_COUNT] = {0.52, 0.78, 0.1e-3};
    g_autoptr(GArray) cases = plant(HEADER PREFILLS DECODES, quick_host, 0.03, 1);
    g_autoptr(lf_profile) profile = nominal();
    g_autoptr(GPtrArray) warnings = lf_notes_new();
    g_autoptr(lf_adjustment) adjustment = lf_adjust_profile(profile, cases, warnings, NULL);
    assert_true(adjustment->profile->step_overhead_s.estimate.high > quick_host[LF_KNOB_OVERHEAD]);
    assert_int_equal(warnings->len, 1);
    assert_contains(warnings->pdata[0], "only bound the step overhead");
}

TEST(leaving_a_case_out_shows_what_the_fit_hides)
{
    g_autoptr(GArray) cases =
        plant(HEADER "Qwen3-8B,1,4,2048,,1,\nQwen3-32B,2,2,8192,,1,\n" DECODES, truth, 0, 1);
    g_array_index(cases, lf_case, 0).measured_s *= 1.25;
    g_autoptr(lf_adjustment) adjustment = adjust(cases);
    double measured_s = lf_case_at(cases, 0)->measured_s;
    assert_near(g_array_index(adjustment->left_out_s, double, 0), measured_s / 1.25, 1e-3);
    assert_true(g_array_index(adjustment->fitted_s, double, 0) > measured_s / 1.15);
}

TEST(one_case_is_inconclusive)
{
    GError *error = NULL;
    g_autoptr(GArray) cases = read_well(HEADER "Qwen3-8B,1,1,512,256,,20\n");
    g_autoptr(lf_profile) profile = nominal();
    assert_null(lf_adjust_profile(profile, cases, NULL, &error));
    assert_int_equal(lf_error_status(error), LF_INCONCLUSIVE);
    g_error_free(error);
}

TEST(vllm_results_are_read_with_their_metadata)
{
    g_autoptr(GArray) cases = read_well(
        "{\"label\": null, \"model_id\": \"/weights/DeepSeek-R1/\", \"tp_size\": \"4\", \"dp\": "
        "\"4\",\n"
        " \"ep_size\": \"16\", \"request_rate\": \"inf\", \"max_concurrency\": 64, \"completed\": "
        "640,\n"
        " \"total_input_tokens\": 655360, \"total_output_tokens\": 163840, \"output_throughput\": "
        "1200,\n"
        " \"mean_ttft_ms\": 900.5, \"median_ttft_ms\": 1, \"mean_tpot_ms\": 50,\n"
        " \"spec_decode_acceptance_length\": 2.5, \"spec_decode_num_drafts\": 100,\n"
        " \"spec_decode_draft_tokens\": 300, \"generated_texts\": [\"NaN \\\" Infinity\\u0000\"]}\n"
        "{\"model_id\": \"Qwen/Qwen3-8B\", \"tp_size\": \"1\", \"max_concurrency\": 64, "
        "\"completed\": 100,"
        " \"total_input_tokens\": 100, \"total_output_tokens\": 900, \"output_throughput\": 200,"
        " \"mean_tpot_ms\": 30}");
    assert_int_equal(cases->len, 3);
    const lf_case *first = lf_case_at(cases, 0);
    assert_true(first->queued && !first->deployment.disaggregated);
    assert_near(first->measured_s, 0.9005, 1e-12);
    lf_workload decode = lf_case_workload(lf_case_at(cases, 1));
    assert_string_equal(decode.model.name, "deepseek-ai/DeepSeek-R1");
    assert_true(decode.layout.devices == 16 && decode.layout.tp == 4 && decode.layout.ep == 16);
    assert_true(decode.batch.parts[0].count == 64 && decode.execution.mtp_tokens == 3 &&
                decode.batch.parts[0].cached_tokens == 1152);
    assert_near(first->traffic.acceptance[2], 0.5, 1e-12);

    const lf_case *light_load = lf_case_at(cases, 2);
    assert_int_equal(light_load->line, 7);
    assert_int_equal(light_load->deployment.decode.batch, 6);
}

TEST(sglang_results_bring_their_layout)
{
    g_autoptr(GArray) cases =
        read_well("{\"tag\": \"night\", \"request_rate\": Infinity, \"max_concurrency\": 128, "
                  "\"server_info\":"
                  " {\"decode\": [{\"model_path\": \"deepseek-ai/DeepSeek-V3\", \"tp_size\": 32, "
                  "\"dp_size\": 16,"
                  " \"ep_size\": 1, \"pp_size\": 1, \"enable_dp_attention\": true, "
                  "\"moe_a2a_backend\": \"deepep\","
                  " \"speculative_algorithm\": \"EAGLE\", \"speculative_num_steps\": 2}]}, "
                  "\"completed\": 512,"
                  " \"total_input_tokens\": 51200, \"total_output_tokens\": 512000, "
                  "\"output_throughput\": 3000,"
                  " \"mean_tpot_ms\": 40, \"std_tpot_ms\": NaN, \"concurrency\": 121.7, "
                  "\"accept_length\": 2.2}\n");
    const lf_case *only = lf_case_at(cases, 0);
    lf_workload decode = lf_case_workload(only);
    assert_string_equal(only->name, "night");
    assert_true(decode.layout.devices == 32 && decode.layout.tp == 2 && decode.layout.ep == 32);
    assert_true(decode.batch.parts[0].count == 128 && decode.execution.mtp_tokens == 2 &&
                only->deployment.disaggregated);
}

TEST(faulty_results_are_refused_with_their_line)
{
    expect_refusal(HEADER "Qwen3-8B,,1,512,256,,20\n",
                   "results:2: the result does not state its layout");
    expect_refusal(HEADER ",1,1,512,256,,20\n", "give --model");
    expect_refusal(HEADER "Qwen3-8B,1,,512,256,,20\n", "either its batch or its concurrency");
    expect_refusal(HEADER "Qwen3-8B,0,1,512,256,,20\n", "tp_size is 0");
    expect_refusal(HEADER "Qwen3-8B,1,1,512,,,20\n", "needs an output_length");
    expect_refusal(HEADER "Qwen3-8B,1,1,512,256,,\n", "no ttft_ms or tpot_ms");
    expect_refusal(HEADER "Qwen3-8B,1,1,512,256,,0\n", "no plausible time");
    expect_refusal(HEADER "Qwen3-8B,1,1,512,256,,nan\n", "results:2: tpot_ms");
    expect_refusal(HEADER, "no results");
    expect_refusal("{\"completed\": 0}", "no request completed");
    expect_refusal("{\"name\": \"a profile\"}", "this is no serving result");
    expect_refusal("\n{\"completed\":\n", "not valid JSON");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exact_cases_give_the_planted_parameters),
        cmocka_unit_test(noisy_cases_give_the_efficiencies_and_honest_intervals),
        cmocka_unit_test(decode_cases_cannot_determine_compute),
        cmocka_unit_test(a_parameter_that_is_held_widens_the_others),
        cmocka_unit_test(an_interval_holds_where_a_held_overhead_is_large),
        cmocka_unit_test(an_overhead_that_is_small_beside_the_noise_is_only_bounded),
        cmocka_unit_test(leaving_a_case_out_shows_what_the_fit_hides),
        cmocka_unit_test(one_case_is_inconclusive),
        cmocka_unit_test(vllm_results_are_read_with_their_metadata),
        cmocka_unit_test(sglang_results_bring_their_layout),
        cmocka_unit_test(faulty_results_are_refused_with_their_line),
    };
    gsl_set_error_handler_off();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
