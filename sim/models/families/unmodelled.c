/* A config has many keys that cost nothing, so unknown ones are let through. These are the keys by
 * which other architectures differ in cost. */
#include "sim/models/families/config.h"

/* Whether a value asks for something: it is not false, zero or empty. */
static bool asks(const json_t *value)
{
    if (json_is_number(value)) {
        return json_number_value(value) != 0;
    }
    return json_is_true(value) || json_array_size(value) > 0 || json_object_size(value) > 0 ||
           json_string_length(value) > 0;
}

static void refuse_other_features(lf_field config, const lf_model *model)
{
    const struct {
        const char *key;
        const char *feature;
        bool modelled;
    } keys[] = {
        {"num_experts", "a mixture of experts", model->experts.routed > 0},
        {"num_local_experts", "a mixture of experts", model->experts.routed > 0},
        {"n_routed_experts", "a mixture of experts", model->experts.routed > 0},
        {"moe_num_experts", "a mixture of experts of this kind", false},
        {"num_shared_experts", "a shared expert of this kind", false},
        {"n_shared_experts", "a shared expert", model->experts.shared_width > 0},
        {"shared_expert_intermediate_size", "a gated shared expert", model->experts.gates_shared},
        {"shared_intermediate_size", "a shared expert of this kind", false},
        {"zero_expert_num", "an expert that computes nothing", false},
        {"moe_latent_size", "a projection around the experts", false},
        {"mlp_only_layers", "a dense layer between expert layers", false},
        {"mlp_bias", "a bias in the MLP", model->mlp_bias},
        {"attention_bias", "a bias in attention", model->qkv_bias},
        {"qkv_bias", "a bias in attention", model->qkv_bias},
        {"use_qk_norm", "a norm of queries and keys", model->qk_norm != LF_QK_NORM_NONE},
        {"parallel_attn", "attention beside the MLP", false},
        {"attn_output_gate", "a gate on attention", model->gates_attention},
        {"kv_lora_rank", "latent attention", model->latent.kv_rank > 0},
        {"index_topk", "sparse attention", model->indexer.top_k > 0},
        {"index_topk_pattern", "this way to name the layers with an indexer", false},
        {"linear_num_value_heads", "linear attention", model->linear.value_heads > 0},
        {"full_attention_interval", "linear attention", model->linear.value_heads > 0},
        {"linear_attn_config", "linear attention of this kind", false},
        {"use_sliding_window", "sliding-window attention", false},
        {"attention_chunk_size", "chunked attention", false},
        {"dual_chunk_attention_config", "dual-chunk attention", false},
        {"compress_ratios", "a compressed KV cache", false},
        {"num_kv_shared_layers", "a KV cache that layers share", false},
        {"mtp_use_dedicated_embeddings", "a draft layer's own embedding", false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        lf_field field = lf_member(config, keys[i].key);
        lf_field_check(field, keys[i].modelled || !asks(field.json), "%s is not modelled for %s",
                       keys[i].feature, model->type);
    }
}

/* Keys for which one value alone is modelled. */
static void refuse_other_values(lf_field config, const lf_model *model)
{
    static const char *const ones[][2] = {
        {"moe_layer_freq", "dense layers between expert layers are not modelled"},
        {"decoder_sparse_step", "dense layers between expert layers are not modelled"},
        {"mtp_transformer_layers", "a draft module of several layers is not modelled"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(ones); i++) {
        lf_config_require(config, lf_config_size_or(config, ones[i][0], 1) == 1, ones[i][0],
                          ones[i][1]);
    }
    const char *activation = lf_field_text(lf_member(config, "hidden_act"), "silu");
    lf_config_require(config, g_str_equal(activation, "silu"), "hidden_act",
                      "only silu is modelled");

    /* Qwen's configs state a window and switch it off. */
    int window = lf_config_count_or(config, "sliding_window", 0);
    bool switched_off = !lf_config_flag(config, "use_sliding_window", true);
    bool covers_all = model->positions > 0 && window >= model->positions;
    lf_config_require(config, window == 0 || switched_off || covers_all, "sliding_window",
                      "sliding-window attention is not modelled");
}

static void refuse_other_layers(lf_field config, const lf_model *model)
{
    lf_field types = lf_member(config, "layer_types");
    for (size_t i = 0; i < lf_field_length(types); i++) {
        const char *type = lf_field_text(lf_item(types, i), "");
        bool modelled =
            g_str_equal(type, "full_attention") ||
            (g_str_equal(type, "linear_attention") && model->linear.value_heads > 0) ||
            (g_str_equal(type, "deepseek_sparse_attention") && model->indexer.top_k > 0);
        lf_field_check(lf_item(types, i), modelled, "%.80s is not modelled for %s", type,
                       model->type);
    }
    lf_field is_full = lf_member(config, "attn_type_list");
    for (size_t i = 0; i < lf_field_length(is_full); i++) {
        lf_field_check(lf_item(is_full, i), asks(lf_item(is_full, i).json),
                       "lightning attention is not modelled");
    }
}

void lf_config_refuse_unmodelled(lf_field config, const lf_model *model)
{
    refuse_other_features(config, model);
    refuse_other_values(config, model);
    refuse_other_layers(config, model);
}
