#include "sim/plan/buying.h"
#include "sim/step/step.h"
#include "tests/support/simulating.h"
#include "tests/support/testing.h"

#include <math.h>

static lf_plan *search(const lf_profile *profile, const lf_question *question)
{
    GError *error = NULL;
    lf_plan *plan = lf_plan_search(profile, question, &error);
    assert_no_error(error);
    return plan;
}

static lf_service serve_anew(lf_timer *timer, const lf_question *question,
                             const lf_deployment *deployment)
{
    lf_serving_times times =
        lf_time_serving(timer, &question->traffic, deployment, question->devices);
    return lf_serve(&question->traffic, deployment, &times);
}

TEST(shared_devices_pause_for_the_other_requests_prefills)
{
    lf_traffic traffic = {.input_length = 100, .output_length = 101, .acceptance = {0.75, 0.25}};
    lf_layout layout = {.devices = 4, .tp = 2, .pp = 1, .ep = 1};
    lf_deployment deployment = {
        .prefill = {layout, 3, 2}, .decode = {layout, 3, 10}, .mtp_tokens = 2};
    lf_serving_times times = {.prefill = {0.5, 0.5}, .decode = {0.04, 0.04}};

    /* Twenty requests, prefilled four at a time; a step yields two tokens. */
    lf_service service = lf_serve(&traffic, &deployment, &times);
    assert_near(service.ttft_s, 0.5, 1e-12);
    assert_near(service.tpot_s, 0.02 + 4 * 0.5 / 100, 1e-12);
    assert_near(service.requests_ps, 3 * 20 / (5 * 0.5 + 50 * 0.04), 1e-12);
}

TEST(separate_pools_run_at_the_rate_of_the_slowest_part)
{
    lf_traffic traffic = {.input_length = 100, .output_length = 101};
    lf_layout pipeline = {.devices = 2, .tp = 1, .pp = 2, .ep = 1};
    lf_deployment deployment = {
        .prefill = {pipeline, 1, 2}, .decode = {pipeline, 1, 30}, .disaggregated = true};
    lf_serving_times times = {
        .prefill = {0.5, 0.3}, .decode = {0.04, 0.025}, .transfer.send.seconds = 0.1};

    lf_service service = lf_serve(&traffic, &deployment, &times);
    assert_near(service.ttft_s, 0.6, 1e-12);
    assert_near(service.tpot_s, 0.05, 1e-12);
    assert_near(service.requests_ps, 2 / 0.3, 1e-12);
    times.transfer.send.seconds = 0.4;
    assert_near(lf_serve(&traffic, &deployment, &times).requests_ps, 2 / 0.4, 1e-12);
    deployment.prefill.replicas = 10;
    assert_near(lf_serve(&traffic, &deployment, &times).requests_ps, 60 / 5.0, 1e-12);
    times.transfer.intake_s = 0.2;
    assert_near(lf_serve(&traffic, &deployment, &times).requests_ps, 1 / 0.2, 1e-12);
}

TEST(the_cache_crosses_the_link_between_the_pools)
{
    g_autoptr(lf_profile) profile = built_in_profile(LF_DEFAULT_PROFILE);
    lf_question question = question_on(DEEPSEEK, 32);
    lf_deployment deployment = {
        .prefill = {{16, 4, 1, 16}, 1, 1}, .decode = {{16, 2, 1, 16}, 1, 8}, .disaggregated = true};
    /* Each tensor-parallel rank of a latent model needs the whole cache. */
    double bytes = 2048.0 * 61 * (512 + 64) * 2;
    g_autoptr(lf_timer) nominal = lf_timer_new(profile, NULL);
    lf_timing send = lf_time_cache_transfer(nominal, &question.traffic, &deployment, 32).send;
    assert_int_equal(send.tier, 0);
    assert_near(send.seconds, 15.5e-6 + bytes / (24.5e9 * 0.7), 1e-12);

    plant_flat_curve(profile, LF_OP_PINGPONG, "0 16", 0.25, (double[]){1}, 1);
    g_autoptr(lf_timer) measured = lf_timer_new(profile, NULL);
    send = lf_time_cache_transfer(measured, &question.traffic, &deployment, 32).send;
    assert_near(send.seconds, 0.25, 1e-9);
}

