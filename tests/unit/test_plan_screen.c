#include "sim/plan/screen/layouts.h"
#include "sim/plan/search.h"
#include "tests/support/simulating.h"
#include "tests/support/testing.h"

static lf_search *open_search(const lf_profile *profile, const lf_question *question)
{
    GError *error = NULL;
    lf_search *search = lf_search_new(profile, question, &error);
    assert_no_error(error);
    return search;
}

TEST(shared_devices_prefill_one_prompt_for_each_answer_that_ends)
{
    g_autoptr(lf_profile) profile = built_in_profile(LF_DEFAULT_PROFILE);
    lf_question question = question_on(DEEPSEEK, 16);
    question.load.output_length = 101;
    question.percentile = 50;
    question.setup.acceptance[0] = 0.75;
    question.setup.acceptance[1] = 0.25;
    g_autoptr(lf_search) search = open_search(profile, &question);
    lf_candidate candidate = {
        .deployment = {.decode = {{4, 2, 1, 1}, 3}, .mtp_tokens = 2, .batch = 10},
        .times = {.decode_s = 0.04, .prefill_s = 0.5}};

    /* Twenty requests of fifty steps each: 0.4 of the steps prefill, and a step yields two tokens.
     */
    lf_screen_serve(&search->screen, &candidate);
    assert_near(candidate.service.requests_ps, 3 * 0.4 / (0.6 * 0.04 + 0.4 * 0.5), 1e-12);
    assert_near(candidate.service.tpot_s, (0.04 + 0.4 * 0.46 * 19 / 20) / 2, 1e-12);
    assert_near(candidate.service.ttft_s, 0.04 + 0.5, 1e-12);
}

TEST(separate_pools_run_at_the_rate_of_the_slowest_part)
{
    g_autoptr(lf_profile) profile = built_in_profile(LF_DEFAULT_PROFILE);
    lf_question question = question_on(LF_DEFAULT_MODEL, 16);
    question.load.output_length = 101;
    g_autoptr(lf_search) search = open_search(profile, &question);
    lf_layout pipeline = {.devices = 2, .tp = 1, .pp = 2, .ep = 1};
    lf_candidate pair = {.deployment = {.prefill = {pipeline, 1},
                                        .decode = {pipeline, 1},
                                        .prompts = 2,
                                        .batch = 30},
                         .times = {.decode_s = 0.05, .prefill_s = 0.3, .handover.send_s = 0.1}};

    lf_screen_serve(&search->screen, &pair);
    assert_near(pair.service.tpot_s, 0.05, 1e-12);
    assert_near(pair.service.requests_ps, 2 / 0.3, 1e-12);
    /* The second prompt of a step arrived during the step before. */
    assert_near(pair.service.ttft_s, 0.99 * (0.3 + 0.05) + 0.3 + 0.1 + 0.05, 1e-12);
    pair.times.handover.send_s = 0.2;
    lf_screen_serve(&search->screen, &pair);
    assert_near(pair.service.requests_ps, 1 / 0.2, 1e-12);
    pair.deployment.prefill.replicas = 10;
    lf_screen_serve(&search->screen, &pair);
    assert_near(pair.service.requests_ps, 60 / 5.0, 1e-12);
    pair.times.handover.receive_s = 0.25;
    lf_screen_serve(&search->screen, &pair);
    assert_near(pair.service.requests_ps, 1 / 0.25, 1e-12);
}

TEST(the_cache_crosses_the_link_between_the_pools)
{
    g_autoptr(lf_profile) profile = built_in_profile(LF_DEFAULT_PROFILE);
    lf_question question = question_on(DEEPSEEK, 32);
    lf_candidate pair = {
        .deployment = {.prefill = {{16, 4, 1, 16}, 1}, .decode = {{16, 2, 1, 16}, 1}}};
    /* Each tensor-parallel rank of a latent model needs the whole cache. */
    double bytes = 2048.0 * 61 * (512 + 64) * 2;
    g_autoptr(lf_search) nominal = open_search(profile, &question);
    lf_time_cache_handover(&nominal->screen, &pair);
    assert_near(lf_handover_seconds(&pair.times), 15.5e-6 + bytes / (24.5e9 * 0.7), 1e-12);

    plant_flat_curve(profile, LF_OP_PINGPONG, "0 16", 0.25, (double[]){1}, 1);
    g_autoptr(lf_search) measured = open_search(profile, &question);
    lf_time_cache_handover(&measured->screen, &pair);
    assert_near(lf_handover_seconds(&pair.times), 0.25, 1e-9);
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
        points[i] = (lf_candidate){
            .service = {.tpot_s = latency_s,
                        .requests_ps = latency_s + g_rand_int_range(random, 1, LEVELS)}};
        lf_front_offer(front, &points[i]);
    }
    assert_true(front->len > 5);
    for (guint i = 1; i < front->len; i++) {
        assert_true(lf_front_at(front, i)->service.tpot_s >
                    lf_front_at(front, i - 1)->service.tpot_s);
        assert_true(lf_front_at(front, i)->service.requests_ps >
                    lf_front_at(front, i - 1)->service.requests_ps);
    }
    for (int i = 0; i < POINTS; i++) {
        assert_true(
            lf_front_covers(front, points[i].service.tpot_s, points[i].service.requests_ps));
    }
}

