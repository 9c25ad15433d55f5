/* Reading a Hugging Face config.json. The first fault is kept, and reads go on giving harmless
 * values, so that a family reads its keys without a check after each. */
#ifndef LINKFIT_SIM_MODELS_FAMILIES_CONFIG_H
#define LINKFIT_SIM_MODELS_FAMILIES_CONFIG_H

#include "core/json.h"
#include "sim/models/model.h"

typedef struct {
    const char *path;
    const char *text;
    const json_t *root;
    GError *fault;
} lf_config;

/* A whole number, 1 or more. */
int lf_config_size(lf_config *config, const char *key);
/* In these, null counts as absent. */
int lf_config_size_or(lf_config *config, const char *key, int fallback);
int lf_config_count_or(lf_config *config, const char *key, int fallback); /* 0 or more */
bool lf_config_flag(lf_config *config, const char *key, bool fallback);
/* Keeps the fault "FILE:LINE: KEY: cause" unless `holds`. */
void lf_config_require(lf_config *config, bool holds, const char *key, const char *cause);

/* Sets the size of a head, all of which is rotated; `fallback` 0 stands for hidden / heads. */
void lf_config_read_head_dim(lf_config *config, lf_model *model, int fallback);
/* One key gives biases to all four projections of the attention block. */
void lf_config_read_attention_bias(lf_config *config, lf_model *model);

#endif
