/* Qwen2 and Qwen2.5: Llama with biases on the query, key and value projections. */
#include "sim/models/families/family.h"

static void read_config(lf_field config, lf_model *model)
{
    lf_config_read_head_dim(config, model, 0);
    model->qkv_bias = true;
    lf_config_add_layers(config, model, model->layers, &lf_grouped_query_attention, &lf_dense_mlp);
}

const lf_family lf_qwen2_family = {
    .model_types = LF_NAMES("qwen2"),
    .architectures = LF_NAMES("Qwen2ForCausalLM"),
    .read = read_config,
};
