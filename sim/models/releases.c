#include "sim/models/releases.h"

#include "core/embedded.h"
#include "core/names.h"

/* Gives `entry` the keys that it inherits. */
static void add_entry(json_t *configs, json_t *entry, json_t *outer)
{
    g_autoptr(json_t) names = json_incref(json_object_get(entry, "names"));
    g_autoptr(json_t) releases = json_incref(json_object_get(entry, "releases"));
    json_object_del(entry, "names");
    json_object_del(entry, "releases");
    json_object_update_missing(entry, outer);

    size_t index = 0;
    json_t *item = NULL;
    json_array_foreach (names, index, item) {
        json_object_set(configs, json_string_value(item), entry);
    }
    json_array_foreach (releases, index, item) {
        add_entry(configs, item, entry);
    }
}

json_t *lf_known_releases(void)
{
    json_t *configs = json_object();
    for (const lf_embedded_file *file = lf_embedded_files; file->path; file++) {
        if (g_str_has_prefix(file->path, "sim/models/builtin/")) {
            g_autoptr(json_t) tree = json_loads(file->text, 0, NULL);
            add_entry(configs, tree, NULL);
        }
    }
    return configs;
}

static const char *without_publisher(const char *name)
{
    const char *slash = strrchr(name, '/');
    return slash ? slash + 1 : name;
}

static void refuse_unknown(const char *wanted, const char *const *known, GError **error)
{
    const char *nearest = lf_nearest_name(known, without_publisher(wanted));
    g_autofree char *list = g_strjoinv(", ", (char **)known);
    lf_refuse(error, "unknown model '%s': give the path of its config.json or its folder, or %s %s",
              wanted, nearest ? "a known name such as" : "one of", nearest ? nearest : list);
}

lf_document *lf_find_release(const char *wanted, char name[LF_MAX_NAME_BYTES], GError **error)
{
    g_autoptr(json_t) configs = lf_known_releases();
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    const char *full_name = NULL;
    json_t *config = NULL;
    json_object_foreach (configs, full_name, config) {
        const char *const spellings[] = {full_name, without_publisher(full_name), NULL};
        if (lf_find_name(spellings, wanted) >= 0) {
            g_strlcpy(name, full_name, LF_MAX_NAME_BYTES);
            return lf_document_of(config);
        }
        g_ptr_array_add(known, (gpointer)without_publisher(full_name));
    }
    g_ptr_array_add(known, NULL);
    refuse_unknown(wanted, (const char *const *)known->pdata, error);
    return NULL;
}
