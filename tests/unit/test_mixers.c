/* Sparse and linear attention, held to counts worked out by hand. */
#include "tests/support/simulating.h"
#include "tests/support/testing.h"

static const lf_layout ALONE = {1, 1, 1, 1};

typedef struct {
    const char *name;
    lf_work sum;
} work_tally;

static void add_work(void *context, const lf_operator *call)
{
    work_tally *tally = context;
    for (int i = 0; call->kernel && i < call->kernel->part_count; i++) {
        const lf_work *part = &call->kernel->parts[i];
        if (g_str_equal(part->name, tally->name)) {
            tally->sum.bytes += part->bytes * call->calls * call->block->repeats;
            tally->sum.matrix_ops += part->matrix_ops * call->calls * call->block->repeats;
            tally->sum.launches += call->calls * call->block->repeats;
        }
    }
}

/* Of the whole step; `launches` counts the calls. */
static lf_work work_of(const lf_workload *workload, const char *name)
{
    work_tally tally = {.name = name};
    lf_forward(workload, &(lf_observer){.see = add_work, .context = &tally});
    return tally.sum;
}

static lf_memory memory_of(const lf_workload *workload)
{
    g_autoptr(lf_profile) profile = built_in_profile(SUPER_POD);
    return lf_workload_memory(workload, NULL, profile);
}

TEST(a_sparse_decode_reads_its_selection_while_the_indexer_reads_all)
{
    lf_workload near = physical_workload("DeepSeek-V3.2", ALONE, lf_decode_batch(4, 1, 8191));
    lf_workload far = near;
    far.batch = lf_decode_batch(4, 1, 65535);
    lf_workload dense = physical_workload(DEEPSEEK, ALONE, lf_decode_batch(4, 1, 2047));

    lf_work selected = work_of(&far, "latent_attention");
    assert_near(selected.matrix_ops, work_of(&dense, "latent_attention").matrix_ops, 1e-12);
    assert_near(selected.bytes, work_of(&dense, "latent_attention").bytes, 0.01);
    assert_near(work_of(&near, "indexer").matrix_ops, 61 * 2.0 * 4 * 8192 * 64 * 128, 1e-12);
    assert_near(work_of(&far, "indexer").bytes, 61 * 2.0 * 4 * 65536 * 128, 0.01);
}

TEST(an_int8_cache_gains_no_more_than_its_bytes)
{
    g_autoptr(lf_profile) profile = built_in_profile(SUPER_POD);
    lf_workload workload = physical_workload("GLM-5", ALONE, lf_decode_batch(64, 1, 4096));
    double wide_s = operator_time(profile, &workload, "latent_attention").seconds;
    workload.execution.quantize_attention = true;
    double gain = wide_s / operator_time(profile, &workload, "latent_attention").seconds;
    assert_true(gain > 1 && gain <= 2);
}

TEST(a_sparse_prefill_attends_to_the_tokens_before_up_to_the_limit)
{
    lf_workload workload =
        physical_workload("DeepSeek-V3.2", ALONE, lf_prefill_batch(1, 3000, 100));
    double pairs = 0;
    for (int position = 101; position <= 3100; position++) {
        pairs += MIN(position, 2048);
    }
    assert_near(work_of(&workload, "latent_attention").matrix_ops,
                61 * 2 * pairs * 128 * (576 + 512), 1e-12);
}

TEST(layers_that_share_a_selection_have_no_indexer_and_no_index_cache)
{
    lf_workload workload = physical_workload("GLM-5.2", ALONE, lf_decode_batch(1, 1, 1000));
    assert_int_equal(work_of(&workload, "indexer").launches, 21);
    assert_near(memory_of(&workload).kv_cache_bytes, 1024 * 2 * (78 * 576 + 21 * 128), 0);

    /* Nor have a draft layer's later passes. */
    workload.execution.mtp_tokens = 3;
    assert_int_equal(work_of(&workload, "indexer").launches, 22);
    assert_int_equal(work_of(&workload, "latent_attention").launches, 81);
}

