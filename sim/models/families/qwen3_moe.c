/* Qwen3-MoE: Qwen3's attention, and experts chosen by a softmax in every layer. */
#include "sim/models/families/family.h"
#include "sim/models/forward/experts.h"
#include "sim/models/forward/operators.h"

#define QWEN3_MOE(size, layer_count, hidden_size, mlp_size, head_count, expert_size)               \
    {                                                                                              \
        .name = "Qwen/Qwen3-" size, .layers = (layer_count), .hidden = (hidden_size),              \
        .mlp_width = (mlp_size), .vocabulary = 151936, .positions = 40960, .heads = (head_count),  \
        .kv_heads = 4, .head_dim = 128, .rotary_dim = 128, .experts = {                            \
            .routed = 128,                                                                         \
            .per_token = 8,                                                                        \
            .width = (expert_size),                                                                \
            .normalised = true                                                                     \
        }                                                                                          \
    }

static const lf_model known[] = {
    QWEN3_MOE("30B-A3B", 48, 2048, 6144, 32, 768),
    QWEN3_MOE("235B-A22B", 94, 4096, 12288, 64, 1536),
    {.name = ""},
};

static void read_config(lf_config *config, lf_model *model)
{
    lf_config_read_head_dim(config, model, 0);
    lf_config_read_attention_bias(config, model);
    /* transformers 5 saves the expert count under the second name. */
    model->experts.routed = lf_config_size_or(config, "num_local_experts", 0);
    if (model->experts.routed == 0) {
        model->experts.routed = lf_config_size(config, "num_experts");
    }
    model->experts.per_token = lf_config_size(config, "num_experts_per_tok");
    model->experts.width = lf_config_size(config, "moe_intermediate_size");
    model->experts.normalised = lf_config_flag(config, "norm_topk_prob", false);
    lf_config_require(config, lf_config_size_or(config, "decoder_sparse_step", 1) == 1,
                      "decoder_sparse_step", "dense layers between expert layers are not modelled");
    lf_config_require(config,
                      json_array_size(json_object_get(config->root, "mlp_only_layers")) == 0,
                      "mlp_only_layers", "dense layers between expert layers are not modelled");
}

static void router(const lf_pass *pass, const lf_routes *routes)
{
    double experts = pass->model->experts.routed;
    double scores = lf_fp32(routes->tokens * experts);
    double per_token = lf_fp32(routes->tokens);
    lf_matmul(pass, (lf_linear){"router.scores", routes->tokens, pass->hidden, experts, false});
    lf_move(pass, "router.to_fp32", lf_fp16(routes->tokens * experts), scores);
    if (pass->compiled) {
        /* The compiler takes the softmax apart, and does not fuse it again. */
        lf_move(pass, "router.max", scores, per_token);
        lf_move(pass, "router.subtract", scores + per_token, scores);
        lf_move(pass, "router.exp", scores, scores);
        lf_move(pass, "router.sum", scores, per_token);
        lf_move(pass, "router.divide", scores + per_token, scores);
    } else {
        lf_move(pass, "router.softmax", scores, scores);
    }
    lf_top_k(pass, routes);
}

const lf_family lf_qwen3_moe_family = {
    .model_type = "qwen3_moe",
    .architecture = "Qwen3MoeForCausalLM",
    .read = read_config,
    .known = known,
    .attention = &lf_grouped_query_attention,
    .norms_heads = true,
    .router = router,
};
