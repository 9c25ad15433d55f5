/* DeepSeek-V3: latent attention, routed and shared experts, and multi-token prediction. */
#include "sim/models/families/family.h"
#include "sim/models/forward/experts.h"

#define DEEPSEEK(release)                                                                          \
    {                                                                                              \
        .name = "deepseek-ai/DeepSeek-" release, .layers = 61, .hidden = 7168, .mlp_width = 18432, \
        .vocabulary = 129280, .positions = 163840, .heads = 128, .kv_heads = 128,                  \
        .rotary_dim = 64,                                                                          \
        .latent = {.query_rank = 1536, .kv_rank = 512, .plain_dim = 128, .value_dim = 128},        \
        .experts = {                                                                               \
            .routed = 256,                                                                         \
            .per_token = 8,                                                                        \
            .shared = 1,                                                                           \
            .width = 2048,                                                                         \
            .dense_layers = 3,                                                                     \
            .normalised = true                                                                     \
        }                                                                                          \
    }

static const lf_model known[] = {
    DEEPSEEK("V3"), DEEPSEEK("V3-0324"), DEEPSEEK("V3.1"), DEEPSEEK("V3.1-Terminus"),
    DEEPSEEK("R1"), DEEPSEEK("R1-0528"), {.name = ""},
};

static void read_config(lf_config *config, lf_model *model)
{
    /* What transformers assumes for an absent key are the first release's values. */
    const lf_expert_shape *usual = &known[0].experts;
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
        .shared = lf_config_count_or(config, "n_shared_experts", usual->shared),
        .width = lf_config_size(config, "moe_intermediate_size"),
        .dense_layers = lf_config_count_or(config, "first_k_dense_replace", usual->dense_layers),
        .normalised = lf_config_flag(config, "norm_topk_prob", usual->normalised),
    };
    lf_config_require(config, lf_config_size_or(config, "moe_layer_freq", 1) == 1, "moe_layer_freq",
                      "dense layers between expert layers are not modelled");
    lf_config_require(config, !lf_config_flag(config, "attention_bias", false), "attention_bias",
                      "biases in latent attention are not modelled");
}

/* It scores in fp32, and before the tokens are sliced. */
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
    lf_compute(pass, "router.scores",
               (lf_work){.bytes = lf_fp32(inputs + weights + scores),
                         .matrix_ops = 2 * tokens * weights,
                         .matrix_dtype = LF_DTYPE_FP32});
    if (routes->padded) {
        lf_move(pass, "router.pad", lf_fp32(scores),
                lf_fp32(routes->tokens * pass->tensor_parallel.size * experts));
    }
    lf_top_k(pass, routes);
}

const lf_family lf_deepseek_v3_family = {
    .model_type = "deepseek_v3",
    .architecture = "DeepseekV3ForCausalLM",
    .read = read_config,
    .known = known,
    .attention = &lf_latent_attention,
    .router = router,
    .biases_router = true,
    .drafts_tokens = true,
};
