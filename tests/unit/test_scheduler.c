/* The scheduling rules, on step times that can be worked out by hand. */
#include "sim/serving/cluster.h"
#include "sim/serving/metrics.h"
#include "tests/support/testing.h"

#include <math.h>

/* A step takes a second, and a millisecond more for each token of a prompt. */
static double plain_step(void *steps, const lf_step_load *load)
{
    if (steps) {
        g_array_append_val((GArray *)steps, *load);
    }
    return 1 + load->prompt_tokens / 1000;
}

static lf_cluster plain_cluster(void)
{
    return (lf_cluster){.decode = {.replicas = 1,
                                   .engine = {.ranks = 1,
                                              .max_num_seqs = 256,
                                              .max_batched_tokens = 100000,
                                              .page_tokens = 16,
                                              .cache_pages = 1e6,
                                              .step_seconds = plain_step}}};
}

static lf_serving_result *serve_array(const lf_cluster *cluster, GArray *requests)
{
    return lf_serving_result_new(requests, lf_cluster_serve(cluster, requests));
}

static lf_serving_result *serve(const lf_cluster *cluster, const lf_request *given, guint count)
{
    GArray *requests = g_array_new(FALSE, FALSE, sizeof(lf_request));
    for (guint i = 0; i < count; i++) {
        lf_request request = given[i];
        request.tokens_per_step = fmax(request.tokens_per_step, 1);
        g_array_append_val(requests, request);
    }
    return serve_array(cluster, requests);
}

#define REQUEST(at, in, out) .arrival_s = (at), .input_tokens = (in), .output_tokens = (out)
#define SERVE(cluster, ...)                                                                        \
    serve(cluster, (lf_request[]){__VA_ARGS__}, G_N_ELEMENTS(((lf_request[]){__VA_ARGS__})))
#define assert_times(result, index, first_s, last_s)                                               \
    do {                                                                                           \
        assert_near(g_array_index((result)->requests, lf_request, index).first_token_s, first_s,   \
                    1e-9);                                                                         \
        assert_near(g_array_index((result)->requests, lf_request, index).last_token_s, last_s,     \
                    1e-9);                                                                         \
    } while (0)

static lf_load poisson(double rate, int count)
{
    return (lf_load){.input_length = 1000,
                     .output_length = 4,
                     .request_rate = rate,
                     .burstiness = 1,
                     .num_prompts = count};
}

TEST(one_request_at_a_time_waits_as_in_an_md1_queue)
{
    const double service_s = 2 + 3;
    lf_cluster cluster = plain_cluster();
    cluster.decode.engine.max_num_seqs = 1;
    for (int tenths = 2; tenths <= 8; tenths += 3) {
        double use = tenths / 10.0;
        lf_load load = poisson(use / service_s, 200000);
        g_autoptr(lf_serving_result) result =
            serve_array(&cluster, lf_make_requests(&load, 0, NULL, 0));
        assert_near(lf_latency_mean(result, LF_TTFT) - 2, use * service_s / (2 * (1 - use)), 0.04);
        assert_near(lf_latency_mean(result, LF_TPOT), 1, 1e-6);
    }
}

TEST(an_arrival_waits_for_the_step_and_its_prefill_pauses_the_decodes)
{
    lf_cluster cluster = plain_cluster();
    g_autoptr(lf_serving_result) result =
        SERVE(&cluster, {REQUEST(0, 1000, 11)}, {REQUEST(4.5, 3000, 2)});
    assert_times(result, 0, 2, 15);
    assert_times(result, 1, 9, 10);
    assert_near(lf_latency_mean(result, LF_TTFT), (2 + 4.5) / 2, 1e-9);
    /* TPOT weighs requests alike, and ITL gaps. */
    assert_near(lf_latency_mean(result, LF_TPOT), (1.3 + 1) / 2, 1e-9);
    assert_near(lf_latency_mean(result, LF_ITL), 14.0 / 11, 1e-9);
    assert_near(lf_latency_percentile(result, LF_ITL, 50), 1, 1e-9);
    assert_near(lf_latency_percentile(result, LF_ITL, 99), 3.7, 1e-9);
    assert_near(lf_latency_percentile(result, LF_E2EL, 100), 15, 1e-9);
}

TEST(decodes_go_first_and_a_prompt_is_cut_to_the_rest_of_the_budget)
{
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(lf_step_load));
    lf_cluster cluster = plain_cluster();
    cluster.decode.engine.max_batched_tokens = 1001;
    cluster.decode.engine.context = steps;
    g_autoptr(lf_serving_result) result =
        SERVE(&cluster, {REQUEST(0, 1, 9)}, {REQUEST(0, 2500, 1)});
    for (int i = 0; i < 3; i++) {
        const lf_step_load *step = &g_array_index(steps, lf_step_load, i);
        assert_near(step->prompt_tokens + step->decodes, i < 2 ? 1001 : 501, 0);
        assert_true(i == 0 || (step->decodes == 1 && step->prompt_context == 1000 * i));
    }
    assert_times(result, 1, 5.501, 5.501);
    assert_true(
        isnan(lf_request_latency(&g_array_index(result->requests, lf_request, 1), LF_TPOT)));
}