TEST(no_replica_straddles_servers_and_no_more_would_fit)
{
    enum { SERVER = 16, DEVICES = 72 };
    const int sizes[] = {1, 3, 6, 9, 16, 32};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes) * DEVICES; i++) {
        lf_layout layout = {.devices = sizes[i / DEVICES]};
        int from = (int)(i % DEVICES);
        int count = 0;
        for (int start = from; start + layout.devices <= DEVICES; start++) {
            if (start % SERVER == 0 || start % SERVER + layout.devices <= SERVER) {
                assert_int_equal(lf_replica_start(&layout, count++, from, SERVER), start);
                start += layout.devices - 1;
            }
        }
        assert_int_equal(lf_replicas_fitting(&layout, from, DEVICES, SERVER), count);
    }
}

static double screened_rate(const lf_screen *screen, lf_candidate candidate)
{
    lf_workload decode = lf_decode_workload(screen->question, &candidate.deployment);
    decode.batch.parts[0].count *= decode.layout.pp;
    lf_time_tail_prompt(screen, &candidate);
    lf_time_decode_step(screen, &candidate);
    lf_time_prefill_step(screen, &candidate);
    if (lf_is_disaggregated(&candidate.deployment)) {
        lf_time_cache_handover(screen, &candidate);
    }
    lf_screen_serve(screen, &candidate);
    const lf_service *service = &candidate.service;
    return lf_within_limits(screen->question, service->ttft_s, service->tpot_s) &&
                   lf_workload_memory(&decode, NULL, lf_timer_profile(screen->timer)).fits
               ? service->requests_ps
               : 0;
}

/* Over every batch and every split of one server. */
static double best_rate_of(const lf_screen *screen, const lf_layout *prefill, lf_layout decode)
{
    const lf_question *question = screen->question;
    double best_ps = 0;
    for (int count = 1; count * decode.devices <= question->devices; count++) {
        lf_deployment trial = {.decode = {decode, count}, .prompts = 1};
        if (prefill) {
            trial.prefill = (lf_replicas){*prefill, (question->devices - count * decode.devices) /
                                                        prefill->devices};
        }
        for (trial.batch = 1; trial.batch <= question->setup.max_num_seqs &&
                              (!prefill || trial.prefill.replicas > 0);
             trial.batch++) {
            best_ps = fmax(best_ps, screened_rate(screen, (lf_candidate){.deployment = trial}));
        }
    }
    return best_ps;
}

TEST(the_screen_finds_what_trying_everything_finds)
{
    g_autoptr(lf_profile) profile = built_in_profile(LF_DEFAULT_PROFILE);
    lf_question question = question_on(LF_DEFAULT_MODEL, 8);
    question.pinned.pp = 1;
    question.setup.max_batched_tokens = 2048;
    question.setup.max_num_seqs = 64;
    question.ttft_limit_s = 0.5;
    question.tpot_limit_s = 0.03;
    const lf_layout layouts[] = {{1, 1, 1, 1}, {2, 2, 1, 1}, {4, 4, 1, 1}, {8, 8, 1, 1}};
    const size_t count = G_N_ELEMENTS(layouts);

    for (question.pools = LF_POOLS_TOGETHER; question.pools <= LF_POOLS_APART; question.pools++) {
        g_autoptr(lf_search) search = open_search(profile, &question);
        bool is_apart = question.pools == LF_POOLS_APART;
        double best_ps = 0;
        for (size_t i = 0; i < (is_apart ? count * count : count); i++) {
            best_ps =
                fmax(best_ps, best_rate_of(&search->screen, is_apart ? &layouts[i / count] : NULL,
                                           layouts[i % count]));
        }
        g_auto(lf_shortlist) shortlist = lf_search_shortlist(search, 8, LF_ENGINE_ANY);
        assert_true(best_ps > 0);
        assert_near(lf_shortlist_rate(&shortlist), best_ps, 1e-9);
    }
}

static bool has_layout(const GArray *layouts, const lf_layout *wanted)
{
    for (guint i = 0; i < layouts->len; i++) {
        if (lf_layout_equal(&g_array_index(layouts, lf_layout, i), wanted)) {
            return true;
        }
    }
    return false;
}

