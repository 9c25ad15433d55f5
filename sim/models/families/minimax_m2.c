/* MiniMax-M2: grouped-query attention with one norm over all heads, and experts in every layer. */
#include "sim/models/families/family.h"

static void read_config(lf_field config, lf_model *model)
{
    lf_config_read_head_dim(config, model, 0);
    if (lf_config_flag(config, "use_qk_norm", true)) {
        bool each_head = lf_field_choice(lf_member(config, "qk_norm_type"),
                                         LF_NAMES("per_layer", "per_head"), 0);
        model->qk_norm = each_head ? LF_QK_NORM_EACH_HEAD : LF_QK_NORM_ALL_HEADS;
    }
    model->experts = (lf_expert_shape){
        .routed = lf_config_size(config, "num_local_experts"),
        .per_token = lf_config_size(config, "num_experts_per_tok"),
        .width = lf_config_size(config, "intermediate_size"),
        .normalised = true,
        .router = lf_sigmoid_router,
    };
    model->mlp_width = lf_config_size_or(config, "mlp_intermediate_size", 0);
    lf_config_add_layers(config, model, model->layers, &lf_grouped_query_attention, &lf_experts);
    if (lf_config_flag(config, "use_mtp", true)) {
        model->draft.layers = lf_config_count_or(config, "num_mtp_modules", 0);
    }
}

const lf_family lf_minimax_m2_family = {
    .model_types = LF_NAMES("minimax_m2"),
    .architectures = LF_NAMES("MiniMaxM2ForCausalLM"),
    .read = read_config,
};
