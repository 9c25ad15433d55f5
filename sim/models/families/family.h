/* A model family is one file in this folder and one row in family.c. */
#ifndef LINKFIT_SIM_MODELS_FAMILIES_FAMILY_H
#define LINKFIT_SIM_MODELS_FAMILIES_FAMILY_H

#include "sim/models/families/config.h"
#include "sim/models/forward/attention.h"
#include "sim/models/forward/routing.h"

struct lf_family {
    const char *model_type;   /* as config.json names it */
    const char *architecture; /* likewise */
    /* Reads what is the family's own. The sizes that all families name alike are filled in. */
    void (*read)(lf_config *config, lf_model *model);
    /* The published models. The list ends with one that has no name. */
    const lf_model *known;

    const lf_attention *attention;
    bool norms_heads; /* each query and key head has an RMSNorm */
    /* Scores the experts and picks each token's; NULL in a dense family. */
    void (*router)(const lf_pass *pass, const lf_routes *routes);
    bool biases_router;
    bool drafts_tokens;
};

/* Ends with NULL. */
extern const lf_family *const lf_families[];

extern const lf_family lf_deepseek_v3_family;
extern const lf_family lf_llama_family;
extern const lf_family lf_qwen2_family;
extern const lf_family lf_qwen3_family;
extern const lf_family lf_qwen3_moe_family;

#endif
