/* A model family is one file in this folder and one row in sim/models/model.c. */
#ifndef LINKFIT_SIM_MODELS_FAMILIES_FAMILY_H
#define LINKFIT_SIM_MODELS_FAMILIES_FAMILY_H

#include "sim/models/families/config.h"
#include "sim/models/forward/experts.h"
#include "sim/models/forward/layer.h"
#include "sim/models/mixers/mixer.h"

typedef struct {
    /* As config.json names them. Both lists end with NULL. */
    const char *const *model_types;
    const char *const *architectures;
    /* Reads what is the family's own, and lists the model's layers with lf_config_add_layers. The
     * sizes that all families name alike are filled in. A draft layer is of the last layer's kind,
     * unless this sets another. */
    void (*read)(lf_field config, lf_model *model);
} lf_family;

#define LF_NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

extern const lf_family lf_deepseek_v3_family;
extern const lf_family lf_deepseek_v32_family;
extern const lf_family lf_glm4_moe_family;
extern const lf_family lf_llama_family;
extern const lf_family lf_minimax_m2_family;
extern const lf_family lf_qwen2_family;
extern const lf_family lf_qwen3_family;
extern const lf_family lf_qwen3_moe_family;
extern const lf_family lf_qwen3_next_family;

/* Parts that one family brought in and others took over. */
void lf_read_latent_attention(lf_field config, lf_model *model);
void lf_read_deepseek_experts(lf_field config, lf_model *model);
/* Dense for the first layers, of which there are `usually_dense` unless the config says. */
const lf_feed_forward *lf_deepseek_feed_forward(lf_field config, const lf_model *model, int layer,
                                                int usually_dense);
void lf_read_qwen_experts(lf_field config, lf_model *model, bool usually_normalised);

#endif
