/* A model family is one file in this folder and one row in sim/models/model.c. */
#ifndef LINKFIT_SIM_MODELS_FAMILIES_FAMILY_H
#define LINKFIT_SIM_MODELS_FAMILIES_FAMILY_H

#include "sim/models/families/config.h"
#include "sim/models/forward/layer.h"
#include "sim/models/mixers/mixer.h"

typedef struct {
    const char *model_type;   /* as config.json names it */
    const char *architecture; /* likewise */
    /* Reads what is the family's own, and lists the model's layers with lf_config_add_layers. The
     * sizes that all families name alike are filled in. */
    void (*read)(lf_field config, lf_model *model);
} lf_family;

extern const lf_family lf_deepseek_v3_family;
extern const lf_family lf_llama_family;
extern const lf_family lf_qwen2_family;
extern const lf_family lf_qwen3_family;
extern const lf_family lf_qwen3_moe_family;

#endif
