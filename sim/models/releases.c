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

json_t *lf_known_releases(const char *text)
{
    json_t *configs = json_object();
    for (const lf_embedded_file *file = lf_embedded_files; file->path; file++) {
        if (g_str_has_prefix(file->path, "sim/models/builtin/") && strstr(file->text, text)) {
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

static lf_document *find_among(json_t *configs, const char *wanted, char name[LF_MAX_NAME_BYTES])
{
    const char *full_name = NULL;
    json_t *config = NULL;
    json_object_foreach (configs, full_name, config) {
        const char *const spellings[] = {full_name, without_publisher(full_name), NULL};
        if (lf_find_name(spellings, wanted) >= 0) {
            g_strlcpy(name, full_name, LF_MAX_NAME_BYTES);
            return lf_document_of(config);
        }
    }
    return NULL;
}

static void refuse_unknown(json_t *configs, const char *wanted, GError **error)
{
    g_autofree const char **known = g_new0(const char *, json_object_size(configs) + 1);
    const char **next = known;
    for (void *at = json_object_iter(configs); at; at = json_object_iter_next(configs, at)) {
        *next++ = without_publisher(json_object_iter_key(at));
    }
    const char *nearest = lf_nearest_name(known, without_publisher(wanted));
    g_autofree char *list = g_strjoinv(", ", (char **)known);
    lf_refuse(error, "unknown model '%s': give the path of its config.json or its folder, or %s %s",
              wanted, nearest ? "a known name such as" : "one of", nearest ? nearest : list);
}

lf_document *lf_find_release(const char *wanted, char name[LF_MAX_NAME_BYTES], GError **error)
{
    /* Parsing every file takes longer than a simulation, and most names are typed as published. */
    g_autoptr(json_t) likely = lf_known_releases(wanted);
    lf_document *found = find_among(likely, wanted, name);
    if (found) {
        return found;
    }
    g_autoptr(json_t) all = lf_known_releases("");
    found = find_among(all, wanted, name);
    if (!found) {
        refuse_unknown(all, wanted, error);
    }
    return found;
}
