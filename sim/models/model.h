/* A language model, as far as its cost depends on it. A plain value: copy it freely. */
#ifndef LINKFIT_SIM_MODELS_MODEL_H
#define LINKFIT_SIM_MODELS_MODEL_H

#include "core/bounds.h"
#include "core/error.h"

#define LF_DEFAULT_MODEL "Qwen/Qwen3-32B"

typedef struct lf_family lf_family;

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
    int width;        /* of one expert's MLP */
    int dense_layers; /* leading layers that have a plain MLP instead */
    bool normalised;  /* the chosen experts' weights are scaled to sum to 1 */
} lf_expert_shape;

typedef struct {
    char name[LF_MAX_NAME_BYTES];
    const lf_family *family;
    int layers;
    int hidden;
    int mlp_width;
    int vocabulary;
    int positions;
    int heads;
    int kv_heads;
    int head_dim;
    int rotary_dim;
    bool qkv_bias;
    bool output_bias;
    bool mlp_bias;
    lf_latent_shape latent;
    lf_expert_shape experts;
} lf_model;

/* A known name such as "Qwen/Qwen3-32B", a Hugging Face config.json, or its folder. */
bool lf_model_open(const char *name_or_path, lf_model *model, GError **error);
/* The config.json that `name_or_path` stands for, or NULL where it names no file or folder. */
char *lf_model_config_path(const char *name_or_path);
/* Ends with NULL. Free the array alone, with g_free. */
const char **lf_known_model_names(void);

#endif
