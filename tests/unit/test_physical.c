/* The physical preset: each correction, held to counts worked out from the sizes. */
#include "sim/models/forward/drafting.h"
#include "sim/models/forward/experts.h"
#include "sim/step/calls.h"
#include "tests/support/simulating.h"
#include "tests/support/testing.h"

#include <math.h>

#define LARGE_MIXTURE "Qwen3-235B-A22B"

static const lf_layout ALONE = {1, 1, 1, 1};

static lf_memory memory_of(const lf_workload *workload)
{
    g_autoptr(lf_profile) profile = built_in_profile(SUPER_POD);
    return lf_workload_memory(workload, NULL, profile);
}

static lf_routes routes_of(const lf_workload *workload)
{
    lf_pass pass = lf_pass_start(workload, NULL);
    return lf_route(&pass);
}

static int count_rows(const lf_run *calls, lf_op op, const char *variant, const char *shape)
{
    int rows = 0;
    for (guint i = 0; i < calls->samples->len; i++) {
        const lf_sample *row = lf_run_sample(calls, i);
        rows += row->op == op && g_strcmp0(row->variant, variant) == 0 &&
                strstr(row->shape, shape) != NULL;
    }
    return rows;
}

TEST(a_deployment_asks_for_each_of_its_kernels_once)
{
    g_autoptr(lf_profile) profile = built_in_profile(SUPER_POD);
    lf_workload step = workload_on(LARGE_MIXTURE, (lf_layout){32, 2, 1, 32});
    g_autoptr(lf_run) calls = lf_deployment_calls(&step.model, &step.layout, &profile->grid);
    assert_int_equal(count_rows(calls, LF_OP_MATMUL, "w8a8_dynamic", "m=4 n=4608 k=4096"), 1);
    assert_int_equal(count_rows(calls, LF_OP_MATMUL, "bf16", "m=4 n=4608 k=4096"), 1);
    assert_int_equal(count_rows(calls, LF_OP_MATMUL, "bf16", "m=4 n=75968 k=4096"), 1);
    /* On both servers, and within one. */
    assert_int_equal(count_rows(calls, LF_OP_DISPATCH, "int8", "tokens=32 "), 2);
    assert_int_equal(count_rows(calls, LF_OP_COMBINE, "bf16", "tokens=32 "), 2);
    assert_int_equal(count_rows(calls, LF_OP_COMBINE, "int8", ""), 0);
}

TEST(experts_are_summed_before_they_are_reduced)
{
    lf_workload workload =
        physical_workload(LARGE_MIXTURE, (lf_layout){16, 16, 1, 1}, lf_decode_batch(64, 1, 100));
    double tokens = 2 * 64 * 4096;
    assert_near(count_exchanges(&workload, LF_OP_ALL_REDUCE, "0-15", tokens), 1 + 2 * 94, 0);
    workload.execution.corrects[LF_CORRECT_SPLIT_EXPERTS] = false;
    assert_near(count_exchanges(&workload, LF_OP_ALL_REDUCE, "0-15", 8 * tokens), 94, 0);
}

TEST(experts_split_wider_than_attention_gather_their_tokens_and_scores)
{
    lf_workload workload =
        physical_workload(LARGE_MIXTURE, (lf_layout){16, 2, 1, 2}, lf_decode_batch(64, 1, 4096));
    double own = 2 * 8 * 4096;
    assert_near(count_exchanges(&workload, LF_OP_ALL_GATHER, "0-6:2", own), 94, 0);
    assert_near(count_exchanges(&workload, LF_OP_ALL_GATHER, "0-6:2", 2 * 8 * 128), 94, 0);
    assert_near(count_exchanges(&workload, LF_OP_REDUCE_SCATTER, "0-6:2", 4 * own), 94, 0);
    assert_near(count_exchanges(&workload, LF_OP_DISPATCH, "0 8", NAN), 94, 0);
}