static double context_step(void *context G_GNUC_UNUSED, const lf_step_load *load)
{
    return 1 + load->decodes * load->decode_context;
}

TEST(steps_that_are_simulated_together_take_as_long_as_one_by_one)
{
    lf_cluster cluster = plain_cluster();
    cluster.decode.engine.step_seconds = context_step;
    g_autoptr(lf_serving_result) result =
        SERVE(&cluster, {REQUEST(0, 100, 301)}, {REQUEST(0, 50, 101)});
    double first_s = 100 * 300 + 299 * 300 / 2.0;
    double second_s = 50 * 100 + 99 * 100 / 2.0;
    assert_times(result, 0, 1, 301 + first_s + second_s);
}

TEST(the_last_admitted_is_preempted_and_recomputes_what_was_overwritten)
{
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(lf_step_load));
    lf_cluster cluster = plain_cluster();
    cluster.decode.engine.page_tokens = 1;
    cluster.decode.engine.cache_pages = 220;
    cluster.decode.engine.context = steps;
    g_autoptr(lf_serving_result) result =
        SERVE(&cluster, {REQUEST(0, 100, 41)}, {REQUEST(0, 100, 41)});
    assert_int_equal(result->log.preemptions, 1);
    assert_near(result->log.peak_cache_use, 1, 0);
    assert_times(result, 0, 1.2, 41.2);
    /* It had 110 tokens, of which the other overwrote 30, and it owes its last output too. */
    const lf_step_load *resumed = &g_array_index(steps, lf_step_load, steps->len - 2);
    assert_near(resumed->prompt_context, 80, 1e-9);
    assert_near(resumed->prompt_tokens, 31, 0);
    assert_times(result, 1, 1.2, 41.2 + 1.031 + 29);
}

TEST(a_prompt_that_does_not_fit_holds_back_those_behind_it)
{
    lf_cluster cluster = plain_cluster();
    cluster.decode.engine.cache_pages = 100;
    g_autoptr(lf_serving_result) result =
        SERVE(&cluster, {REQUEST(0, 1000, 3)}, {REQUEST(0, 1000, 1)}, {REQUEST(0, 10, 1)});
    assert_times(result, 2, 6.01, 6.01);
}

TEST(a_prefix_is_found_until_its_pages_are_reused)
{
    static const int64_t first[] = {1, 2, 3, 4};
    static const int64_t second[] = {1, 2, 9, 4};
    lf_cluster cluster = plain_cluster();
    cluster.decode.engine.cache_pages = 256;
    for (int other = 16; other <= 4000; other += 3984) {
        g_autoptr(lf_serving_result) result =
            SERVE(&cluster, {REQUEST(0, 2048, 1), .prefix_blocks = first, .prefix_block_count = 4},
                  {REQUEST(10, other, 1)},
                  {REQUEST(20, 2048, 1), .prefix_blocks = second, .prefix_block_count = 4});
        double hits = other == 16 ? 1024 : 0;
        assert_near(result->log.prefix_hit_tokens, hits, 0);
        assert_times(result, 2, 23.048 - hits / 1000, 23.048 - hits / 1000);
    }
}

TEST(drafts_take_budget_and_yield_several_tokens_a_chunk)
{
    lf_cluster cluster = plain_cluster();
    cluster.decode.engine.draft_tokens = 3;
    g_autoptr(lf_serving_result) result =
        SERVE(&cluster, {REQUEST(0, 1000, 26), .tokens_per_step = 2.5});
    assert_near(lf_latency_mean(result, LF_TPOT), 1 / 2.5, 1e-9);
    assert_near(lf_latency_mean(result, LF_ITL), 1, 1e-9);

    cluster.decode.engine.max_batched_tokens = 7;
    g_autoptr(lf_serving_result) tight = SERVE(&cluster, {REQUEST(0, 1, 3)}, {REQUEST(0, 1, 3)});
    assert_times(tight, 1, 1.002, 5.002);
}

TEST(ranks_in_step_wait_for_each_other_and_replicas_do_not)
{
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(lf_step_load));
    lf_cluster ranks = plain_cluster();
    lf_cluster replicas = plain_cluster();
    ranks.decode.engine.ranks = replicas.decode.replicas = 2;
    ranks.decode.engine.context = steps;
    g_autoptr(lf_serving_result) in_step =
        SERVE(&ranks, {REQUEST(0, 1000, 1)}, {REQUEST(0, 4000, 1)});
    g_autoptr(lf_serving_result) apart =
        SERVE(&replicas, {REQUEST(0, 1000, 1)}, {REQUEST(0, 4000, 1)});
    assert_times(in_step, 0, 5, 5);
    assert_near(g_array_index(steps, lf_step_load, 0).rank_fill, 2500.0 / 4000, 1e-9);
    assert_times(apart, 0, 2, 2);
    assert_times(apart, 1, 5, 5);
}

