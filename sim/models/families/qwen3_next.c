/* Qwen3-Next and Qwen3.5, dense or with experts: linear attention, and gated grouped-query
 * attention in every fourth layer. Qwen3.5's vision encoder is left out. */
#include "sim/models/families/family.h"

enum { HEAD_DIM = 256, FULL_ATTENTION_INTERVAL = 4 };

static void read_linear_attention(lf_field config, lf_model *model)
{
    bool narrow_state = lf_field_choice(lf_member(config, "mamba_ssm_dtype"),
                                        LF_NAMES("float32", "bfloat16", "float16"), 0) > 0;
    model->linear = (lf_linear_attention_shape){
        .key_heads = lf_config_size(config, "linear_num_key_heads"),
        .value_heads = lf_config_size(config, "linear_num_value_heads"),
        .key_dim = lf_config_size(config, "linear_key_head_dim"),
        .value_dim = lf_config_size(config, "linear_value_head_dim"),
        .convolution_width = lf_config_size(config, "linear_conv_kernel_dim"),
        .state_value_bytes = (int)(narrow_state ? lf_fp16(1) : lf_fp32(1)),
    };
}

static void read_config(lf_field config, lf_model *model)
{
    lf_config_read_head_dim(config, model, HEAD_DIM);
    lf_config_read_partial_rotary(config, model, 0.25);
    lf_config_read_attention_bias(config, model);
    model->qk_norm = LF_QK_NORM_EACH_HEAD;
    model->gates_attention = lf_config_flag(config, "attn_output_gate", true);
    model->unfused_norms = true;
    model->unfused_rope = true;
    read_linear_attention(config, model);
    if (lf_config_count_or(config, "num_experts_per_tok", 0) > 0) {
        lf_read_qwen_experts(config, model, true);
    }
    int interval = lf_config_size_or(config, "full_attention_interval", FULL_ATTENTION_INTERVAL);
    for (int layer = 0; layer < model->layers; layer++) {
        bool full = lf_config_layer_kind(config, "layer_types", model, layer,
                                         LF_NAMES("linear_attention", "full_attention"),
                                         (layer + 1) % interval == 0);
        lf_config_add_layers(config, model, 1,
                             full ? &lf_grouped_query_attention : &lf_linear_attention,
                             model->experts.routed ? &lf_experts : &lf_dense_mlp);
    }
    model->draft.mixer = &lf_grouped_query_attention;
    /* Qwen3-Next's checkpoints have an MTP layer, of which their configs say nothing. */
    model->draft.layers = g_str_equal(model->type, "qwen3_next") ? 1 : 0;
}

const lf_family lf_qwen3_next_family = {
    .model_types =
        LF_NAMES("qwen3_next", "qwen3_5", "qwen3_5_text", "qwen3_5_moe", "qwen3_5_moe_text"),
    .architectures =
        LF_NAMES("Qwen3NextForCausalLM", "Qwen3_5ForConditionalGeneration", "Qwen3_5ForCausalLM",
                 "Qwen3_5MoeForConditionalGeneration", "Qwen3_5MoeForCausalLM"),
    .read = read_config,
};
