#include "sim/models/model.h"

#include "core/embedded.h"
#include "core/names.h"
#include "sim/models/families/family.h"

/* Well above any model; a trace has some hundred events for each layer. */
enum { MOST_LAYERS = 1024 };

static const lf_family *const families[] = {
    &lf_qwen3_family, &lf_qwen3_moe_family, &lf_deepseek_v3_family,
    &lf_qwen2_family, &lf_llama_family,     NULL,
};

static const lf_family *read_family(lf_field config)
{
    const char *type = lf_field_text(lf_member(config, "model_type"), NULL);
    const char *architecture = lf_field_text(lf_item(lf_member(config, "architectures"), 0), NULL);
    g_autoptr(GString) modelled = g_string_new(NULL);
    for (const lf_family *const *family = families; *family; family++) {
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

static void read_shapes(lf_field config, const lf_family *family, lf_model *model)
{
    model->layers = lf_config_size(config, "num_hidden_layers");
    model->hidden = lf_config_size(config, "hidden_size");
    model->mlp_width = lf_config_size(config, "intermediate_size");
    model->vocabulary = lf_config_size(config, "vocab_size");
    model->positions = lf_config_size(config, "max_position_embeddings");
    model->heads = lf_config_size(config, "num_attention_heads");
    model->kv_heads = lf_config_size_or(config, "num_key_value_heads", model->heads);
    family->read(config, model);

    const char *activation = lf_field_text(lf_member(config, "hidden_act"), NULL);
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

/* names.json gives each release the stem of its config. The publisher may be left out of
 * `wanted`: "qwen3-32b". */
static lf_document *find_known(const char *wanted, lf_model *model, GError **error)
{
    g_autoptr(json_t) names =
        json_loads(lf_embedded_text("sim/models/builtin/names.json"), 0, NULL);
    g_autoptr(GString) list = g_string_new(NULL);
    const char *name = NULL;
    const json_t *stem = NULL;
    json_object_foreach (names, name, stem) {
        const char *const spellings[] = {name, strchr(name, '/') + 1, NULL};
        if (lf_find_name(spellings, wanted) >= 0) {
            g_strlcpy(model->name, name, sizeof model->name);
            g_autofree char *path =
                g_strconcat("sim/models/builtin/", json_string_value(stem), ".json", NULL);
            return lf_document_parse(lf_embedded_text(path), path, error);
        }
        g_string_append_printf(list, "%s%s", list->len ? ", " : "", name);
    }
    lf_refuse(error,
              "unknown model '%s': give the path of its config.json or its folder, or one of %s",
              wanted, list->str);
    return NULL;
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
    *model = (lf_model){0};
    if (path) {
        name_after(path, model);
    }
    g_autoptr(lf_document) document =
        path ? lf_document_load(path, error) : find_known(name_or_path, model, error);
    const lf_family *family = document ? read_family(lf_document_root(document)) : NULL;
    if (family) {
        read_shapes(lf_document_root(document), family, model);
    }
    return document && lf_document_check(document, error);
}