TEST(a_pinned_size_only_narrows_the_layouts)
{
    lf_question question = question_on("Qwen3-30B-A3B", 64);
    guint found = 0;
    for (int devices = 1; devices <= question.devices; devices++) {
        question.pinned = (lf_layout){0};
        g_autoptr(GArray) all = lf_replica_layouts(&question, devices, 16);
        for (int size = 1; size <= question.devices; size++) {
            const lf_layout pins[] = {{.devices = size}, {.tp = size}, {.pp = size}, {.ep = size}};
            for (size_t pin = 0; pin < G_N_ELEMENTS(pins); pin++) {
                question.pinned = pins[pin];
                g_autoptr(GArray) some = lf_replica_layouts(&question, devices, 16);
                for (guint i = 0; i < some->len; i++, found++) {
                    assert_true(has_layout(all, &g_array_index(some, lf_layout, i)));
                }
            }
        }
    }
    assert_true(found > 1000);
}

static void assert_rule(lf_engine_kind engine, const char *device, const char *model,
                        lf_deployment deployment, const char *part)
{
    g_autoptr(lf_profile) profile = built_in_profile(device);
    lf_question question = question_on(model, 32);
    const lf_rule *rule = lf_deployment_broken_rule(&question, profile, engine, &deployment);
    assert_contains(rule ? rule->text : "none", part);
    assert_null(lf_deployment_broken_rule(&question, profile, LF_ENGINE_ANY, &deployment));
}

TEST(each_engine_refuses_what_it_cannot_start)
{
    const char *roce = LF_DEFAULT_PROFILE;
    const lf_engine_kind vllm = LF_ENGINE_VLLM_ASCEND;
    const lf_replicas piped = {{32, 4, 2, 16}, 1};
    const lf_replicas tp_4 = {{16, 4, 1, 16}, 1};
    const lf_replicas tp_8 = {{16, 8, 1, 16}, 1};
    assert_rule(vllm, roce, DEEPSEEK, (lf_deployment){.decode = {{16, 4, 1, 4}, 1}},
                "1 or tp x dp");
    assert_rule(vllm, SUPER_POD, DEEPSEEK, (lf_deployment){.decode = {{48, 4, 1, 48}, 1}},
                "divide the number");
    assert_rule(vllm, roce, DEEPSEEK, (lf_deployment){.decode = piped}, "across RoCE");
    assert_rule(vllm, SUPER_POD, DEEPSEEK, (lf_deployment){.decode = piped}, "none");
    assert_rule(vllm, roce, DEEPSEEK, (lf_deployment){.decode = {{16, 4, 2, 8}, 2}}, "none");
    assert_rule(vllm, SUPER_POD, DEEPSEEK, (lf_deployment){.decode = {{48, 4, 3, 16}, 1}},
                "tp x pp");
    assert_rule(vllm, SUPER_POD, DEEPSEEK, (lf_deployment){.prefill = tp_4, .decode = piped},
                "pp 1");
    assert_rule(vllm, roce, DEEPSEEK, (lf_deployment){.prefill = tp_4, .decode = tp_8},
                "a multiple");
    assert_rule(vllm, roce, DEEPSEEK, (lf_deployment){.prefill = tp_8, .decode = tp_4}, "none");
    assert_rule(vllm, roce, DEEPSEEK, (lf_deployment){.decode = tp_4, .mtp_tokens = 16},
                "15 or less");
    assert_rule(vllm, roce, "Qwen3-Next-80B-A3B-Instruct",
                (lf_deployment){.decode = {{16, 16, 1, 16}, 1}}, "two or more heads");

    const lf_engine_kind sglang = LF_ENGINE_SGLANG;
    assert_rule(sglang, roce, DEEPSEEK, (lf_deployment){.decode = piped}, "none");
    assert_rule(sglang, roce, DEEPSEEK, (lf_deployment){.decode = piped, .mtp_tokens = 1}, "MTP");
    assert_rule(sglang, roce, DEEPSEEK,
                (lf_deployment){.prefill = piped, .decode = tp_8, .mtp_tokens = 1}, "none");
    assert_rule(sglang, roce, DEEPSEEK, (lf_deployment){.prefill = tp_8, .decode = piped},
                "the prefill pool's");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shared_devices_prefill_one_prompt_for_each_answer_that_ends),
        cmocka_unit_test(separate_pools_run_at_the_rate_of_the_slowest_part),
        cmocka_unit_test(the_cache_crosses_the_link_between_the_pools),
        cmocka_unit_test(a_transfer_gains_nothing_from_an_efficiency_above_1),
        cmocka_unit_test(a_front_holds_exactly_what_nothing_beats),
        cmocka_unit_test(no_replica_straddles_servers_and_no_more_would_fit),
        cmocka_unit_test(the_screen_finds_what_trying_everything_finds),
        cmocka_unit_test(a_pinned_size_only_narrows_the_layouts),
        cmocka_unit_test(each_engine_refuses_what_it_cannot_start),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
