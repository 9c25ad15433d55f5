#include "sim/models/families/config.h"

/* Far above any model, and low enough that sums of sizes fit an int. */
enum { LARGEST_SIZE = 1 << 26 };

void lf_config_require(lf_config *config, bool holds, const char *key, const char *cause)
{
    if (!holds && !config->fault) {
        lf_refuse_at(&config->fault, config->path, lf_json_line(config->text, key), "%s: %s", key,
                     cause);
    }
}

static const json_t *value_of(const lf_config *config, const char *key)
{
    const json_t *value = json_object_get(config->root, key);
    return json_is_null(value) ? NULL : value;
}

static int read_integer(lf_config *config, const char *key, int least, int fallback)
{
    const json_t *value = value_of(config, key);
    if (!value) {
        return fallback;
    }
    double number = json_number_value(value);
    if (json_is_number(value) && number >= least && number <= LARGEST_SIZE &&
        number == (int)number) {
        return (int)number;
    }
    g_autofree char *cause =
        g_strdup_printf("must be a whole number from %d to %d", least, LARGEST_SIZE);
    lf_config_require(config, false, key, cause);
    return 1;
}

int lf_config_size(lf_config *config, const char *key)
{
    lf_config_require(config, value_of(config, key) != NULL, key, "is needed, and has no value");
    return read_integer(config, key, 1, 1);
}

int lf_config_size_or(lf_config *config, const char *key, int fallback)
{
    return read_integer(config, key, 1, fallback);
}

int lf_config_count_or(lf_config *config, const char *key, int fallback)
{
    return read_integer(config, key, 0, fallback);
}

bool lf_config_flag(lf_config *config, const char *key, bool fallback)
{
    const json_t *value = value_of(config, key);
    lf_config_require(config, !value || json_is_boolean(value), key, "must be true or false");
    return value ? json_is_true(value) : fallback;
}

void lf_config_read_head_dim(lf_config *config, lf_model *model, int fallback)
{
    model->head_dim =
        lf_config_size_or(config, "head_dim", fallback ? fallback : model->hidden / model->heads);
    model->rotary_dim = model->head_dim;
    lf_config_require(config, model->head_dim > 0, "num_attention_heads", "exceeds hidden_size");
}

void lf_config_read_attention_bias(lf_config *config, lf_model *model)
{
    model->qkv_bias = lf_config_flag(config, "attention_bias", false);
    model->output_bias = model->qkv_bias;
}
