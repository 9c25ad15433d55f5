/* Qwen3: Llama with a norm on each query and key head. */
#include "sim/models/families/family.h"

enum { HEAD_DIM = 128 };

#define QWEN3(size, layer_count, hidden_size, mlp_size, head_count)                                \
    {                                                                                              \
        .name = "Qwen/Qwen3-" size, .layers = (layer_count), .hidden = (hidden_size),              \
        .mlp_width = (mlp_size), .vocabulary = 151936, .positions = 40960, .heads = (head_count),  \
        .kv_heads = 8, .head_dim = HEAD_DIM, .rotary_dim = HEAD_DIM                                \
    }

static const lf_model known[] = {
    QWEN3("0.6B", 28, 1024, 3072, 16),
    QWEN3("1.7B", 28, 2048, 6144, 16),
    QWEN3("4B", 36, 2560, 9728, 32),
    QWEN3("8B", 36, 4096, 12288, 32),
    QWEN3("14B", 40, 5120, 17408, 40),
    QWEN3("32B", 64, 5120, 25600, 64),
    {.name = ""},
};

static void read_config(lf_config *config, lf_model *model)
{
    lf_config_read_head_dim(config, model, HEAD_DIM);
    lf_config_read_attention_bias(config, model);
}

const lf_family lf_qwen3_family = {
    .model_type = "qwen3",
    .architecture = "Qwen3ForCausalLM",
    .read = read_config,
    .known = known,
    .attention = &lf_grouped_query_attention,
    .norms_heads = true,
};
