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
    int query_rank; /* 0 where the queries have one plain projection */
    int kv_rank;
    int plain_dim; /* the part of a query or key head that is not rotated */
    int value_dim;
} lf_latent_shape;

/* Sparse attention: an indexer picks the keys to which each token attends. */
typedef struct {
    int top_k; /* 0 in a model without */
    int heads;
    int head_dim;
} lf_indexer_shape;

/* Linear attention, as gated DeltaNet. */
typedef struct {
    int key_heads;
    int value_heads; /* 0 in a model without */
    int key_dim;
    int value_dim;
    int convolution_width;
    int state_value_bytes;
} lf_linear_attention_shape;

typedef struct {
    int routed; /* 0 in a dense model */
    int per_token;
    int width;           /* of one expert's MLP */
    double shared_width; /* of all shared experts together */
    bool gates_shared;   /* a sigmoid of the input scales their output */
    bool normalised;     /* the chosen experts' weights are scaled to sum to 1 */
    /* Scores the experts and picks each token's. */
    void (*router)(const lf_pass *pass, const lf_routes *routes);
} lf_expert_shape;

/* What an RMSNorm of the queries, and one of the keys, spans. */
typedef enum { LF_QK_NORM_NONE, LF_QK_NORM_EACH_HEAD, LF_QK_NORM_ALL_HEADS } lf_qk_norm;

typedef struct {
    char name[LF_MAX_NAME_BYTES];
    const char *type; /* the model_type of its config */
    int layers;
    int group_count;
    lf_layer_group groups[LF_MAX_LAYER_GROUPS];
    /* For multi-token prediction. In a model without, it is the kind of layer that would serve,
     * and has no layers. */
    lf_layer_group draft;
    const lf_mixer *redraft_mixer; /* for a draft layer's later passes, where they differ */
    int hidden;
    int mlp_width;
    int vocabulary;
    int positions; /* 0 where the config does not say */
    int heads;
    int kv_heads;
    int head_dim;
    int rotary_dim;
    lf_qk_norm qk_norm;
    bool gates_attention; /* the query projection also yields a gate for each head's output */
    bool joins_embedding; /* attention sees the embedding beside the hidden state, as in EAGLE3 */
    bool qkv_bias;
    bool output_bias;
    bool mlp_bias;
    bool tied_embeddings;
    /* What torch.compile fails to fuse in this family's code. An engine has kernels for both. */
    bool unfused_norms;
    bool unfused_rope;
    lf_latent_shape latent;
    lf_indexer_shape indexer;
    lf_linear_attention_shape linear;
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