TEST(a_transfer_gains_nothing_from_an_efficiency_above_1)
{
    g_autoptr(lf_profile) profile = built_in_profile(LF_DEFAULT_PROFILE);
    profile->tiers[0].comm_efficiency = (lf_parameter){{8, NAN, NAN}, 0.7, LF_SOURCE_MEASURED};
    g_autoptr(lf_timer) timer = lf_timer_new(profile, NULL);
    lf_exchange send = {.op = LF_OP_PINGPONG, .ranks = {.size = 2, .stride = 16}, .bytes = 24.5e9};
    assert_near(lf_time_exchange(timer, &send, LF_ALGORITHM_LIBRARY).seconds, 1, 1e-4);
}

TEST(a_front_holds_exactly_what_nothing_beats)
{
    enum { POINTS = 400, LEVELS = 40 };
    lf_candidate points[POINTS];
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GArray) front = lf_front_new();
    for (int i = 0; i < POINTS; i++) {
        double latency_s = g_rand_int_range(random, 1, LEVELS);
        points[i] = (lf_candidate){.latency_s = latency_s,
                                   .requests_ps = latency_s + g_rand_int_range(random, 1, LEVELS)};
        lf_front_offer(front, &points[i]);
    }
    assert_true(front->len > 5);
    for (guint i = 1; i < front->len; i++) {
        assert_true(lf_front_at(front, i)->latency_s > lf_front_at(front, i - 1)->latency_s);
        assert_true(lf_front_at(front, i)->requests_ps > lf_front_at(front, i - 1)->requests_ps);
    }
    for (int i = 0; i < POINTS; i++) {
        assert_true(lf_front_covers(front, points[i].latency_s, points[i].requests_ps));
    }
}

TEST(every_point_of_a_plan_fits_and_meets_the_limits_when_priced_anew)
{
    g_autoptr(lf_profile) profile = built_in_profile(SUPER_POD);
    g_autoptr(lf_timer) timer = lf_timer_new(profile, NULL);
    lf_question question = question_on(DEEPSEEK, 64);
    question.most_mtp_tokens = 2;
    question.ttft_limit_s = 1;
    question.tpot_limit_s = 0.05;
    g_autoptr(lf_plan) plan = search(profile, &question);

    int apart = 0;
    for (guint i = 0; i < plan->front->len; i++) {
        const lf_candidate *point = lf_front_at(plan->front, i);
        lf_service service = serve_anew(timer, &question, &point->deployment);
        assert_near(service.tpot_s, point->latency_s, 1e-12);
        assert_near(service.requests_ps, point->requests_ps, 1e-12);
        assert_true(service.ttft_s <= 1 && service.tpot_s <= 0.05);
        assert_true(lf_decode_memory(&question.traffic, &point->deployment, NULL, profile).fits);
        assert_true(lf_prefill_memory(&question.traffic, &point->deployment, NULL, profile).fits);
        assert_true(lf_deployment_devices(&point->deployment) <= 64);
        apart += point->deployment.disaggregated;
    }
    assert_true(apart > 0 && apart < (int)plan->front->len);
}

/* The best rate of one pair of layouts, over every batch and every split of the devices. */
static double best_rate_of(lf_timer *timer, const lf_question *question, lf_deployment trial)
{
    const lf_profile *profile = lf_timer_profile(timer);
    double best_ps = 0;
    for (trial.decode.batch = 1; trial.decode.batch <= question->most_sequences &&
                                 lf_decode_memory(&question->traffic, &trial, NULL, profile).fits;
         trial.decode.batch++) {
        for (int k = 1; k * trial.decode.layout.devices <= question->devices; k++) {
            int spare = question->devices - k * trial.decode.layout.devices;
            trial.decode.replicas = k;
            trial.prefill.replicas = trial.disaggregated ? spare / trial.prefill.layout.devices : k;
            lf_service service = serve_anew(timer, question, &trial);
            if (service.ttft_s <= question->ttft_limit_s &&
                service.tpot_s <= question->tpot_limit_s) {
                best_ps = fmax(best_ps, service.requests_ps);
            }
        }
    }
    return best_ps;
}