TEST(no_split_of_the_experts_saves_work)
{
    g_autoptr(lf_profile) profile = built_in_profile(SUPER_POD);
    lf_workload workload =
        physical_workload(LARGE_MIXTURE, (lf_layout){16, 4, 1, 16}, lf_prefill_batch(4, 512, 0));
    workload.execution.routing = LF_ROUTING_BALANCED;
    double whole_s = step_total_s(profile, &workload);
    for (int ep = 1; ep <= 16; ep *= 2) {
        workload.layout.ep = ep;
        double split = 16.0 / ep;
        assert_near(routes_of(&workload).received_rows / split, 4 * 512 * 8 / 16.0, 0);
        assert_true(step_total_s(profile, &workload) >= whole_s);
    }
}

/* The means over random draws of the busiest rank's rows, and of the most active experts. */
static lf_routes draw_routes(int tokens, int ranks)
{
    enum { EXPERTS = 128, PER_TOKEN = 8, DRAWS = 300 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    lf_routes mean = {0};
    for (int draw = 0; draw < DRAWS; draw++) {
        int last_token[EXPERTS] = {0};
        int rows[EXPERTS] = {0};
        int active[EXPERTS] = {0};
        int most_rows = 0;
        int most_active = 0;
        for (int row = 0; row < tokens * PER_TOKEN;) {
            int expert = g_rand_int_range(random, 0, EXPERTS);
            int rank = expert % ranks;
            if (last_token[expert] != 1 + row / PER_TOKEN) {
                active[rank] += last_token[expert] == 0;
                rows[rank]++;
                last_token[expert] = 1 + row++ / PER_TOKEN;
            }
            most_rows = MAX(most_rows, rows[rank]);
            most_active = MAX(most_active, active[rank]);
        }
        mean.received_rows += (double)most_rows / DRAWS;
        mean.active_experts += (double)most_active / DRAWS;
    }
    return mean;
}

TEST(random_routing_agrees_with_random_draws)
{
    for (int ranks = 1; ranks <= 16; ranks *= 4) {
        for (int tokens = 1; tokens <= 256; tokens *= 4) {
            lf_workload workload = physical_workload(
                LARGE_MIXTURE, (lf_layout){ranks, ranks, 1, ranks}, lf_decode_batch(tokens, 1, 0));
            lf_routes drawn = draw_routes(tokens, ranks);
            assert_near(routes_of(&workload).received_rows, drawn.received_rows, 0.15);
            assert_near(routes_of(&workload).active_experts, drawn.active_experts, 0.15);
        }
    }
}

TEST(fused_dispatch_serves_up_to_512_tokens_a_rank)
{
    lf_workload workload =
        physical_workload(DEEPSEEK, (lf_layout){16, 2, 1, 16}, lf_prefill_batch(8, 1024, 0));
    assert_near(count_exchanges(&workload, LF_OP_COMBINE, "0-15", NAN), 58, 0);
    workload.execution.expert_exchange = LF_EXCHANGE_ALL_TO_ALL;
    assert_near(count_exchanges(&workload, LF_OP_ALL_TO_ALL, "0-15", NAN), 116, 0);

    workload.batch = lf_prefill_batch(8, 1025, 0);
    workload.execution.expert_exchange = LF_EXCHANGE_ENGINE;
    assert_near(count_exchanges(&workload, LF_OP_ALL_TO_ALL, "0-15", NAN), 116, 0);
    workload.execution.expert_exchange = LF_EXCHANGE_FUSED;
    assert_near(count_exchanges(&workload, LF_OP_DISPATCH, "0-15", NAN), 58, 0);
}

TEST(a_large_prefill_splits_its_norms)
{
    g_autoptr(lf_profile) profile = built_in_profile(SUPER_POD);
    profile->gp_op_cost_s.estimate.value = 0;
    lf_workload workload =
        physical_workload("Qwen3-32B", (lf_layout){16, 16, 1, 1}, lf_prefill_batch(10, 4104, 0));
    double tokens = 2.0 * 41040 * 5120;
    double split_s = operator_time(profile, &workload, "add_rms_norm").seconds;
    assert_near(count_exchanges(&workload, LF_OP_REDUCE_SCATTER, "0-15", tokens), 129, 0);
    assert_near(count_exchanges(&workload, LF_OP_ALL_GATHER, "0-15", tokens / 16), 129, 0);
    assert_near(count_exchanges(&workload, LF_OP_ALL_REDUCE, "0-15", NAN), 0, 0);

    workload.execution.corrects[LF_CORRECT_SPLIT_NORMS] = false;
    assert_near(operator_time(profile, &workload, "add_rms_norm").seconds, 16 * split_s, 1e-3);
}

TEST(a_page_belongs_to_one_sequence)
{
    lf_workload workload = physical_workload("Qwen3-32B", ALONE, lf_decode_batch(1024, 1, 8));
    assert_near(memory_of(&workload).kv_cache_bytes, 34.4e9, 0.01);
    workload.execution.corrects[LF_CORRECT_KV_PAGES] = false;
    assert_near(memory_of(&workload).kv_cache_bytes, 2.7e9, 0.01);
}

TEST(tied_embeddings_count_once_on_one_stage)
{
    double table = 2.0 * 151936 * 2560;
    lf_workload tied = physical_workload("Qwen3-4B", ALONE, lf_decode_batch(1, 1, 0));
    lf_workload untied = tied;
    untied.model.tied_embeddings = false;
    assert_near(memory_of(&untied).weight_bytes - memory_of(&tied).weight_bytes, table, 0);
    tied.layout = untied.layout = (lf_layout){2, 1, 2, 1};
    assert_near(memory_of(&untied).weight_bytes, memory_of(&tied).weight_bytes, 0);
}

TEST(fp8_needs_a_die_with_that_rate)
{
    GError *error = NULL;
    g_autoptr(lf_profile) profile = built_in_profile(SUPER_POD);
    lf_workload workload = physical_workload("Qwen3-8B", ALONE, lf_prefill_batch(1, 4096, 0));
    double int8_s = step_total_s(profile, &workload);
    workload.execution.linear_quantization = LF_LINEAR_FP8;
    assert_null(lf_simulate(profile, &workload, &error));
    assert_refused(error, "rate for fp8");
    profile->mma_ops[LF_DTYPE_FP8] = profile->mma_ops[LF_DTYPE_INT8];
    assert_near(step_total_s(profile, &workload), int8_s, 1e-12);
}

TEST(w4a16_reads_a_quarter_of_the_bytes_and_multiplies_in_fp16)
{
    g_autoptr(lf_profile) profile = built_in_profile(SUPER_POD);
    profile->mma_op_cost_s.estimate.value = 0;
    lf_workload wide = workload_on("Qwen3-32B", ALONE);
    lf_workload narrow = wide;
    wide.execution.linear_quantization = LF_LINEAR_DISABLED;
    narrow.execution.linear_quantization = LF_LINEAR_W4A16;
    assert_near(operator_time(profile, &narrow, "down_proj").seconds,
                operator_time(profile, &wide, "down_proj").seconds / 4, 1e-3);
    wide.batch = narrow.batch = lf_prefill_batch(1, 8192, 0);
    assert_near(step_total_s(profile, &narrow), step_total_s(profile, &wide), 1e-12);
}

TEST(stages_lie_where_the_engine_puts_them)
{
    lf_workload workload =
        physical_workload(LARGE_MIXTURE, (lf_layout){32, 8, 2, 16}, lf_decode_batch(8, 1, 0));
    assert_near(count_exchanges(&workload, LF_OP_DISPATCH, "0-7 16-23", NAN), 94, 0);
    assert_near(count_exchanges(&workload, LF_OP_PINGPONG, "0 8", NAN), 1, 0);
    workload.execution.stage_order = LF_STAGES_CONTIGUOUS;
    assert_near(count_exchanges(&workload, LF_OP_DISPATCH, "0-15", NAN), 94, 0);
    assert_near(count_exchanges(&workload, LF_OP_PINGPONG, "0 16", NAN), 1, 0);
}

TEST(drafts_share_one_layer_and_later_passes_see_one_token)
{
    g_autoptr(lf_profile) profile = built_in_profile(SUPER_POD);
    lf_workload plain =
        physical_workload("GLM-4.7", (lf_layout){16, 8, 1, 16}, lf_prefill_batch(2, 8192, 0));
    lf_workload one = plain;
    lf_workload three = plain;
    one.execution.mtp_tokens = 1;
    three.execution.mtp_tokens = 3;
    assert_near(memory_of(&three).weight_bytes, memory_of(&one).weight_bytes, 0);
    assert_near(memory_of(&three).kv_cache_bytes, memory_of(&plain).kv_cache_bytes * 93 / 92,
                1e-12);
    double first_s = step_total_s(profile, &one) - step_total_s(profile, &plain);
    double later_s = step_total_s(profile, &three) - step_total_s(profile, &one);
    assert_true(later_s > 0 && later_s < first_s / 4);
}

TEST(an_eagle3_layer_weighs_what_a_published_one_does)
{
    const double checkpoint_bytes = 799493246; /* Tengyunw/qwen3_8b_eagle3 */
    lf_workload plain = physical_workload("Qwen3-8B", ALONE, lf_decode_batch(1, 4, 1000));
    lf_workload drafting = plain;
    drafting.execution.draft = LF_DRAFT_EAGLE3;
    drafting.execution.mtp_tokens = 3;
    assert_near(memory_of(&drafting).weight_bytes - memory_of(&plain).weight_bytes,
                checkpoint_bytes, 1e-3);
    assert_near(memory_of(&drafting).kv_cache_bytes, memory_of(&plain).kv_cache_bytes * 37 / 36,
                1e-12);
}

TEST(an_eagle3_layer_is_as_wide_as_specforge_makes_it)
{
    static const struct {
        const char *name;
        int width;
    } cases[] = {{"Qwen3-32B", 25600},
                 {"Qwen3-30B-A3B", 12288},
                 {LARGE_MIXTURE, 24576},
                 {"Qwen3-Coder-480B-A35B-Instruct", 16384}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        lf_workload workload = workload_on(cases[i].name, ALONE);
        workload.execution.draft = LF_DRAFT_EAGLE3;
        assert_int_equal(lf_drafter_workload(&workload).model.mlp_width, cases[i].width);
    }
}

TEST(an_eager_engine_runs_the_same_kernels)
{
    g_autoptr(lf_profile) profile = built_in_profile(SUPER_POD);
    lf_workload workload =
        physical_workload("Qwen3.5-35B-A3B", (lf_layout){4, 2, 1, 4}, lf_decode_batch(8, 1, 99));
    double compiled_s = step_total_s(profile, &workload);
    workload.execution.compile = false;
    assert_near(step_total_s(profile, &workload), compiled_s, 1e-12);
    assert_int_equal(operator_time(profile, &workload, "add_rms_norm").calls, 81);
    assert_int_equal(operator_time(profile, &workload, "residual_add").calls, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_deployment_asks_for_each_of_its_kernels_once),
        cmocka_unit_test(experts_are_summed_before_they_are_reduced),
        cmocka_unit_test(experts_split_wider_than_attention_gather_their_tokens_and_scores),
        cmocka_unit_test(no_split_of_the_experts_saves_work),
        cmocka_unit_test(random_routing_agrees_with_random_draws),
        cmocka_unit_test(fused_dispatch_serves_up_to_512_tokens_a_rank),
        cmocka_unit_test(a_large_prefill_splits_its_norms),
        cmocka_unit_test(a_page_belongs_to_one_sequence),
        cmocka_unit_test(tied_embeddings_count_once_on_one_stage),
        cmocka_unit_test(fp8_needs_a_die_with_that_rate),
        cmocka_unit_test(w4a16_reads_a_quarter_of_the_bytes_and_multiplies_in_fp16),
        cmocka_unit_test(stages_lie_where_the_engine_puts_them),
        cmocka_unit_test(drafts_share_one_layer_and_later_passes_see_one_token),
        cmocka_unit_test(an_eagle3_layer_weighs_what_a_published_one_does),
        cmocka_unit_test(an_eagle3_layer_is_as_wide_as_specforge_makes_it),
        cmocka_unit_test(an_eager_engine_runs_the_same_kernels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
