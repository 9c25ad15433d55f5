#include "sim/models/model.h"

#include "sim/models/families/family.h"
#include "sim/models/releases.h"

/* Well above any model; a trace has some hundred events for each layer. */
enum { MOST_LAYERS = 1024 };

static const lf_family *const families[] = {
    &lf_llama_family,        &lf_qwen2_family,
    &lf_qwen3_family,        &lf_qwen3_moe_family,
    &lf_qwen3_next_family,   &lf_deepseek_v3_family,
    &lf_deepseek_v32_family, &lf_glm4_moe_family,
    &lf_minimax_m2_family,   NULL,
};

/* The family's own copy of `name`, its first where `name` is NULL, or NULL. */
static const char *find_among(const char *const *names, const char *name)
{
    while (name && *names && !g_str_equal(*names, name)) {
        names++;
    }
    return *names;
}

static void refuse_type(lf_field field, const char *name)
{
    g_autoptr(GString) modelled = g_string_new(NULL);
    for (const lf_family *const *family = families; *family; family++) {
        g_autofree char *types = g_strjoinv(", ", (char **)(*family)->model_types);
        g_string_append_printf(modelled, "%s%s", modelled->len ? ", " : "", types);
    }
    lf_field_check(field, false, "%.80s is not modelled; these model types are: %s", name,
                   modelled->str);
}

/* The model_type decides, or else the architecture. Sets the model's type. */
static const lf_family *read_family(lf_field config, lf_model *model)
{
    lf_field type_field = lf_member(config, "model_type");
    lf_field class_field = lf_member(config, "architectures");
    const char *type = lf_field_text(type_field, NULL);
    const char *class = lf_field_text(lf_item(class_field, 0), NULL);
    if (!lf_field_check(type_field, type || class,
                        "is missing, so this is not a Hugging Face model's config.json")) {
        return NULL;
    }
    for (const lf_family *const *family = families; *family; family++) {
        model->type = find_among((*family)->model_types, type);
        bool has_class = find_among((*family)->architectures, class) != NULL;
        if (type ? model->type != NULL : has_class) {
            lf_field_check(class_field, has_class, "%.80s is not modelled for model_type %s", class,
                           type);
            return *family;
        }
    }
    refuse_type(type ? type_field : class_field, type ? type : class);
    return NULL;
}

static void read_draft_layers(lf_field config, lf_model *model)
{
    const lf_layer_group *last = &model->groups[MAX(model->group_count - 1, 0)];
    lf_layer_group *draft = &model->draft;
    draft->layers = lf_config_count_or(config, "mtp_num_hidden_layers", draft->layers);
    draft->layers = lf_config_count_or(config, "num_nextn_predict_layers", draft->layers);
    draft->mixer = draft->mixer ? draft->mixer : last->mixer;
    draft->feed_forward = last->feed_forward;
}

static void read_shapes(lf_field root, const lf_family *family, lf_model *model)
{
    /* A model that also takes images keeps its language model's sizes apart. */
    lf_field config = lf_member(root, "text_config").json ? lf_member(root, "text_config") : root;
    model->layers =
        lf_field_int(lf_required(lf_member(config, "num_hidden_layers")), 1, MOST_LAYERS, 1);
    model->hidden = lf_config_size(config, "hidden_size");
    model->mlp_width = lf_config_size_or(config, "intermediate_size", 0);
    model->vocabulary = lf_config_size(config, "vocab_size");
    model->positions = lf_config_size_or(config, "max_position_embeddings", 0);
    model->heads = lf_config_size(config, "num_attention_heads");
    model->kv_heads = lf_config_size_or(config, "num_key_value_heads", model->heads);
    model->tied_embeddings = lf_config_flag(config, "tie_word_embeddings",
                                            lf_config_flag(root, "tie_word_embeddings", false));
    family->read(config, model);
    read_draft_layers(config, model);

    for (int i = 0; i < model->group_count; i++) {
        if (model->groups[i].feed_forward == &lf_dense_mlp) {
            lf_required(lf_member(config, "intermediate_size"));
        }
    }
    lf_config_require(config, model->heads % model->kv_heads == 0, "num_key_value_heads",
                      "does not divide num_attention_heads");
    lf_config_require(config, model->experts.per_token <= model->experts.routed,
                      "num_experts_per_tok", "exceeds the number of experts");
    lf_config_refuse_unmodelled(config, model);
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
        path ? lf_document_load(path, error) : lf_find_release(name_or_path, model->name, error);
    const lf_family *family = document ? read_family(lf_document_root(document), model) : NULL;
    if (family) {
        read_shapes(lf_document_root(document), family, model);
    }
    return document && lf_document_check(document, error);
}
