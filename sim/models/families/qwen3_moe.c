/* Qwen3-MoE: Qwen3's attention, and experts chosen by a softmax in every layer. */
#include "sim/models/families/family.h"
#include "sim/models/forward/experts.h"
#include "sim/models/forward/operators.h"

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

static void read_config(lf_field config, lf_model *model)
{
    lf_config_read_head_dim(config, model, 0);
    lf_config_read_attention_bias(config, model);
    model->norms_heads = true;
    model->experts.router = router;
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
    lf_config_require(config, lf_field_length(lf_member(config, "mlp_only_layers")) == 0,
                      "mlp_only_layers", "dense layers between expert layers are not modelled");
    lf_config_add_layers(config, model, model->layers, &lf_grouped_query_attention, &lf_experts);
}

const lf_family lf_qwen3_moe_family = {
    .model_type = "qwen3_moe",
    .architecture = "Qwen3MoeForCausalLM",
    .read = read_config,
};
