#include "fit/serving/adjust.h"
#include "fit/serving/screen.h"
#include "profiles/registry.h"
#include "tests/support/testing.h"

#include <gsl/gsl_errno.h>
#include <gsl/gsl_randist.h>
#include <math.h>

#define HEADER "model,tp_size,batch,input_length,output_length,ttft_ms,tpot_ms\n"
#define LOADS                                                                                      \
    "model,tp_size,concurrency,request_rate,num_prompts,input_length,output_length,ttft_ms,tpot_"  \
    "ms\n"

/* The times are placeholders, which plant() replaces. */
#define THREE_RUNS                                                                                 \
    LOADS "Qwen3-8B,1,1,,2,128,64,1,1\nQwen3-8B,1,,3,60,512,128,1,1\n"                             \
          "Qwen3-8B,1,96,,192,128,256,1,1\n"
#define OTHER_RUNS                                                                                 \
    LOADS "Qwen3-8B,1,8,,32,256,256,1,1\nQwen3-8B,1,48,,96,512,128,1,1\n"                          \
          "Qwen3-8B,1,,1,40,256,256,1,1\nQwen3-8B,1,,4,80,256,128,1,1\n"
#define PREFILLS                                                                                   \
    "Qwen3-32B,4,1,4096,,1,\nQwen3-32B,2,2,8192,,1,\nQwen3-8B,1,4,2048,,1,\n"                      \
    "Qwen3-8B,2,1,16384,,1,\nQwen3-14B,1,1,8192,,1,\nQwen3-14B,2,8,1024,,1,\n"
#define DECODES                                                                                    \
    "Qwen3-32B,2,1,1024,64,,1\nQwen3-32B,2,32,4096,64,,1\nQwen3-32B,4,8,2048,64,,1\n"              \
    "Qwen3-14B,1,16,8192,64,,1\nQwen3-14B,1,4,512,64,,1\nQwen3-8B,1,32,4096,64,,1\n"               \
    "Qwen3-8B,1,1,512,64,,1\nQwen3-0.6B,1,1,512,64,,1\nQwen3-0.6B,1,2,256,64,,1\n"                 \
    "Qwen3-1.7B,1,4,512,64,,1\n"

/* Figures that are 0 here keep their nominal values. */
typedef double planting[LF_KNOB_COUNT];
static const planting slow_engine = {[LF_KNOB_STEP] = 12e-3,
                                     [LF_KNOB_REQUEST] = 0.3e-3,
                                     [LF_KNOB_LATENCY] = 15e-3,
                                     [LF_KNOB_FLOOR] = 140e-3};
static const planting other_device = {
    [LF_KNOB_STEP] = 3e-3, [LF_KNOB_COMPUTE] = 0.52, [LF_KNOB_MEMORY] = 0.78};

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

static lf_estimate figure(const lf_profile *profile, lf_knob knob)
{
    return lf_parameter_of(profile, lf_knob_field(knob)).estimate;
}

static GArray *plant(const char *text, const planting values, double noise, unsigned long seed)
{
    GArray *cases = read_well(text);
    g_autoptr(lf_profile) profile = nominal();
    for (lf_knob knob = 0; knob < LF_KNOB_COUNT; knob++) {
        if (values[knob] > 0) {
            lf_parameter_in(profile, lf_knob_field(knob))->estimate.value = values[knob];
        }
    }
    g_autoptr(GArray) outcomes = lf_predict_cases(profile, cases, NULL);
    gsl_rng *random = gsl_rng_alloc(gsl_rng_mt19937);
    gsl_rng_set(random, seed);
    for (guint i = 0; i < cases->len; i++) {
        double *seconds = lf_case_at(cases, i)->measured.seconds;
        for (int metric = 0; metric < LF_METRIC_COUNT; metric++) {
            double noisy_s =
                lf_outcome_at(outcomes, i)->seconds[metric] * exp(gsl_ran_gaussian(random, noise));
            seconds[metric] = isnan(seconds[metric]) ? NAN : noisy_s;
        }
    }
    gsl_rng_free(random);
    return cases;
}

static lf_adjustment *try_to_adjust(GArray *cases, GError **error)
{
    g_autoptr(lf_profile) profile = nominal();
    g_autoptr(GArray) predicted = lf_screen_cases(profile, cases, NULL, NULL);
    assert_non_null(predicted);
    return lf_adjust_profile(profile, cases, predicted, NULL, error);
}

