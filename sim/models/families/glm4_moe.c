/* GLM-4.5 to 4.7: grouped-query attention with partial RoPE, and DeepSeek's experts. */
#include "sim/models/families/family.h"

enum { DENSE_LAYERS = 1 };

static void read_config(lf_field config, lf_model *model)
{
    lf_config_read_head_dim(config, model, 0);
    lf_config_read_partial_rotary(config, model, 0.5);
    model->unfused_rope = true;
    model->qkv_bias = lf_config_flag(config, "attention_bias", false);
    if (lf_config_flag(config, "use_qk_norm", false)) {
        model->qk_norm = LF_QK_NORM_EACH_HEAD;
    }
    lf_read_deepseek_experts(config, model);
    for (int layer = 0; layer < model->layers; layer++) {
        lf_config_add_layers(config, model, 1, &lf_grouped_query_attention,
                             lf_deepseek_feed_forward(config, model, layer, DENSE_LAYERS));
    }
}

const lf_family lf_glm4_moe_family = {
    .model_types = LF_NAMES("glm4_moe"),
    .architectures = LF_NAMES("Glm4MoeForCausalLM"),
    .read = read_config,
};
