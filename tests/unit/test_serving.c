/* The simulator on the step model's costs. */
#include "profiles/registry.h"
#include "sim/serving/costs.h"
#include "sim/serving/forecast.h"
#include "sim/step/memory.h"
#include "tests/support/testing.h"

#include <math.h>

static lf_profile *nominal(void)
{
    return lf_profile_open("ATLAS_800_A3_560T_128G_DIE@nominal", NULL);
}

static lf_serving_setup setup_of(const char *model_name, lf_pool_sizes sizes)
{
    lf_model model;
    assert_true(lf_model_open(model_name, &model, NULL));
    lf_serving_setup setup = {
        .settings = lf_workload_for(&model), .max_num_seqs = 64, .max_batched_tokens = 8192};
    setup.settings.execution = lf_serving_execution();
    assert_true(lf_setup_size_pools(&setup, sizes, (lf_pool_sizes){0}, NULL));
    return setup;
}

static lf_load closed_loop(int clients, int input_length, int output_length)
{
    return (lf_load){.input_length = input_length,
                     .output_length = output_length,
                     .request_rate = INFINITY,
                     .burstiness = 1,
                     .max_concurrency = clients,
                     .num_prompts = clients};
}

static double mean_s(const lf_profile *profile, const lf_serving_setup *setup, lf_load load,
                     lf_latency latency)
{
    GError *error = NULL;
    g_autoptr(lf_forecast) forecast = lf_forecast_new(profile, setup, &load, NULL, &error);
    assert_no_error(error);
    return lf_latency_mean(forecast->result, latency);
}

static double pass_s(const lf_profile *profile, const lf_serving_setup *setup, lf_batch batch)
{
    g_autoptr(lf_timer) timer = lf_timer_new(profile, NULL);
    lf_workload workload = setup->settings;
    workload.layout = setup->decode.layout;
    workload.batch = batch;
    return lf_time_pass(timer, &workload).total_s;
}

TEST(each_engine_cost_acts_where_it_should)
{
    g_autoptr(lf_profile) profile = nominal();
    lf_serving_setup setup = setup_of("Qwen3-8B", (lf_pool_sizes){0});
    double decode_s = pass_s(profile, &setup, lf_decode_batch(8, 1, 64 + 50));
    double prefill_s = pass_s(profile, &setup, lf_prefill_batch(1, 8192, 0));
    profile->step_overhead_s.estimate.value = 0.5e-3;
    profile->scheduler_overhead_s.estimate.value = 1.5e-3;
    profile->request_overhead_s.estimate.value = 0.5e-3;
    profile->request_latency_s.estimate.value = 10e-3;
    profile->prefill_floor_s.estimate.value = 100e-3;
    assert_near(mean_s(profile, &setup, closed_loop(8, 64, 102), LF_TPOT), decode_s + 6e-3, 1e-3);
    assert_near(mean_s(profile, &setup, closed_loop(8, 64, 102), LF_TTFT), 110e-3, 1e-9);
    assert_near(mean_s(profile, &setup, closed_loop(1, 8192, 1), LF_TTFT), prefill_s + 12.5e-3,
                1e-9);
    setup.offline = true;
    assert_near(mean_s(profile, &setup, closed_loop(8, 64, 102), LF_TPOT), decode_s + 0.5e-3, 1e-3);
    setup.settings.execution.compile = false;
    assert_near(mean_s(profile, &setup, closed_loop(8, 64, 102), LF_TPOT), 100e-3, 1e-9);
}