static lf_adjustment *adjust(GArray *cases)
{
    GError *error = NULL;
    lf_adjustment *adjustment = try_to_adjust(cases, &error);
    assert_no_error(error);
    return adjustment;
}

TEST(three_results_predict_others_and_leave_the_hardware_alone)
{
    g_autoptr(GArray) seen = plant(THREE_RUNS, slow_engine, 0, 1);
    g_autoptr(GArray) others = plant(OTHER_RUNS, slow_engine, 0, 1);
    g_autoptr(lf_adjustment) adjustment = adjust(seen);
    g_autoptr(GArray) predicted = lf_predict_cases(adjustment->profile, others, NULL);
    assert_true(lf_compare_cases(others, predicted, LF_METRIC_COUNT).size.worst < 0.05);
    for (lf_knob knob = 0; knob < LF_FIRST_DEVICE_KNOB; knob++) {
        lf_estimate fitted = figure(adjustment->profile, knob);
        assert_true(knob == LF_KNOB_SCHEDULER
                        ? fitted.value == 0
                        : fitted.low < slow_engine[knob] && slow_engine[knob] < fitted.high);
    }
    for (lf_knob knob = LF_FIRST_DEVICE_KNOB; knob < LF_KNOB_COUNT; knob++) {
        assert_int_equal(adjustment->states[knob], LF_KNOB_KEPT);
    }
    assert_near(figure(adjustment->profile, LF_KNOB_MEMORY).value, 0.6, 0);
    assert_int_equal(adjustment->profile->memory_efficiency.source, LF_SOURCE_NOMINAL);
    assert_int_equal(adjustment->profile->prefill_floor_s.source, LF_SOURCE_MEASURED);
}

TEST(a_profile_with_a_scheduler_cost_has_that_one_refitted)
{
    g_autoptr(GArray) cases = plant(THREE_RUNS, slow_engine, 0, 1);
    g_autoptr(lf_profile) profile = nominal();
    profile->scheduler_overhead_s.estimate.value = 5e-3;
    g_autoptr(GArray) predicted = lf_screen_cases(profile, cases, NULL, NULL);
    g_autoptr(lf_adjustment) adjustment = lf_adjust_profile(profile, cases, predicted, NULL, NULL);
    assert_int_equal(adjustment->states[LF_KNOB_STEP], LF_KNOB_KEPT);
    assert_near(figure(adjustment->profile, LF_KNOB_SCHEDULER).value, slow_engine[LF_KNOB_STEP],
                0.05);
}

TEST(varied_results_give_the_efficiencies_and_honest_intervals)
{
    enum { SEEDS = 20 };
    static const lf_knob knobs[] = {LF_KNOB_STEP, LF_KNOB_COMPUTE, LF_KNOB_MEMORY};
    int covered[G_N_ELEMENTS(knobs)] = {0};
    for (unsigned long seed = 1; seed <= SEEDS; seed++) {
        g_autoptr(GArray) cases = plant(HEADER PREFILLS DECODES, other_device, 0.03, seed);
        g_autoptr(lf_adjustment) adjustment = adjust(cases);
        for (size_t i = 0; i < G_N_ELEMENTS(knobs); i++) {
            lf_estimate fitted = figure(adjustment->profile, knobs[i]);
            assert_near(fitted.value, other_device[knobs[i]],
                        knobs[i] == LF_KNOB_STEP ? 0.15 : 0.08);
            covered[i] +=
                fitted.low <= other_device[knobs[i]] && other_device[knobs[i]] <= fitted.high;
        }
    }
    for (size_t i = 0; i < G_N_ELEMENTS(knobs); i++) {
        assert_in_range(covered[i], SEEDS - 2, SEEDS);
    }
}

TEST(decodes_alone_keep_the_compute_efficiency_and_ask_for_another_run)
{
    g_autoptr(GArray) cases = plant(HEADER DECODES, other_device, 0.03, 1);
    g_autoptr(lf_adjustment) adjustment = adjust(cases);
    assert_int_equal(adjustment->states[LF_KNOB_COMPUTE], LF_KNOB_KEPT);
    assert_int_equal(adjustment->states[LF_KNOB_MEMORY], LF_KNOB_DETERMINED);
    assert_int_equal(adjustment->states[LF_KNOB_FLOOR], LF_KNOB_FROM_PRIOR);
    assert_int_equal(adjustment->profile->prefill_floor_s.source, LF_SOURCE_EXTRAPOLATED);
    assert_true(adjustment->next_knob != LF_KNOB_STEP && adjustment->next_knob != LF_KNOB_MEMORY);
}

