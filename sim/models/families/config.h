/* The keys of a Hugging Face config.json. A family reads them without a check after each. */
#ifndef LINKFIT_SIM_MODELS_FAMILIES_CONFIG_H
#define LINKFIT_SIM_MODELS_FAMILIES_CONFIG_H

#include "core/fields.h"
#include "sim/models/model.h"

/* A whole number, 1 or more. */
int lf_config_size(lf_field config, const char *key);
int lf_config_size_or(lf_field config, const char *key, int fallback);
int lf_config_count_or(lf_field config, const char *key, int fallback); /* 0 or more */
bool lf_config_flag(lf_field config, const char *key, bool fallback);
/* Keeps the fault "FILE:LINE: KEY: cause" unless `holds`. */
void lf_config_require(lf_field config, bool holds, const char *key, const char *cause);

/* Sets the size of a head and of its rotated part; `fallback` 0 stands for hidden / heads. */
void lf_config_read_head_dim(lf_field config, lf_model *model, int fallback);
/* For a family that rotates only the share `fallback` of each head, unless the config says. */
void lf_config_read_partial_rotary(lf_field config, lf_model *model, double fallback);
/* One key gives biases to all four projections of the attention block. */
void lf_config_read_attention_bias(lf_field config, lf_model *model);

/* The index in `kinds` of a layer's entry in the list `key`, or `fallback` without that list. */
int lf_config_layer_kind(lf_field config, const char *key, const lf_model *model, int layer,
                         const char *const *kinds, int fallback);
/* Appends layers to the model's list. */
void lf_config_add_layers(lf_field config, lf_model *model, int layers, const lf_mixer *mixer,
                          const lf_feed_forward *feed_forward);

/* Refuses each key that changes the cost of a model, and that this one's family has not read. */
void lf_config_refuse_unmodelled(lf_field config, const lf_model *model);

#endif
