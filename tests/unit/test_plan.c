#include "sim/plan/buying.h"
#include "sim/plan/comparison.h"
#include "tests/support/simulating.h"
#include "tests/support/testing.h"

static lf_plan *search(const lf_profile *profile, const lf_question *question)
{
    GError *error = NULL;
    lf_plan *plan = lf_plan_search(profile, question, &error);
    assert_no_error(error);
    return plan;
}

TEST(every_point_of_a_front_holds_when_it_is_simulated_for_longer)
{
    g_autoptr(lf_profile) profile = built_in_profile(SUPER_POD);
    g_autoptr(lf_timer) timer = lf_timer_new(profile, NULL);
    lf_question question = question_on(DEEPSEEK, 64);
    question.most_mtp_tokens = 2;
    question.ttft_limit_s = 1;
    question.tpot_limit_s = 0.05;
    g_autoptr(lf_plan) plan = search(profile, &question);

    assert_true(plan->front->len > 3);
    for (guint i = 0; i < plan->front->len; i++) {
        const lf_candidate *point = lf_front_at(plan->front, i);
        lf_serving_setup setup = lf_deployment_setup(&question, &point->deployment);
        g_autoptr(lf_simulator) simulator = lf_simulator_new(timer, &setup, NULL);
        lf_load load = question.load;
        load.request_rate = point->service.requests_ps;
        load.num_prompts = 3 * plan->best.requests;
        g_autoptr(lf_serving_result) result = lf_simulate_serving(simulator, &load, NULL);
        assert_true(point->service.ttft_s <= 1 && point->service.tpot_s <= 0.05);
        /* The start of a run, into empty engines, weighs less in a longer one. */
        assert_true(lf_latency_percentile(result, LF_TTFT, 99) < 1.1 * point->service.ttft_s);
        assert_near(lf_latency_percentile(result, LF_TPOT, 99), point->service.tpot_s, 0.05);
        assert_true(lf_deployment_servers(&point->deployment, 16) <= 4);
    }
}

static void assert_excuse(const lf_question *question, const char *part)
{
    g_autoptr(lf_profile) profile = built_in_profile(LF_DEFAULT_PROFILE);
    g_autoptr(lf_plan) plan = search(profile, question);
    assert_int_equal(plan->front->len, 0);
    assert_contains(plan->excuse, part);
}

TEST(an_empty_plan_says_why)
{
    lf_question question = question_on(DEEPSEEK, 8);
    assert_excuse(&question, "does not fit");
    question.devices = 16;
    question.tpot_limit_s = 1e-3;
    assert_excuse(&question, "The lowest TPOT of any layout");
    question.ttft_limit_s = 1e-3;
    assert_excuse(&question, "The lowest TTFT of any layout");
    question.pinned.tp = 3;
    assert_excuse(&question, "No layout has the parallel sizes");
    question = question_on(DEEPSEEK, 16);
    question.pools = LF_POOLS_APART;
    assert_excuse(&question, "two pools");
    question = question_on(DEEPSEEK, 16);
    question.pinned = (lf_layout){.tp = 4, .pp = 1, .ep = 4};
    assert_excuse(&question, "No layout that vllm-ascend can start");
    question = question_on(DEEPSEEK, 16);
    question.load.request_rate = 1000;
    assert_excuse(&question, "16 devices hold the limits up to");
}

static lf_purchase *compare(const lf_question *question, const lf_offer *offers, size_t count)
{
    GError *error = NULL;
    lf_purchase *purchase = lf_compare_offers(question, offers, count, &error);
    assert_no_error(error);
    return purchase;
}

static const lf_quote *quote_at(const lf_purchase *purchase, int index)
{
    return purchase->quotes->pdata[index];
}