TEST(lone_requests_ask_for_a_run_with_many)
{
    g_autoptr(GArray) cases =
        plant(LOADS "Qwen3-8B,1,1,,2,128,64,1,1\nQwen3-8B,1,1,,2,8192,64,1,1\n", slow_engine, 0, 1);
    g_autoptr(lf_adjustment) adjustment = adjust(cases);
    assert_true(adjustment->next_load.max_concurrency >= 64);
    assert_int_equal(adjustment->next_knob, LF_KNOB_REQUEST);
}

TEST(absurd_results_leave_the_efficiencies_physical)
{
    for (int i = 0; i < 2; i++) {
        const planting absurd = {[LF_KNOB_COMPUTE] = i ? 0.1 : 3, [LF_KNOB_MEMORY] = i ? 0.1 : 3};
        g_autoptr(GArray) cases = plant(HEADER PREFILLS DECODES, absurd, 0, 1);
        g_autoptr(lf_adjustment) adjustment = adjust(cases);
        for (lf_knob knob = LF_FIRST_EFFICIENCY_KNOB; knob < LF_KNOB_COUNT; knob++) {
            lf_estimate fitted = figure(adjustment->profile, knob);
            assert_true(fitted.low > 0.35 && fitted.high <= 1);
        }
    }
}

TEST(a_held_out_time_is_that_of_a_whole_fit_without_it)
{
    g_autoptr(GArray) cases = plant(OTHER_RUNS, slow_engine, 0, 1);
    lf_case_at(cases, 1)->measured.seconds[LF_TPOT] *= 1.2;
    g_autoptr(lf_adjustment) with = adjust(cases);
    g_autoptr(GArray) others = g_array_copy(cases);
    g_array_remove_index(others, 1);
    g_autoptr(lf_adjustment) without = adjust(others);
    g_autoptr(GArray) unseen = lf_predict_cases(without->profile, cases, NULL);
    /* The other results hardly bound the cost of a request, so two searches end a little apart. */
    assert_near(lf_outcome_at(with->held_out, 1)->seconds[LF_TPOT],
                lf_outcome_at(unseen, 1)->seconds[LF_TPOT], 0.05);
    assert_true(lf_case_error(cases, with->held_out, 1, LF_TPOT) <
                lf_case_error(cases, with->fitted, 1, LF_TPOT) - 0.1);
}

TEST(among_several_sites_each_weighs_the_same_and_is_held_out_whole)
{
    g_autoptr(GArray) cases = plant(HEADER DECODES, (planting){[LF_KNOB_STEP] = 3e-3}, 0, 1);
    for (guint i = 0; i < cases->len; i++) {
        lf_case *result = lf_case_at(cases, i);
        result->site = g_quark_from_string(i < 7 ? "slow" : i < 9 ? "second" : "third");
        result->measured.seconds[LF_TPOT] += i < 7 ? 20e-3 : 0;
    }
    g_autoptr(lf_adjustment) adjustment = adjust(cases);
    assert_int_equal(adjustment->sites, 3);
    assert_near(figure(adjustment->profile, LF_KNOB_STEP).value, 3e-3, 0.2);
    assert_int_equal(adjustment->profile->step_overhead_s.source, LF_SOURCE_EXTRAPOLATED);
    assert_int_equal(adjustment->states[LF_KNOB_MEMORY], LF_KNOB_KEPT);
    double missed_s = lf_case_at(cases, 0)->measured.seconds[LF_TPOT] -
                      lf_outcome_at(adjustment->held_out, 0)->seconds[LF_TPOT];
    assert_near(missed_s, 20e-3, 0.02);
}

TEST(one_time_is_inconclusive)
{
    GError *error = NULL;
    g_autoptr(GArray) cases = read_well(HEADER "Qwen3-8B,1,1,512,256,,20\n");
    assert_null(try_to_adjust(cases, &error));
    assert_int_equal(lf_error_status(error), LF_INCONCLUSIVE);
    g_error_free(error);
}

