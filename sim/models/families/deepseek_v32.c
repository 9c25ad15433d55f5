/* DeepSeek-V3.2 and GLM-5: DeepSeek-V3 with sparse attention. From GLM-5.2 on, most layers have no
 * indexer, and attend to the keys that an earlier layer picked. */
#include "sim/models/families/family.h"

enum { DENSE_LAYERS = 3 };

static const lf_mixer *mixer_of(lf_field config, const lf_model *model, int layer)
{
    /* Without a list, the first layers have an indexer, and then one in every `period`. */
    int leading = lf_config_count_or(config, "index_skip_topk_offset", 2);
    int period = lf_config_size_or(config, "index_topk_freq", 1);
    bool indexes =
        lf_config_layer_kind(config, "indexer_types", model, layer, LF_NAMES("shared", "full"),
                             MAX(layer - leading + 1, 0) % period == 0);
    return indexes ? &lf_sparse_attention : &lf_preselected_attention;
}

static void read_config(lf_field config, lf_model *model)
{
    lf_read_latent_attention(config, model);
    lf_config_require(config, model->latent.query_rank > 0, "q_lora_rank",
                      "must be a size, since the indexer reads the queries' latent");
    lf_read_deepseek_experts(config, model);
    model->indexer = (lf_indexer_shape){
        .top_k = lf_config_size(config, "index_topk"),
        .heads = lf_config_size(config, "index_n_heads"),
        .head_dim = lf_config_size(config, "index_head_dim"),
    };
    for (int layer = 0; layer < model->layers; layer++) {
        lf_config_add_layers(config, model, 1, mixer_of(config, model, layer),
                             lf_deepseek_feed_forward(config, model, layer, DENSE_LAYERS));
    }
    lf_config_require(config, model->groups[0].mixer == &lf_sparse_attention,
                      lf_member(config, "indexer_types").json ? "indexer_types"
                                                              : "index_skip_topk_offset",
                      "leaves the first layer without an indexer, and so without keys");
    model->draft.mixer = &lf_sparse_attention;
    if (lf_config_flag(config, "index_share_for_mtp_iteration", false)) {
        model->redraft_mixer = &lf_preselected_attention;
    }
}

const lf_family lf_deepseek_v32_family = {
    .model_types = LF_NAMES("deepseek_v32", "glm_moe_dsa"),
    .architectures = LF_NAMES("DeepseekV32ForCausalLM", "GlmMoeDsaForCausalLM"),
    .read = read_config,
};
