#include "sim/models/releases.h"
#include "tests/support/simulating.h"
#include "tests/support/testing.h"

#define SIZES                                                                                      \
    "\"hidden_size\": 4096,\n\"intermediate_size\": 11008,\n\"num_hidden_layers\": 32,\n"          \
    "\"num_attention_heads\": 32,\n\"vocab_size\": 32000,\n\"max_position_embeddings\": 4096"
#define LLAMA "{\"model_type\": \"llama\",\n" SIZES
#define SPARSE                                                                                     \
    "{\"model_type\": \"deepseek_v32\", \"q_lora_rank\": 64, \"kv_lora_rank\": 64, "               \
    "\"qk_rope_head_dim\": 8, \"qk_nope_head_dim\": 8, \"v_head_dim\": 8, \"index_topk\": 64, "    \
    "\"index_n_heads\": 2, \"index_head_dim\": 8, \"n_routed_experts\": 16," EXPERTS "," SIZES
#define EXPERTS "\"num_experts_per_tok\": 8, \"moe_intermediate_size\": 768"

static lf_model open_model(const char *name)
{
    GError *error = NULL;
    lf_model model;
    lf_model_open(name, &model, &error);
    assert_no_error(error);
    return model;
}

static void assert_same_shapes(const lf_model *a, const lf_model *b)
{
    const int sizes[][2] = {
        {a->layers, b->layers},
        {a->hidden, b->hidden},
        {a->mlp_width, b->mlp_width},
        {a->vocabulary, b->vocabulary},
        {a->positions, b->positions},
        {a->heads, b->heads},
        {a->kv_heads, b->kv_heads},
        {a->head_dim, b->head_dim},
        {a->rotary_dim, b->rotary_dim},
        {a->qkv_bias, b->qkv_bias},
        {a->experts.routed, b->experts.routed},
        {a->experts.per_token, b->experts.per_token},
        {a->experts.width, b->experts.width},
        {(int)a->qk_norm, (int)b->qk_norm},
        {a->gates_attention, b->gates_attention},
        {a->tied_embeddings, b->tied_embeddings},
        {a->experts.gates_shared, b->experts.gates_shared},
        {a->group_count, b->group_count},
        {a->draft.layers, b->draft.layers},
        {a->experts.normalised, b->experts.normalised},
    };
    for (int i = 0; i < a->group_count; i++) {
        assert_int_equal(a->groups[i].layers, b->groups[i].layers);
        assert_ptr_equal(a->groups[i].mixer, b->groups[i].mixer);
        assert_ptr_equal(a->groups[i].feed_forward, b->groups[i].feed_forward);
    }
    assert_memory_equal(&a->latent, &b->latent, sizeof a->latent);
    assert_memory_equal(&a->indexer, &b->indexer, sizeof a->indexer);
    assert_memory_equal(&a->linear, &b->linear, sizeof a->linear);
    assert_ptr_equal(a->redraft_mixer, b->redraft_mixer);
    assert_near(a->experts.shared_width, b->experts.shared_width, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        assert_int_equal(sizes[i][0], sizes[i][1]);
    }
}

TEST(known_models_match_their_published_configs)
{
    static const char *const pairs[][2] = {
        {"Qwen/Qwen3-0.6B", "qwen3_dense_0_6b"},
        {"Qwen/Qwen3-1.7B", "qwen3_dense_1_7b"},
        {"Qwen/Qwen3-4B", "qwen3_dense_4b"},
        {"Qwen/Qwen3-8B", "qwen3_dense_8b"},
        {"Qwen/Qwen3-14B", "qwen3_dense_14b"},
        {"Qwen/Qwen3-32B", "qwen3_dense_32b"},
        {"Qwen/Qwen3-30B-A3B", "qwen3_moe_30b_a3b"},
        {"Qwen/Qwen3-235B-A22B", "qwen3_moe_235b_a22b"},
        {"deepseek-ai/DeepSeek-V3", "deepseek_v3"},
        {"deepseek-ai/DeepSeek-V3.1", "deepseek_v31"},
        {"DeepSeek-V3.2", "deepseek_v32"},
        {"Kimi-K2-Instruct", "kimi_k2"},
        {"GLM-4.5-Air", "glm45_air"},
        {"GLM-4.7", "glm47"},
        {"GLM-5", "glm5"},
        {"GLM-5.2", "glm52"},
        {"MiniMax-M2", "minimax_m2"},
        {"Qwen3-Next-80B-A3B-Instruct", "qwen3_next_80b_a3b"},
        {"Qwen3.5-27B", "qwen35_27b"},
        {"Qwen3.5-35B-A3B", "qwen35_35b_a3b"},
        {"Qwen3.5-397B-A17B", "qwen35_397b_a17b"},
    };
    const char *models = shared_path("reference/models");
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        g_autofree char *folder = g_build_filename(models, pairs[i][1], NULL);
        lf_model known = open_model(pairs[i][0]);
        lf_model read = open_model(folder);
        assert_same_shapes(&known, &read);
        assert_string_equal(read.name, pairs[i][1]);
    }
}