TEST(impossible_results_are_left_out_and_no_measurement_moves_a_prediction)
{
    g_autoptr(GArray) cases = read_well("model,tp_size,concurrency,request_rate,num_prompts,max_"
                                        "num_seqs,input_length,output_length,"
                                        "ttft_ms,tpot_ms,output_tokens_ps\n"
                                        "Qwen3-8B,1,8,,32,,512,256,200,20,385\n"
                                        "Qwen3-8B,1,8,,32,,512,256,200,40,385\n"
                                        "Qwen3-8B,1,,1,50,,512,256,200,20,500\n"
                                        "Qwen3-8B,1,,2,,,512,256,9000,90,250\n"
                                        "Qwen3-8B,1,,8,100,,1000,1500,1780000,24,41.5\n"
                                        "Qwen3-8B,1,,8,100,1,1000,1500,1780000,24,41.5\n");
    g_autoptr(lf_profile) profile = nominal();
    g_autoptr(GArray) predicted = lf_screen_cases(profile, cases, NULL, NULL);
    assert_null(lf_case_at(cases, 0)->left_out);
    assert_contains(lf_case_at(cases, 1)->left_out, "more open requests than its clients had");
    assert_contains(lf_case_at(cases, 2)->left_out, "than were sent");
    assert_contains(lf_case_at(cases, 3)->left_out, "queue kept growing");
    assert_contains(lf_case_at(cases, 4)->left_out, "--max-num-seqs");
    assert_null(lf_case_at(cases, 5)->left_out);
    assert_int_equal(lf_compare_cases(cases, predicted, LF_METRIC_COUNT).size.points, 4);
    assert_memory_equal(predicted->data, lf_outcome_at(predicted, 1), sizeof(lf_outcome));

    /* With its limit stated, the mean request waits for half of the others. */
    const lf_outcome *queued = lf_outcome_at(predicted, 5);
    assert_near(queued->seconds[LF_TTFT], 49.5 * 1500 * queued->seconds[LF_TPOT], 0.02);
}

TEST(a_result_that_ran_is_simulated_even_if_it_seems_not_to_fit)
{
    g_autoptr(GArray) cases = read_well(LOADS "Qwen3-235B-A22B,2,1,,2,128,64,100,50\n");
    g_autoptr(lf_profile) profile = nominal();
    g_autoptr(GPtrArray) warnings = lf_notes_new();
    g_autoptr(GArray) predicted = lf_screen_cases(profile, cases, warnings, NULL);
    assert_non_null(predicted);
    assert_contains(warnings->pdata[0], "does not fit in memory");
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
    assert_int_equal(cases->len, 2);
    const lf_case *first = lf_case_at(cases, 0);
    g_autofree char *description = lf_case_describe(first);
    assert_contains(description, "deepseek-ai/DeepSeek-R1 on 1 x 16 (tp 4, dp 4, ep 16), MTP 3");
    assert_contains(description,
                    "640 requests of 1024 tokens in and 256 out, at most 64 at a time");
    assert_true(lf_case_queues(first));
    assert_near(first->measured.seconds[LF_TTFT], 0.9005, 1e-12);
    assert_near(lf_setup_yield(&first->setup), 2.5, 1e-12);

    /* Its throughput would say that six requests ran at once, but that is a result. */
    const lf_case *light_load = lf_case_at(cases, 1);
    assert_int_equal(light_load->line, 7);
    assert_int_equal(light_load->load.max_concurrency, 64);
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
    g_autofree char *description = lf_setup_describe(&only->setup);
    assert_string_equal(only->name, "night");
    assert_string_equal(
        description,
        "prefill 1 x 32 (tp 2, dp 16, ep 32) + decode 1 x 32 (tp 2, dp 16, ep 32), MTP 2");
    assert_int_equal(only->load.max_concurrency, 128);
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
        cmocka_unit_test(three_results_predict_others_and_leave_the_hardware_alone),
        cmocka_unit_test(a_profile_with_a_scheduler_cost_has_that_one_refitted),
        cmocka_unit_test(varied_results_give_the_efficiencies_and_honest_intervals),
        cmocka_unit_test(decodes_alone_keep_the_compute_efficiency_and_ask_for_another_run),
        cmocka_unit_test(lone_requests_ask_for_a_run_with_many),
        cmocka_unit_test(absurd_results_leave_the_efficiencies_physical),
        cmocka_unit_test(a_held_out_time_is_that_of_a_whole_fit_without_it),
        cmocka_unit_test(among_several_sites_each_weighs_the_same_and_is_held_out_whole),
        cmocka_unit_test(one_time_is_inconclusive),
        cmocka_unit_test(impossible_results_are_left_out_and_no_measurement_moves_a_prediction),
        cmocka_unit_test(a_result_that_ran_is_simulated_even_if_it_seems_not_to_fit),
        cmocka_unit_test(vllm_results_are_read_with_their_metadata),
        cmocka_unit_test(sglang_results_bring_their_layout),
        cmocka_unit_test(faulty_results_are_refused_with_their_line),
    };
    gsl_set_error_handler_off();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