static lf_handover slow_link(void *context G_GNUC_UNUSED, int tokens)
{
    return (lf_handover){.send_s = tokens / 100.0, .receive_s = 1};
}

TEST(separate_pools_queue_for_their_link_and_never_pause_a_decode)
{
    lf_cluster cluster = plain_cluster();
    cluster.prefill = cluster.decode;
    cluster.prefill.engine.hands_over = true;
    cluster.time_handover = slow_link;
    g_autoptr(lf_serving_result) result =
        SERVE(&cluster, {REQUEST(0, 1000, 30)}, {REQUEST(0, 1000, 2)});
    assert_times(result, 0, 3 + 10 + 1, 43);
    assert_times(result, 1, 3 + 20 + 1, 25);
    assert_near(lf_latency_percentile(result, LF_ITL, 100), 1, 1e-9);
}

TEST(waiting_for_a_client_is_not_in_the_ttft_and_the_front_end_is)
{
    lf_cluster cluster = plain_cluster();
    cluster.max_concurrency = 1;
    cluster.request_latency_s = 0.25;
    g_autoptr(lf_serving_result) result =
        SERVE(&cluster, {REQUEST(0, 1000, 2)}, {REQUEST(0, 1000, 2)});
    assert_times(result, 1, 5.5, 6.5);
    assert_near(lf_latency_mean(result, LF_TTFT), 2.25, 1e-9);
}

TEST(every_request_is_answered_under_any_limits)
{
    static const double acceptance[] = {0.8, 0.5, 0.1};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (unsigned trial = 0; trial < 300; trial++) {
        lf_cluster cluster = plain_cluster();
        lf_engine_spec *engine = &cluster.decode.engine;
        engine->ranks = g_rand_int_range(random, 1, 4);
        engine->draft_tokens = g_rand_int_range(random, 0, 4);
        engine->max_num_seqs = g_rand_int_range(random, 1, 20);
        engine->max_batched_tokens = engine->draft_tokens + g_rand_int_range(random, 1, 100);
        engine->state_pages = g_rand_int_range(random, 0, 3);
        engine->cache_pages = engine->state_pages + g_rand_int_range(random, 13, 30);
        cluster.prefill = trial % 2 ? cluster.decode : cluster.prefill;
        cluster.prefill.engine.hands_over = true;
        cluster.time_handover = slow_link;
        lf_load load = {.input_length = 50,
                        .output_length = 50,
                        .range_ratio = 1,
                        .request_rate = 0.5,
                        .burstiness = 0.3,
                        .num_prompts = 40,
                        .seed = trial};
        assert_true(lf_engine_longest_sequence(engine) >= 200);
        g_autoptr(lf_serving_result) result =
            serve_array(&cluster, lf_make_requests(&load, 0.2, acceptance, engine->draft_tokens));
        for (guint i = 0; i < result->requests->len; i++) {
            const lf_request *request = &g_array_index(result->requests, lf_request, i);
            double steps = (request->output_tokens - 1) / request->tokens_per_step;
            assert_true(request->first_token_s >= request->arrival_s + 1);
            assert_true(request->last_token_s >= request->first_token_s + steps - 1e-6);
        }
        assert_true(result->log.peak_cache_use <= 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_request_at_a_time_waits_as_in_an_md1_queue),
        cmocka_unit_test(an_arrival_waits_for_the_step_and_its_prefill_pauses_the_decodes),
        cmocka_unit_test(decodes_go_first_and_a_prompt_is_cut_to_the_rest_of_the_budget),
        cmocka_unit_test(steps_that_are_simulated_together_take_as_long_as_one_by_one),
        cmocka_unit_test(the_last_admitted_is_preempted_and_recomputes_what_was_overwritten),
        cmocka_unit_test(a_prompt_that_does_not_fit_holds_back_those_behind_it),
        cmocka_unit_test(a_prefix_is_found_until_its_pages_are_reused),
        cmocka_unit_test(drafts_take_budget_and_yield_several_tokens_a_chunk),
        cmocka_unit_test(ranks_in_step_wait_for_each_other_and_replicas_do_not),
        cmocka_unit_test(separate_pools_queue_for_their_link_and_never_pause_a_decode),
        cmocka_unit_test(waiting_for_a_client_is_not_in_the_ttft_and_the_front_end_is),
        cmocka_unit_test(every_request_is_answered_under_any_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