static double billions_of_parameters(const char *name)
{
    lf_workload workload =
        physical_workload(name, (lf_layout){1, 1, 1, 1}, lf_decode_batch(1, 1, 0));
    workload.execution.linear_quantization = LF_LINEAR_DISABLED;
    workload.model.positions = 0; /* the rotary tables are no parameters */
    g_autofree double *bytes = lf_stage_weights(&workload);
    return *bytes / 2e9;
}

TEST(every_release_has_the_parameters_that_its_name_says)
{
    g_autoptr(json_t) releases = lf_known_releases("");
    g_autoptr(GRegex) size = g_regex_new("-([0-9.]+)B", 0, 0, NULL);
    const char *name = NULL;
    const json_t *config = NULL;
    int sized = 0;
    json_object_foreach (releases, name, config) {
        g_autoptr(GMatchInfo) match = NULL;
        double billions = billions_of_parameters(name);
        if (g_regex_match(size, name, 0, &match)) {
            g_autofree char *stated = g_match_info_fetch(match, 1);
            /* Names round freely: Llama-3.2-1B has 1.24 billion, and Qwen2.5-7B 7.6. */
            assert_near(billions, g_ascii_strtod(stated, NULL), billions < 2 ? 0.25 : 0.09);
            sized++;
        }
    }
    assert_true(sized > 60);
}

TEST(parameters_are_counted_as_their_publishers_count_them)
{
    static const struct {
        const char *name;
        double billions;
    } cases[] = {
        {"Qwen2.5-0.5B-Instruct", 0.494},
        {"Qwen2.5-32B", 32.76},
        {"Llama-3.1-8B", 8.03},
        {"Llama-3.2-1B", 1.236},
        {"DeepSeek-V3", 671},
        {"Kimi-K2-Instruct", 1026},
        {"MiniMax-M2", 229},
        {"GLM-5", 744},
        {"GLM-4.5", 355},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_near(billions_of_parameters(cases[i].name), cases[i].billions, 0.01);
    }
}

TEST(a_model_drafts_where_its_config_has_the_layers)
{
    assert_int_equal(open_model("GLM-4.7").draft.layers, 1);
    assert_int_equal(open_model("Qwen3.5-27B").draft.layers, 1);
    assert_int_equal(open_model("MiniMax-M2").draft.layers, 3);
    assert_int_equal(open_model("Kimi-K2-Instruct").draft.layers, 0);
    assert_int_equal(open_model("Qwen3-32B").draft.layers, 0);
    const char *path = scratch_file("a.json", LLAMA ", \"num_nextn_predict_layers\": 2}");
    assert_int_equal(open_model(path).draft.layers, 2);
}

TEST(a_name_may_drop_its_publisher_and_its_capitals)
{
    assert_string_equal(open_model("qwen3-32b").name, "Qwen/Qwen3-32B");
    assert_string_equal(open_model("deepseek-v3.1").name, "deepseek-ai/DeepSeek-V3.1");

    GError *error = NULL;
    lf_model model;
    assert_false(lf_model_open("deepseek-ai/DeepSeek-V4", &model, &error));
    assert_refused(error, "unknown model 'deepseek-ai/DeepSeek-V4'");
}