TEST(remembered_step_times_are_near_the_exact_ones)
{
    g_autoptr(lf_profile) profile = nominal();
    g_autoptr(lf_timer) timer = lf_timer_new(profile, NULL);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    lf_serving_setup setup = setup_of("Qwen3-32B", (lf_pool_sizes){.tp = 2});
    lf_step_costs *costs = lf_step_costs_new(timer, &setup, &setup.decode.layout);
    for (int i = 0; i < 500; i++) {
        lf_step_load load = {.prompts = i % 3,
                             .prompt_tokens = i % 3 ? g_rand_int_range(random, 1100, 8000) : 0,
                             .prompt_context = i % 3 ? g_rand_double_range(random, 0, 20000) : 0,
                             .decodes = g_rand_int_range(random, 1, 256),
                             .decode_context = g_rand_double_range(random, 1, 20000),
                             .rank_fill = 1};
        assert_near(lf_step_costs_seconds(costs, &load),
                    lf_time_step_load(timer, &setup, &setup.decode.layout, &load), 0.02);
    }
    lf_step_costs_free(costs);
}

TEST(experts_take_the_rows_of_the_mean_rank_times_the_imbalance)
{
    g_autoptr(lf_profile) profile = nominal();
    g_autoptr(lf_timer) timer = lf_timer_new(profile, NULL);
    lf_serving_setup setup = setup_of("Qwen3-235B-A22B", (lf_pool_sizes){.ep = 16});
    lf_step_load load = {.prompts = 1, .prompt_tokens = 4096, .rank_fill = 1};
    double full_s = lf_time_step_load(timer, &setup, &setup.decode.layout, &load);
    assert_near(full_s, pass_s(profile, &setup, lf_prefill_batch(16, 4096, 0)), 1e-9);
    load.rank_fill = 0.5;
    assert_true(lf_time_step_load(timer, &setup, &setup.decode.layout, &load) < 0.9 * full_s);
    profile->expert_imbalance.estimate.value = 2;
    assert_near(lf_time_step_load(timer, &setup, &setup.decode.layout, &load), full_s, 1e-9);
}

TEST(a_pipeline_speeds_up_a_long_prompt_and_not_a_lone_decode)
{
    g_autoptr(lf_profile) profile = nominal();
    lf_serving_setup one = setup_of("Qwen3-8B", (lf_pool_sizes){0});
    lf_serving_setup four = setup_of("Qwen3-8B", (lf_pool_sizes){.pp = 4});
    lf_load load = closed_loop(1, 65536, 10);
    assert_near(mean_s(profile, &four, load, LF_TTFT), mean_s(profile, &one, load, LF_TTFT) / 4,
                0.1);
    assert_near(mean_s(profile, &four, load, LF_TPOT), mean_s(profile, &one, load, LF_TPOT), 0.05);
}

TEST(the_cache_is_what_the_weights_leave_and_a_longer_request_is_refused)
{
    GError *error = NULL;
    g_autoptr(lf_profile) profile = nominal();
    lf_serving_setup setup = setup_of("Qwen3-32B", (lf_pool_sizes){0});
    lf_load load = closed_loop(1, 100, 2);
    g_autoptr(lf_forecast) forecast = lf_forecast_new(profile, &setup, &load, NULL, NULL);
    lf_workload workload = setup.settings;
    lf_memory memory = lf_workload_memory(&workload, NULL, profile);
    double token_bytes = 64 * 2 * 8 * 128 * 2;
    assert_near(forecast->cache_tokens * token_bytes,
                memory.device_bytes - memory.reserved_bytes - memory.weight_bytes, 0.005);
    load.input_length = (int)forecast->cache_tokens;
    assert_null(lf_forecast_new(profile, &setup, &load, NULL, &error));
    assert_refused(error, "does not fit");
}

TEST(the_queue_grows_above_the_capacity_and_not_below_it)
{
    g_autoptr(lf_profile) profile = nominal();
    lf_serving_setup setup = setup_of("Qwen3-32B", (lf_pool_sizes){.tp = 2, .replicas = 2});
    lf_load load = {.input_length = 1000,
                    .output_length = 200,
                    .range_ratio = 0.5,
                    .request_rate = 1,
                    .burstiness = 1,
                    .num_prompts = 10};
    g_autoptr(lf_forecast) probe = lf_forecast_new(profile, &setup, &load, NULL, NULL);
    for (int above = 0; above <= 1; above++) {
        load.request_rate = probe->capacity_ps * (above ? 1.06 : 0.96);
        load.num_prompts = 3000;
        g_autoptr(lf_forecast) forecast = lf_forecast_new(profile, &setup, &load, NULL, NULL);
        load.num_prompts *= 4;
        double growth =
            mean_s(profile, &setup, load, LF_TTFT) / lf_latency_mean(forecast->result, LF_TTFT);
        assert_int_equal(lf_forecast_is_overloaded(forecast), above);
        assert_int_equal(growth > 2, above);
    }
}

