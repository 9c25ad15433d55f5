/* DeepSeek-V3: latent attention, routed and shared experts, and multi-token prediction. */
#include "sim/models/families/family.h"
#include "sim/models/forward/experts.h"
#include "sim/models/forward/operators.h"

/* It scores in fp32, and before the tokens are sliced. Each expert has a bias on its score. */
static void router(const lf_pass *pass, const lf_routes *routes)
{
    double experts = pass->model->experts.routed;
    double tokens = routes->sliced ? pass->tokens : routes->tokens;
    double inputs = tokens * pass->hidden;
    double weights = experts * pass->hidden;
    double scores = tokens * experts;
    lf_move(pass, "router.to_fp32", lf_fp16(inputs), lf_fp32(inputs));
    if (!pass->compiled) {
        lf_move(pass, "router.to_fp32", lf_fp16(weights), lf_fp32(weights));
    }
    lf_fp32_matmul(pass, (lf_linear){"router.scores", tokens, pass->hidden, experts, false},
                   lf_fp16(weights + experts));
    if (routes->padded) {
        lf_move(pass, "router.pad", lf_fp32(scores),
                lf_fp32(routes->tokens * pass->tensor_parallel.size * experts));
    }
    lf_top_k(pass, routes);
}

static void read_config(lf_field config, lf_model *model)
{
    /* What transformers assumes for an absent key are the first release's values. */
    enum { SHARED_EXPERTS = 1, DENSE_LAYERS = 3 };
    model->rotary_dim = lf_config_size(config, "qk_rope_head_dim");
    model->latent = (lf_latent_shape){
        .query_rank = lf_config_size(config, "q_lora_rank"),
        .kv_rank = lf_config_size(config, "kv_lora_rank"),
        .plain_dim = lf_config_size(config, "qk_nope_head_dim"),
        .value_dim = lf_config_size(config, "v_head_dim"),
    };
    model->experts = (lf_expert_shape){
        .routed = lf_config_size(config, "n_routed_experts"),
        .per_token = lf_config_size(config, "num_experts_per_tok"),
        .shared = lf_config_count_or(config, "n_shared_experts", SHARED_EXPERTS),
        .width = lf_config_size(config, "moe_intermediate_size"),
        .normalised = lf_config_flag(config, "norm_topk_prob", true),
        .router = router,
    };
    lf_config_require(config, lf_config_size_or(config, "moe_layer_freq", 1) == 1, "moe_layer_freq",
                      "dense layers between expert layers are not modelled");
    lf_config_require(config, !lf_config_flag(config, "attention_bias", false), "attention_bias",
                      "biases in latent attention are not modelled");
    int dense = lf_config_count_or(config, "first_k_dense_replace", DENSE_LAYERS);
    lf_config_add_layers(config, model, MIN(dense, model->layers), &lf_latent_attention,
                         &lf_dense_mlp);
    lf_config_add_layers(config, model, model->layers - dense, &lf_latent_attention, &lf_experts);
    model->draft = (lf_layer_group){1, &lf_latent_attention, &lf_experts};
}

const lf_family lf_deepseek_v3_family = {
    .model_type = "deepseek_v3",
    .architecture = "DeepseekV3ForCausalLM",
    .read = read_config,
};
