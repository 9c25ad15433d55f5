/* DeepSeek-V3 and Kimi-K2: latent attention, and routed and shared experts. */
#include "sim/models/families/family.h"

enum { DENSE_LAYERS = 3 };

void lf_read_latent_attention(lf_field config, lf_model *model)
{
    /* null asks for a plain query projection; an absent key does not. */
    bool plain_queries = lf_member(config, "q_lora_rank").is_null;
    model->rotary_dim = lf_config_size(config, "qk_rope_head_dim");
    model->latent = (lf_latent_shape){
        .query_rank = plain_queries ? 0 : lf_config_size(config, "q_lora_rank"),
        .kv_rank = lf_config_size(config, "kv_lora_rank"),
        .plain_dim = lf_config_size(config, "qk_nope_head_dim"),
        .value_dim = lf_config_size(config, "v_head_dim"),
    };
}

void lf_read_deepseek_experts(lf_field config, lf_model *model)
{
    int width = lf_config_size(config, "moe_intermediate_size");
    /* As with q_lora_rank, null says that there is none. */
    bool shares = !lf_member(config, "n_shared_experts").is_null;
    model->experts = (lf_expert_shape){
        .routed = lf_config_size(config, "n_routed_experts"),
        .per_token = lf_config_size(config, "num_experts_per_tok"),
        .width = width,
        .shared_width = (double)width * lf_config_count_or(config, "n_shared_experts", shares),
        .normalised = lf_config_flag(config, "norm_topk_prob", true),
        .router = lf_fp32_router,
    };
}

const lf_feed_forward *lf_deepseek_feed_forward(lf_field config, const lf_model *model, int layer,
                                                int usually_dense)
{
    int dense = lf_config_count_or(config, "first_k_dense_replace", usually_dense);
    bool has_experts = lf_config_layer_kind(config, "mlp_layer_types", model, layer,
                                            LF_NAMES("dense", "sparse"), layer >= dense);
    return has_experts ? &lf_experts : &lf_dense_mlp;
}

static void read_config(lf_field config, lf_model *model)
{
    lf_read_latent_attention(config, model);
    lf_read_deepseek_experts(config, model);
    for (int layer = 0; layer < model->layers; layer++) {
        lf_config_add_layers(config, model, 1, &lf_latent_attention,
                             lf_deepseek_feed_forward(config, model, layer, DENSE_LAYERS));
    }
}

const lf_family lf_deepseek_v3_family = {
    .model_types = LF_NAMES("deepseek_v3", "kimi_k2", "kimi_k25"),
    .architectures = LF_NAMES("DeepseekV3ForCausalLM", "KimiK25ForConditionalGeneration"),
    .read = read_config,
};