TEST(a_cache_crosses_the_link_between_its_pools)
{
    lf_serving_setup setup = setup_of("Qwen3-32B", (lf_pool_sizes){.tp = 8, .replicas = 2});
    assert_true(lf_setup_size_pools(&setup, (lf_pool_sizes){.tp = 8, .replicas = 2},
                                    (lf_pool_sizes){.tp = 4}, NULL));
    g_autoptr(lf_profile) profile = lf_profile_open(LF_DEFAULT_PROFILE "@nominal", NULL);
    g_autoptr(lf_timer) timer = lf_timer_new(profile, NULL);
    const lf_tier *roce = &profile->tiers[0];
    double bytes = 65536.0 * 64 * 2 * 8 * 128 * 2;
    double port_ps = roce->bandwidth_bytes_ps.estimate.value * roce->comm_efficiency.estimate.value;
    lf_handover time = lf_time_handover(timer, &setup, 65536);
    assert_near(time.send_s, bytes / 4 / port_ps, 0.01);
    assert_near(time.receive_s, bytes / 8 / port_ps, 0.01);
}

static void expect_pools(lf_pool_sizes decode, lf_pool_sizes prefill, const char *want)
{
    GError *error = NULL;
    lf_serving_setup setup = {0};
    if (!lf_setup_size_pools(&setup, decode, prefill, &error)) {
        assert_refused(error, want);
        return;
    }
    g_autofree char *description = lf_setup_describe(&setup);
    assert_string_equal(description, want);
}

TEST(replicas_share_the_devices_and_a_prefill_pool_follows_the_decode_pool)
{
    const lf_pool_sizes none = {0};
    const lf_pool_sizes experts = {.tp = 4, .ep = 16};
    expect_pools((lf_pool_sizes){.devices = 16, .tp = 4, .replicas = 4}, none, "4 x 4 (tp 4)");
    expect_pools((lf_pool_sizes){.devices = 4, .tp = 4, .replicas = 4}, none, "4 x 4 (tp 4)");
    expect_pools((lf_pool_sizes){.devices = 16, .tp = 4, .replicas = 3}, none,
                 "3 replicas cannot share 16");
    expect_pools((lf_pool_sizes){.devices = 16, .tp = 4, .dp = 2}, none,
                 "does not make the 16 devices");
    expect_pools(experts, (lf_pool_sizes){.devices = 32},
                 "prefill 2 x 16 (tp 4, dp 4, ep 16) + decode 1 x 16 (tp 4, dp 4, ep 16)");
    expect_pools(experts, (lf_pool_sizes){.devices = 8},
                 "prefill 1 x 8 (tp 4, dp 2, ep 8) + decode 1 x 16 (tp 4, dp 4, ep 16)");
    expect_pools(experts, (lf_pool_sizes){.devices = 2}, "the prefill pool: tp 4");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_engine_cost_acts_where_it_should),
        cmocka_unit_test(remembered_step_times_are_near_the_exact_ones),
        cmocka_unit_test(experts_take_the_rows_of_the_mean_rank_times_the_imbalance),
        cmocka_unit_test(a_pipeline_speeds_up_a_long_prompt_and_not_a_lone_decode),
        cmocka_unit_test(the_cache_is_what_the_weights_leave_and_a_longer_request_is_refused),
        cmocka_unit_test(the_queue_grows_above_the_capacity_and_not_below_it),
        cmocka_unit_test(a_cache_crosses_the_link_between_its_pools),
        cmocka_unit_test(replicas_share_the_devices_and_a_prefill_pool_follows_the_decode_pool),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
