/* Llama 2 and 3: grouped-query attention and a SwiGLU MLP. */
#include "sim/models/families/family.h"

static void read_config(lf_field config, lf_model *model)
{
    lf_config_read_head_dim(config, model, 0);
    lf_config_read_attention_bias(config, model);
    model->mlp_bias = lf_config_flag(config, "mlp_bias", false);
    lf_config_add_layers(config, model, model->layers, &lf_grouped_query_attention, &lf_dense_mlp);
}

const lf_family lf_llama_family = {
    .model_types = LF_NAMES("llama"),
    .architectures = LF_NAMES("LlamaForCausalLM"),
    .read = read_config,
};