TEST(at_the_break_even_premium_both_options_cost_the_same)
{
    g_autoptr(lf_profile) pod = built_in_profile(SUPER_POD);
    lf_question question = question_on(DEEPSEEK, 32);
    question.tpot_limit_s = 0.08;
    lf_offer offers[] = {{"replicas", pod, 10, true, NULL}, {"pod", pod, 12, false, NULL}};
    g_autoptr(lf_purchase) first = compare(&question, offers, 2);
    const lf_quote *fabric = quote_at(first, 1);
    assert_ptr_equal(first->winner, fabric);
    assert_near(fabric->cost.value, 12 / (fabric->tokens_ps_per_server.value * 3600) * 1e6, 1e-12);
    assert_string_equal(lf_verdict_name(first->winner, first->uncertainties), "inconclusive");
    assert_contains(first->uncertainties->pdata[0], "were not measured: super-pod");

    offers[1].price = 10 * (1 + fabric->break_even_premium);
    g_autoptr(lf_purchase) second = compare(&question, offers, 2);
    assert_near(quote_at(second, 1)->cost.value, quote_at(second, 0)->cost.value, 1e-12);
    assert_ptr_equal(second->winner, quote_at(second, 0));
}

TEST(clusters_share_a_load_that_one_cannot_hold)
{
    g_autoptr(lf_profile) pod = built_in_profile(SUPER_POD);
    lf_question question = question_on(DEEPSEEK, 32);
    question.tpot_limit_s = 0.08;
    question.load.request_rate = 100;
    const lf_offer offers[] = {{"replicas", pod, 10, true, NULL}, {"pod", pod, 12, false, NULL}};
    g_autoptr(lf_purchase) purchase = compare(&question, offers, 2);
    for (int i = 0; i < 2; i++) {
        const lf_quote *quote = quote_at(purchase, i);
        double needed = 100 * 256 / quote->tokens_ps_per_server.value;
        assert_true(quote->clusters > 1);
        assert_near(quote->clusters * quote->plan->best.candidate.service.requests_ps, 100, 1e-12);
        assert_true(quote->servers.value >= needed);
        assert_true(quote->servers.value < needed + quote->cluster_servers);
        assert_near(quote->cost.value,
                    quote->servers.value * offers[i].price / (100 * 256 * 3600.0) * 1e6, 1e-12);
    }
    question.load.request_rate = 0.01;
    g_autoptr(lf_purchase) light = compare(&question, offers, 2);
    assert_near(quote_at(light, 1)->servers.value, 1, 0);
    assert_ptr_equal(light->winner, quote_at(light, 0));
}

/* A server whose collectives were measured, by launches that differ by `spread`. */
static lf_profile *measured_server(double seconds, double spread)
{
    const double factors[] = {1 - spread, 1, 1 + spread};
    lf_profile *profile = built_in_profile(LF_DEFAULT_PROFILE);
    profile->tiers[1].bandwidth_bytes_ps.source = LF_SOURCE_MEASURED;
    plant_flat_curve(profile, LF_OP_ALL_REDUCE, "0-15", seconds, factors, 3);
    plant_flat_curve(profile, LF_OP_ALL_GATHER, "0-15", seconds, factors, 3);
    plant_flat_curve(profile, LF_OP_REDUCE_SCATTER, "0-15", seconds, factors, 3);
    return profile;
}

static lf_purchase *compare_servers(lf_profile *fast, lf_profile *slow)
{
    static lf_question question; /* the purchase points to it */
    question = question_on(LF_DEFAULT_MODEL, 16);
    question.pinned = (lf_layout){.devices = 16, .tp = 16};
    const lf_offer offers[] = {{"replicas", fast, 10, true, NULL},
                               {"same", fast, 10, false, NULL},
                               {"slow", slow, 10, false, NULL}};
    return compare(&question, offers, G_N_ELEMENTS(offers));
}

