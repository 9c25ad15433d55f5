/* A language model, as far as its cost depends on it. A plain value: copy it freely. */
#ifndef LINKFIT_SIM_MODELS_MODEL_H
#define LINKFIT_SIM_MODELS_MODEL_H

#include "core/bounds.h"
#include "core/error.h"

#define LF_DEFAULT_MODEL "Qwen/Qwen3-32B"

typedef struct lf_pass lf_pass;
typedef struct lf_routes lf_routes;
typedef struct lf_mixer lf_mixer;
typedef struct lf_feed_forward lf_feed_forward;

/* Like layers in a row. The mixer is what looks across tokens: one kind of attention. */
typedef struct {
    int layers;
    const lf_mixer *mixer;
    const lf_feed_forward *feed_forward;
} lf_layer_group;

enum { LF_MAX_LAYER_GROUPS = 48 };

/* Multi-head latent attention. */
typedef struct {
    int query_rank;
    int kv_rank;
    int plain_dim; /* the part of a query or key head that is not rotated */
    int value_dim;
} lf_latent_shape;

typedef struct {
    int routed; /* 0 in a dense model */
    int per_token;
    int shared;
    int width;       /* of one expert's MLP */
    bool normalised; /* the chosen experts' weights are scaled to sum to 1 */
    /* Scores the experts and picks each token's. */
    void (*router)(const lf_pass *pass, const lf_routes *routes);
} lf_expert_shape;

typedef struct {
    char name[LF_MAX_NAME_BYTES];
    int layers;
    int group_count;
    lf_layer_group groups[LF_MAX_LAYER_GROUPS];
    lf_layer_group draft; /* for multi-token prediction; it has no layers in a model without */
    int hidden;
    int mlp_width;
    int vocabulary;
    int positions;
    int heads;
    int kv_heads;
    int head_dim;
    int rotary_dim;
    bool norms_heads; /* each query and key head has an RMSNorm */
    bool qkv_bias;
    bool output_bias;
    bool mlp_bias;
    lf_latent_shape latent;
    lf_expert_shape experts;
} lf_model;

static inline bool lf_model_drafts(const lf_model *model)
{
    return model->draft.layers > 0;
}

/* A known name such as "Qwen/Qwen3-32B", a Hugging Face config.json, or its folder. */
bool lf_model_open(const char *name_or_path, lf_model *model, GError **error);
/* The config.json that `name_or_path` stands for, or NULL where it names no file or folder. */
char *lf_model_config_path(const char *name_or_path);

#endif