TEST(absent_keys_mean_what_transformers_takes_them_for)
{
    lf_model llama = open_model(scratch_file("a.json", LLAMA ", \"head_dim\": null}"));
    assert_int_equal(llama.kv_heads, 32);
    assert_int_equal(llama.head_dim, 128);
    assert_false(llama.qkv_bias);

    lf_model qwen2 =
        open_model(scratch_file("b.json", "{\"architectures\": [\"Qwen2ForCausalLM\"]," SIZES "}"));
    assert_true(qwen2.qkv_bias);
    assert_false(qwen2.output_bias);

    lf_model resaved = open_model(
        scratch_file("c.json", "{\"model_type\": \"qwen3_moe\", \"num_local_experts\": 64," EXPERTS
                               "," SIZES "}"));
    assert_int_equal(resaved.experts.routed, 64);

    assert_near(open_model(scratch_file("d.json", SPARSE "}")).experts.shared_width, 768, 0);
    lf_model unshared = open_model(scratch_file("e.json", SPARSE ", \"n_shared_experts\": null}"));
    assert_true(unshared.experts.shared_width == 0);
}

TEST(what_is_not_modelled_is_refused_by_name_and_line)
{
    static const char *const cases[][2] = {
        {"{\"model_type\": \"mixtral\"," SIZES "}", "mixtral"},
        {LLAMA ",\n\"architectures\": [\"LlamaForSequenceClassification\"]}",
         "bad.json:8: architectures: LlamaForSequenceClassification"},
        {"{}", "model_type: is missing"},
        {"{\"model_type\": \"llama\"}", "num_hidden_layers: is missing"},
        {LLAMA ",\n\"num_key_value_heads\": 5}",
         "bad.json:8: num_key_value_heads: does not divide"},
        {LLAMA ", \"num_key_value_heads\": 0}", "num_key_value_heads: must be a whole number"},
        {LLAMA ", \"head_dim\": 1e300}", "head_dim: must be a whole number"},
        {LLAMA ", \"head_dim\": \"wide\"}", "head_dim: must be a whole number"},
        {LLAMA ", \"mlp_bias\": 1}", "mlp_bias: must be true or false"},
        {LLAMA ", \"hidden_act\": \"gelu\"}", "hidden_act"},
        {LLAMA ", \"use_sliding_window\": true}", "sliding-window"},
        {"{\"model_type\": \"qwen3_moe\", \"num_experts\": 4," EXPERTS "," SIZES "}",
         "num_experts_per_tok: exceeds"},
        {"{\"model_type\": \"qwen3_moe\", \"num_experts\": 16, \"mlp_only_layers\": [3]," EXPERTS
         "," SIZES "}",
         "mlp_only_layers"},
        {LLAMA ", \"sliding_window\": 1024}", "sliding_window: sliding-window"},
        {LLAMA ", \"layer_types\": [\"full_attention\", \"sliding_attention\"]}",
         "layer_types.1: sliding_attention is not modelled for llama"},
        {LLAMA ", \"attn_type_list\": [1, 0]}", "attn_type_list.1: lightning"},
        {LLAMA ", \"index_topk\": 2048}", "index_topk: sparse attention is not modelled for llama"},
        {LLAMA ", \"num_local_experts\": 8}", "num_local_experts: a mixture of experts"},
        {LLAMA ", \"attn_output_gate\": true}", "attn_output_gate: a gate"},
        {LLAMA ", \"compress_ratios\": [4]}", "compress_ratios: a compressed KV cache"},
        {LLAMA ", \"num_shared_experts\": 1}", "num_shared_experts: a shared expert"},
        {SPARSE ", \"index_topk_freq\": 4, \"index_skip_topk_offset\": 0}",
         "index_skip_topk_offset: leaves the first layer without an indexer"},
        {LLAMA ", \"rotary_dim\": 256}", "rotary_dim: exceeds head_dim"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        GError *error = NULL;
        lf_model model;
        assert_false(lf_model_open(scratch_file("bad.json", cases[i][0]), &model, &error));
        assert_refused(error, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_models_match_their_published_configs),
        cmocka_unit_test(every_release_has_the_parameters_that_its_name_says),
        cmocka_unit_test(parameters_are_counted_as_their_publishers_count_them),
        cmocka_unit_test(a_model_drafts_where_its_config_has_the_layers),
        cmocka_unit_test(a_name_may_drop_its_publisher_and_its_capitals),
        cmocka_unit_test(absent_keys_mean_what_transformers_takes_them_for),
        cmocka_unit_test(what_is_not_modelled_is_refused_by_name_and_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
