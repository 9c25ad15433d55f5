#include "sim/models/model.h"

#include "core/file.h"
#include "core/names.h"
#include "sim/models/families/family.h"

/* Well above any model; a trace has some hundred events for each layer. */
enum { MOST_LAYERS = 1024 };

/* Gives `model` the index-th known model of all families; false past the last. */
static bool known_model(int index, lf_model *model, const char **name)
{
    for (const lf_family *const *family = lf_families; *family; family++) {
        for (const lf_model *known = (*family)->known; known && known->name[0]; known++) {
            if (index-- == 0) {
                *model = *known;
                model->family = *family;
                *name = known->name;
                return true;
            }
        }
    }
    return false;
}

const char **lf_known_model_names(void)
{
    GPtrArray *names = g_ptr_array_new();
    lf_model model;
    const char *name = NULL;
    while (known_model((int)names->len, &model, &name)) {
        g_ptr_array_add(names, (gpointer)name);
    }
    g_ptr_array_add(names, NULL);
    return (const char **)g_ptr_array_free(names, FALSE);
}

/* The publisher may be left out: "qwen3-32b". */
static bool open_known(const char *wanted, lf_model *model, GError **error)
{
    const char *name = NULL;
    for (int i = 0; known_model(i, model, &name); i++) {
        const char *const spellings[] = {name, strchr(name, '/') + 1, NULL};
        if (lf_find_name(spellings, wanted) >= 0) {
            return true;
        }
    }
    g_autofree const char **names = lf_known_model_names();
    g_autofree char *list = g_strjoinv(", ", (char **)names);
    return lf_refuse(error,
                     "unknown model '%s': give the path of its config.json or its folder, or one "
                     "of %s",
                     wanted, list);
}

static const lf_family *read_family(lf_config *config)
{
    const char *type = json_string_value(json_object_get(config->root, "model_type"));
    const char *architecture =
        json_string_value(json_array_get(json_object_get(config->root, "architectures"), 0));
    g_autoptr(GString) modelled = g_string_new(NULL);
    for (const lf_family *const *family = lf_families; *family; family++) {
        bool same_type = !type || g_str_equal(type, (*family)->model_type);
        bool same_class = !architecture || g_str_equal(architecture, (*family)->architecture);
        if ((type || architecture) && same_type && same_class) {
            return *family;
        }
        g_string_append_printf(modelled, "%s%s", modelled->len ? ", " : "",
                               (*family)->architecture);
    }
    g_autofree char *cause =
        type || architecture
            ? g_strdup_printf("%s (model_type %s) is not modelled; these are: %s",
                              architecture ? architecture : "the architecture",
                              type ? type : "unstated", modelled->str)
            : g_strdup("is missing, so this is not a Hugging Face model's config.json");
    lf_config_require(config, false, architecture ? "architectures" : "model_type", cause);
    return NULL;
}

static void read_shapes(lf_config *config, lf_model *model)
{
    model->layers = lf_config_size(config, "num_hidden_layers");
    model->hidden = lf_config_size(config, "hidden_size");
    model->mlp_width = lf_config_size(config, "intermediate_size");
    model->vocabulary = lf_config_size(config, "vocab_size");
    model->positions = lf_config_size(config, "max_position_embeddings");
    model->heads = lf_config_size(config, "num_attention_heads");
    model->kv_heads = lf_config_size_or(config, "num_key_value_heads", model->heads);
    model->family->read(config, model);

    const char *activation = json_string_value(json_object_get(config->root, "hidden_act"));
    lf_config_require(config, !activation || g_str_equal(activation, "silu"), "hidden_act",
                      "only silu is modelled");
    lf_config_require(config, !lf_config_flag(config, "use_sliding_window", false),
                      "use_sliding_window", "sliding-window attention is not modelled");
    lf_config_require(config, model->layers <= MOST_LAYERS, "num_hidden_layers",
                      "is above the limit of 1024");
    lf_config_require(config, model->heads % model->kv_heads == 0, "num_key_value_heads",
                      "does not divide num_attention_heads");
    lf_config_require(config, model->experts.per_token <= model->experts.routed,
                      "num_experts_per_tok", "exceeds the number of experts");
}

/* After the folder of a config.json, and after any other file itself. */
static void name_after(const char *path, lf_model *model)
{
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    g_autofree char *folder = g_path_get_dirname(whole);
    g_autofree char *name =
        g_filename_display_basename(g_str_has_suffix(whole, "/config.json") ? folder : whole);
    g_strlcpy(model->name, name, sizeof model->name);
    const char *valid_end = NULL;
    g_utf8_validate(model->name, -1, &valid_end);
    model->name[valid_end - model->name] = '\0';
}

static bool open_config(const char *path, lf_model *model, GError **error)
{
    g_autofree char *text = lf_read_text(path, LF_MAX_JSON_FILE_BYTES, error);
    g_autoptr(json_t) root = text ? lf_json_parse(text, path, error) : NULL;
    if (!root) {
        return false;
    }
    lf_config config = {.path = path, .text = text, .root = root};
    *model = (lf_model){.family = read_family(&config)};
    if (model->family) {
        name_after(path, model);
        read_shapes(&config, model);
    }
    if (config.fault) {
        g_propagate_error(error, config.fault);
        return false;
    }
    return true;
}

char *lf_model_config_path(const char *name_or_path)
{
    if (g_file_test(name_or_path, G_FILE_TEST_IS_DIR)) {
        return g_build_filename(name_or_path, "config.json", NULL);
    }
    return g_file_test(name_or_path, G_FILE_TEST_EXISTS) ? g_strdup(name_or_path) : NULL;
}

bool lf_model_open(const char *name_or_path, lf_model *model, GError **error)
{
    g_autofree char *path = lf_model_config_path(name_or_path);
    return path ? open_config(path, model, error) : open_known(name_or_path, model, error);
}
