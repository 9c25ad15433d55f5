/* Qwen3: Llama with a norm on each query and key head. */
#include "sim/models/families/family.h"

enum { HEAD_DIM = 128 };

static void read_config(lf_field config, lf_model *model)
{
    lf_config_read_head_dim(config, model, HEAD_DIM);
    lf_config_read_attention_bias(config, model);
    model->qk_norm = LF_QK_NORM_EACH_HEAD;
    lf_config_add_layers(config, model, model->layers, &lf_grouped_query_attention, &lf_dense_mlp);
}

const lf_family lf_qwen3_family = {
    .model_types = LF_NAMES("qwen3"),
    .architectures = LF_NAMES("Qwen3ForCausalLM"),
    .read = read_config,
};
