#include "sim/models/families/config.h"

/* Far above any model, and low enough that sums of sizes fit an int. */
enum { LARGEST_SIZE = 1 << 26 };

int lf_config_size(lf_field config, const char *key)
{
    return lf_field_int(lf_required(lf_member(config, key)), 1, LARGEST_SIZE, 1);
}

int lf_config_size_or(lf_field config, const char *key, int fallback)
{
    return lf_field_int(lf_member(config, key), 1, LARGEST_SIZE, fallback);
}

int lf_config_count_or(lf_field config, const char *key, int fallback)
{
    return lf_field_int(lf_member(config, key), 0, LARGEST_SIZE, fallback);
}

bool lf_config_flag(lf_field config, const char *key, bool fallback)
{
    return lf_field_flag(lf_member(config, key), fallback);
}

void lf_config_require(lf_field config, bool holds, const char *key, const char *cause)
{
    lf_field_check(lf_member(config, key), holds, "%s", cause);
}

void lf_config_read_head_dim(lf_field config, lf_model *model, int fallback)
{
    model->head_dim =
        lf_config_size_or(config, "head_dim", fallback ? fallback : model->hidden / model->heads);
    lf_config_require(config, model->head_dim > 0, "num_attention_heads", "exceeds hidden_size");
    lf_config_read_partial_rotary(config, model, 1);
}

void lf_config_read_partial_rotary(lf_field config, lf_model *model, double fallback)
{
    const char *key = "partial_rotary_factor";
    double nested =
        lf_field_number(lf_member(lf_member(config, "rope_parameters"), key), 0, 1, fallback);
    double share = lf_field_number(lf_member(config, key), 0, 1, nested);
    model->rotary_dim = lf_config_size_or(config, "rotary_dim", (int)(model->head_dim * share));
    lf_config_require(config, model->rotary_dim <= model->head_dim, "rotary_dim",
                      "exceeds head_dim");
}

void lf_config_read_attention_bias(lf_field config, lf_model *model)
{
    model->qkv_bias = lf_config_flag(config, "attention_bias", false);
    model->output_bias = model->qkv_bias;
}

int lf_config_layer_kind(lf_field config, const char *key, const lf_model *model, int layer,
                         const char *const *kinds, int fallback)
{
    lf_field list = lf_member(config, key);
    lf_field_check(list, !list.json || lf_field_length(list) >= (size_t)model->layers,
                   "has fewer entries than the model has layers");
    return lf_field_choice(lf_item(list, (size_t)layer), kinds, fallback);
}

void lf_config_add_layers(lf_field config, lf_model *model, int layers, const lf_mixer *mixer,
                          const lf_feed_forward *feed_forward)
{
    if (layers <= 0) {
        return;
    }
    lf_layer_group *last = &model->groups[MAX(model->group_count - 1, 0)];
    if (last->mixer == mixer && last->feed_forward == feed_forward) {
        last->layers += layers;
    } else if (model->group_count < LF_MAX_LAYER_GROUPS) {
        model->groups[model->group_count++] = (lf_layer_group){layers, mixer, feed_forward};
    } else {
        lf_config_require(config, false, "num_hidden_layers",
                          "the kind of layer changes more often than is modelled");
    }
}
