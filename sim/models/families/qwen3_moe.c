/* Qwen3-MoE: Qwen3's attention, and experts chosen by a softmax in every layer. */
#include "sim/models/families/family.h"

void lf_read_qwen_experts(lf_field config, lf_model *model, bool usually_normalised)
{
    /* transformers 5 saves the expert count under the second name. */
    int routed = lf_config_size_or(config, "num_local_experts", 0);
    int shared_width = lf_config_count_or(config, "shared_expert_intermediate_size", 0);
    model->experts = (lf_expert_shape){
        .routed = routed ? routed : lf_config_size(config, "num_experts"),
        .per_token = lf_config_size(config, "num_experts_per_tok"),
        .width = lf_config_size(config, "moe_intermediate_size"),
        .shared_width = shared_width,
        .gates_shared = shared_width > 0,
        .normalised = lf_config_flag(config, "norm_topk_prob", usually_normalised),
        .router = lf_softmax_router,
    };
}

static void read_config(lf_field config, lf_model *model)
{
    lf_config_read_head_dim(config, model, 0);
    lf_config_read_attention_bias(config, model);
    model->qk_norm = LF_QK_NORM_EACH_HEAD;
    lf_read_qwen_experts(config, model, false);
    lf_config_add_layers(config, model, model->layers, &lf_grouped_query_attention, &lf_experts);
}

const lf_family lf_qwen3_moe_family = {
    .model_types = LF_NAMES("qwen3_moe"),
    .architectures = LF_NAMES("Qwen3MoeForCausalLM"),
    .read = read_config,
};