TEST(linear_attention_keeps_a_state_that_does_not_grow)
{
    const double matrices = 144 << 20;
    const double histories = 48 * 3 * 10240 * 2;
    lf_workload workload = physical_workload("Qwen3.5-27B", ALONE, lf_decode_batch(5, 1, 100));
    lf_work short_rule = work_of(&workload, "linear_attention");
    assert_near(memory_of(&workload).state_bytes, 5 * (matrices + histories), 0);
    assert_near(memory_of(&workload).kv_cache_bytes, 5 * 128 * 16 * 2 * 4 * 256 * 2, 0);
    assert_near(short_rule.bytes, 2 * 5 * matrices, 0.01); /* read and written */

    workload.batch = lf_decode_batch(5, 1, 100000);
    assert_near(work_of(&workload, "linear_attention").bytes, short_rule.bytes, 0);
    workload.layout = (lf_layout){4, 4, 1, 1};
    assert_near(memory_of(&workload).state_bytes, 5 * (matrices + histories) / 4, 0);
    workload.execution.mtp_tokens = 3;
    assert_near(memory_of(&workload).state_bytes, 5 * (matrices + histories), 0);
}

TEST(each_prompt_of_a_linear_prefill_has_its_own_chunks)
{
    lf_workload one = physical_workload("Qwen3.5-27B", ALONE, lf_prefill_batch(1, 64, 0));
    lf_workload many = one;
    many.batch = lf_prefill_batch(8, 8, 0);
    assert_near(work_of(&many, "linear_attention").matrix_ops,
                8 * work_of(&one, "linear_attention").matrix_ops, 1e-12);
}

TEST(qwen3_next_caches_in_its_full_layers_only_and_splits_the_others)
{
    g_autoptr(lf_profile) profile = built_in_profile(SUPER_POD);
    lf_workload workload = workload_on("Qwen3-Next-80B-A3B", (lf_layout){2, 2, 1, 2});
    assert_near(memory_of(&workload).kv_cache_bytes, 128 * 12 * 2 * 256 * 2, 0);
    assert_int_equal(operator_time(profile, &workload, "all_reduce").calls, 48);

    GError *error = NULL;
    workload.model.heads = 32;
    workload.layout = (lf_layout){32, 32, 1, 32};
    assert_false(lf_workload_check(&workload, &error));
    assert_refused(error, "16 key heads");
}

TEST(a_norm_over_split_heads_pays_for_its_reduction)
{
    lf_workload workload = workload_on("MiniMax-M2", (lf_layout){4, 4, 1, 4});
    assert_near(count_exchanges(&workload, LF_OP_ALL_REDUCE, "0-3", 8), 62, 0);
}

TEST(a_decode_with_many_drafts_stays_in_the_latent_space)
{
    lf_workload workload = physical_workload(DEEPSEEK, ALONE, lf_decode_batch(1, 8, 30000));
    assert_near(work_of(&workload, "latent_expansion").matrix_ops, 61 * 2.0 * 8 * 128 * 512 * 256,
                1e-12);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sparse_decode_reads_its_selection_while_the_indexer_reads_all),
        cmocka_unit_test(an_int8_cache_gains_no_more_than_its_bytes),
        cmocka_unit_test(a_sparse_prefill_attends_to_the_tokens_before_up_to_the_limit),
        cmocka_unit_test(layers_that_share_a_selection_have_no_indexer_and_no_index_cache),
        cmocka_unit_test(linear_attention_keeps_a_state_that_does_not_grow),
        cmocka_unit_test(each_prompt_of_a_linear_prefill_has_its_own_chunks),
        cmocka_unit_test(qwen3_next_caches_in_its_full_layers_only_and_splits_the_others),
        cmocka_unit_test(a_norm_over_split_heads_pays_for_its_reduction),
        cmocka_unit_test(a_decode_with_many_drafts_stays_in_the_latent_space),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