TEST(a_verdict_needs_measured_links_and_intervals_apart)
{
    g_autoptr(lf_profile) fast = measured_server(1e-4, 0.01);
    g_autoptr(lf_profile) slow = measured_server(2e-4, 0.01);
    g_autoptr(lf_purchase) clear = compare_servers(fast, slow);
    assert_string_equal(clear->winner->offer.name, "replicas");
    assert_string_equal(lf_verdict_name(clear->winner, clear->uncertainties), "conclusive");

    g_autoptr(lf_profile) vague = measured_server(1.1e-4, 0.3);
    g_autoptr(lf_purchase) overlapping = compare_servers(fast, vague);
    assert_int_equal(overlapping->uncertainties->len, 1);
    assert_contains(overlapping->uncertainties->pdata[0], "That of slow is the wider");

    g_autoptr(lf_profile) nominal = built_in_profile(LF_DEFAULT_PROFILE);
    nominal->tiers[1].bandwidth_bytes_ps.estimate = (lf_estimate){1e9, 1e9, 1e9};
    g_autoptr(lf_purchase) half_known = compare_servers(fast, nominal);
    assert_string_equal(half_known->winner->offer.name, "replicas");
    assert_contains(half_known->uncertainties->pdata[0], "slow rests on");

    fast->stand_in = true;
    g_autoptr(lf_purchase) rehearsed = compare_servers(fast, slow);
    assert_contains(rehearsed->uncertainties->pdata[0], "stand-in");
}

static bool rests_on_unmeasured_roce(const lf_profile *profile, lf_pools pools, int devices)
{
    lf_question question = question_on(DEEPSEEK, 32);
    question.pools = pools;
    question.setup.max_num_seqs = 8;
    question.pinned = (lf_layout){.devices = devices, .tp = 4, .pp = 1, .ep = devices};
    g_autoptr(lf_plan) plan = search(profile, &question);
    assert_true(plan->assessment.uses_tier[0]);
    return plan->assessment.unmeasured_tier[0];
}

TEST(streaming_alone_settles_neither_a_latency_nor_a_collective)
{
    g_autoptr(lf_profile) profile = built_in_profile(LF_DEFAULT_PROFILE);
    profile->tiers[0].bandwidth_bytes_ps.source = LF_SOURCE_MEASURED;
    plant_flat_curve(profile, LF_OP_STREAM, "0 16", 1e-3, (double[]){1}, 1);
    assert_true(rests_on_unmeasured_roce(profile, LF_POOLS_APART, 16));
    plant_flat_curve(profile, LF_OP_PINGPONG, "0 16", 1e-3, (double[]){1}, 1);
    assert_false(rests_on_unmeasured_roce(profile, LF_POOLS_APART, 16));
    assert_true(rests_on_unmeasured_roce(profile, LF_POOLS_TOGETHER, 32));
    plant_flat_curve(profile, LF_OP_ALL_TO_ALL, "0-31", 1e-4, (double[]){1}, 1);
    assert_false(rests_on_unmeasured_roce(profile, LF_POOLS_TOGETHER, 32));
}

TEST(intervals_at_a_load_widen_with_the_queue)
{
    g_autoptr(lf_profile) profile = measured_server(1e-4, 0.1);
    lf_question question = question_on(LF_DEFAULT_MODEL, 16);
    question.pinned = (lf_layout){.devices = 16, .tp = 16};
    question.tpot_limit_s = 0.05;
    g_autoptr(lf_plan) unloaded = search(profile, &question);
    question.load.request_rate = 0.95 * unloaded->assessment.capacity_ps.value;
    g_autoptr(lf_plan) loaded = search(profile, &question);

    const lf_estimate *alone = &unloaded->assessment.tpot;
    const lf_estimate *queued = &loaded->assessment.tpot;
    assert_true(alone->high > alone->value);
    assert_true(queued->high / queued->value > alone->high / alone->value);
    assert_near(lf_plan_servers_needed(loaded, 1).high, 2, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_point_of_a_front_holds_when_it_is_simulated_for_longer),
        cmocka_unit_test(an_empty_plan_says_why),
        cmocka_unit_test(at_the_break_even_premium_both_options_cost_the_same),
        cmocka_unit_test(clusters_share_a_load_that_one_cannot_hold),
        cmocka_unit_test(a_verdict_needs_measured_links_and_intervals_apart),
        cmocka_unit_test(streaming_alone_settles_neither_a_latency_nor_a_collective),
        cmocka_unit_test(intervals_at_a_load_widen_with_the_queue),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