TEST(the_search_finds_what_trying_everything_finds)
{
    g_autoptr(lf_profile) profile = built_in_profile(LF_DEFAULT_PROFILE);
    g_autoptr(lf_timer) timer = lf_timer_new(profile, NULL);
    lf_question question = question_on(LF_DEFAULT_MODEL, 8);
    question.most_prefill_tokens = 1;
    question.most_sequences = 96;
    question.ttft_limit_s = 0.3;
    question.tpot_limit_s = 0.03;
    g_autoptr(GArray) layouts = lf_replica_layouts(&question, &profile->grid);
    assert_int_equal(layouts->len, 8 + 4 + 2 + 1); /* the pipeline depths of tp 1, 2, 4 and 8 */

    for (question.pools = LF_POOLS_TOGETHER; question.pools <= LF_POOLS_APART; question.pools++) {
        double best_ps = 0;
        for (guint i = 0; i < layouts->len * layouts->len; i++) {
            lf_deployment trial = {
                .prefill = {g_array_index(layouts, lf_layout, i / layouts->len), 1, 1},
                .decode = {g_array_index(layouts, lf_layout, i % layouts->len), 1, 1},
                .disaggregated = question.pools == LF_POOLS_APART};
            if (trial.disaggregated ||
                lf_layout_equal(&trial.prefill.layout, &trial.decode.layout)) {
                best_ps = fmax(best_ps, best_rate_of(timer, &question, trial));
            }
        }
        g_autoptr(lf_plan) plan = search(profile, &question);
        assert_true(best_ps > 0);
        assert_near(lf_plan_requests_ps(plan), best_ps, 1e-9);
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
}

TEST(a_layout_chosen_on_another_profile_does_worse)
{
    g_autoptr(lf_profile) roce = built_in_profile(LF_DEFAULT_PROFILE);
    g_autoptr(lf_profile) pod = built_in_profile(SUPER_POD);
    lf_question question = question_on(DEEPSEEK, 32);
    question.most_mtp_tokens = 2;
    question.tpot_limit_s = 0.05;
    g_autoptr(lf_plan) on_roce = search(roce, &question);
    g_autoptr(lf_plan) on_pod = search(pod, &question);
    g_autoptr(lf_plan) at_home = lf_plan_transplant(on_roce, roce, NULL);
    g_autoptr(lf_plan) abroad = lf_plan_transplant(on_pod, roce, NULL);

    assert_near(lf_plan_requests_ps(at_home), lf_plan_requests_ps(on_roce), 1e-12);
    assert_true(lf_same_layouts(&lf_front_best(abroad->front)->deployment,
                                &lf_front_best(on_pod->front)->deployment));
    assert_true(lf_plan_requests_ps(abroad) < lf_plan_requests_ps(on_roce));
}

static lf_purchase *compare(const lf_question *question, const lf_offer *offers, size_t count,
                            double load_ps)
{
    GError *error = NULL;
    lf_purchase *purchase = lf_compare_offers(question, offers, count, load_ps, &error);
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
    lf_offer offers[] = {{"replicas", pod, 10, true, NULL}, {"pod", pod, 12, false, NULL}};
    g_autoptr(lf_purchase) first = compare(&question, offers, 2, 0);
    const lf_quote *fabric = quote_at(first, 1);
    assert_ptr_equal(first->winner, fabric);
    assert_near(fabric->cost.value, 12 / (fabric->tokens_ps_per_server.value * 3600) * 1e6, 1e-12);
    assert_string_equal(lf_purchase_verdict(first), "inconclusive");
    assert_contains(first->doubts->pdata[0], "not measured: super-pod");

    offers[1].price = 10 * (1 + fabric->break_even_premium);
    g_autoptr(lf_purchase) second = compare(&question, offers, 2, 0);
    assert_near(quote_at(second, 1)->cost.value, quote_at(second, 0)->cost.value, 1e-12);
    assert_ptr_equal(second->winner, quote_at(second, 0));
}

TEST(the_servers_carry_the_load_with_none_to_spare)
{
    g_autoptr(lf_profile) pod = built_in_profile(SUPER_POD);
    lf_question question = question_on(DEEPSEEK, 64);
    const lf_offer offers[] = {{"replicas", pod, 10, true, NULL}, {"pod", pod, 12, false, NULL}};
    g_autoptr(lf_purchase) purchase = compare(&question, offers, 2, 500);
    for (int i = 0; i < 2; i++) {
        const lf_quote *quote = quote_at(purchase, i);
        double needed = 500 * 1024 / quote->tokens_ps_per_server.value;
        assert_true(quote->servers.value >= needed);
        assert_true(quote->servers.value < needed + quote->cluster_servers);
        assert_near(quote->cost.value,
                    quote->servers.value * offers[i].price / (500 * 1024 * 3600.0) * 1e6, 1e-12);
    }
    g_autoptr(lf_purchase) light = compare(&question, offers, 2, 0.01);
    assert_near(quote_at(light, 1)->servers.value, 1, 0);
    assert_ptr_equal(light->winner, quote_at(light, 0));
}

/* A server whose all-reduce and all-gather were measured, with launches `spread` apart. */
static lf_profile *measured_server(double seconds, double spread)
{
    const double factors[] = {1 - spread, 1, 1 + spread};
    lf_profile *profile = built_in_profile(LF_DEFAULT_PROFILE);
    profile->tiers[1].bandwidth_bytes_ps.source = LF_SOURCE_MEASURED;
    plant_flat_curve(profile, LF_OP_ALL_REDUCE, "0-15", seconds, factors, 3);
    plant_flat_curve(profile, LF_OP_ALL_GATHER, "0-15", seconds, factors, 3);
    return profile;
}

static lf_purchase *compare_servers(lf_profile *fast, lf_profile *slow)
{
    lf_question question = question_on(LF_DEFAULT_MODEL, 16);
    question.pinned = (lf_layout){.devices = 16, .tp = 16};
    const lf_offer offers[] = {{"replicas", fast, 10, true, NULL},
                               {"same", fast, 10, false, NULL},
                               {"slow", slow, 10, false, NULL}};
    return compare(&question, offers, G_N_ELEMENTS(offers), 0);
}

TEST(a_verdict_needs_measured_links_and_intervals_apart)
{
    g_autoptr(lf_profile) fast = measured_server(1e-4, 0.01);
    g_autoptr(lf_profile) slow = measured_server(2e-4, 0.01);
    g_autoptr(lf_purchase) clear = compare_servers(fast, slow);
    assert_string_equal(clear->winner->offer.name, "replicas");
    assert_string_equal(lf_purchase_verdict(clear), "conclusive");

    g_autoptr(lf_profile) vague = measured_server(1.1e-4, 0.3);
    g_autoptr(lf_purchase) overlapping = compare_servers(fast, vague);
    assert_int_equal(overlapping->doubts->len, 1);
    assert_contains(overlapping->doubts->pdata[0], "That of slow is the wider");

    fast->stand_in = true;
    g_autoptr(lf_purchase) rehearsed = compare_servers(fast, slow);
    assert_contains(rehearsed->doubts->pdata[0], "stand-in");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shared_devices_pause_for_the_other_requests_prefills),
        cmocka_unit_test(separate_pools_run_at_the_rate_of_the_slowest_part),
        cmocka_unit_test(the_cache_crosses_the_link_between_the_pools),
        cmocka_unit_test(a_transfer_gains_nothing_from_an_efficiency_above_1),
        cmocka_unit_test(a_front_holds_exactly_what_nothing_beats),
        cmocka_unit_test(every_point_of_a_plan_fits_and_meets_the_limits_when_priced_anew),
        cmocka_unit_test(the_search_finds_what_trying_everything_finds),
        cmocka_unit_test(an_empty_plan_says_why),
        cmocka_unit_test(a_layout_chosen_on_another_profile_does_worse),
        cmocka_unit_test(at_the_break_even_premium_both_options_cost_the_same),
        cmocka_unit_test(the_servers_carry_the_load_with_none_to_spare),
        cmocka_unit_test(a_verdict_needs_measured_links_and_intervals_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
