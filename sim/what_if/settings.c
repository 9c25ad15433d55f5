#include "sim/what_if/settings.h"

#include "core/names.h"
#include "profiles/calibration.h"
#include "profiles/parameters.h"

#include <math.h>
#include <string.h>

#define STATIC_COST_KEY "comm_static_cost_s"
#define STATIC_COST_ALIAS "static_cost.comm_op_cost_s"

/* These record where the profile came from, which a what-if must not rewrite. */
static const char *const records[] = {"format_version", "origin",  "measured_on",
                                      "stand_in",       "source",  "figures",
                                      "calibration",    "assumed", NULL};
static const char *const own_options[] = {"name", "grid", "description", NULL};

typedef struct {
    json_t *json;
    GHashTable *homes; /* for each key that may be set, the object that holds it */
    GPtrArray *keys;   /* in the order of the JSON, ended by NULL */
    GHashTable *made;  /* the keys that were set */
} editor;

lf_parameter lf_assumed_parameter(lf_parameter parameter, double value)
{
    lf_source source = isnan(value) ? LF_SOURCE_UNKNOWN : LF_SOURCE_ASSUMED;
    return (lf_parameter){{value, NAN, NAN}, parameter.nominal, source};
}

static void offer(editor *edit, json_t *home, const char *prefix, const char *member)
{
    char *key = g_strconcat(prefix, member, NULL);
    g_ptr_array_add(edit->keys, key);
    g_hash_table_insert(edit->homes, key, home);
}

static void offer_members(editor *edit, json_t *home, const char *prefix)
{
    const char *member = NULL;
    json_t *value = NULL;
    json_object_foreach (home, member, value) {
        if (!json_is_object(value) && !json_is_array(value) && !g_strv_contains(records, member) &&
            (*prefix || !g_strv_contains(own_options, member))) {
            offer(edit, home, prefix, member);
        }
    }
}

static editor open_editor(const lf_profile *base)
{
    lf_profile bare = *base;
    bare.calibration = NULL;
    editor edit = {lf_profile_to_json(&bare), g_hash_table_new(g_str_hash, g_str_equal),
                   g_ptr_array_new_with_free_func(g_free),
                   g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    json_t *costs = json_object_get(edit.json, "static_cost");
    json_object_del(costs, "comm_op_cost_s");
    for (int tier = 0; tier < base->grid.dimensions; tier++) {
        g_autofree char *prefix = g_strdup_printf("tiers.%d.", tier);
        offer_members(&edit, json_array_get(json_object_get(edit.json, "tiers"), (size_t)tier),
                      prefix);
    }
    offer_members(&edit, edit.json, "");
    offer_members(&edit, costs, "static_cost.");
    if (!json_object_get(edit.json, LF_KERNEL_FORMULA_SECTION)) {
        json_object_set_new(edit.json, LF_KERNEL_FORMULA_SECTION, json_object());
    }
    for (int term = 0; term < LF_ADDED_TERM_COUNT; term++) {
        offer(&edit, json_object_get(edit.json, LF_KERNEL_FORMULA_SECTION),
              LF_KERNEL_FORMULA_SECTION ".", lf_term_field((lf_term)term)->key);
    }
    for (int dtype = 0; dtype < LF_DTYPE_COUNT; dtype++) {
        offer(&edit, json_object_get(edit.json, "mma_ops"), "mma_ops.", lf_dtype_names[dtype]);
        offer(&edit, json_object_get(edit.json, "gp_ops"), "gp_ops.", lf_dtype_names[dtype]);
    }
    g_ptr_array_add(edit.keys, NULL);
    return edit;
}

static void close_editor(editor *edit)
{
    json_decref(edit->json);
    g_hash_table_unref(edit->homes);
    g_hash_table_unref(edit->made);
    g_ptr_array_unref(edit->keys);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(editor, close_editor)

/* A tier may go by its name, and the static cost by either of its keys. */
static char *usual_key(const lf_profile *base, const char *key)
{
    for (int tier = 0; tier < base->grid.dimensions; tier++) {
        g_autofree char *prefix = g_strconcat("tiers.", base->tiers[tier].name, ".", NULL);
        if (g_str_has_prefix(key, prefix) && !g_ascii_isdigit(base->tiers[tier].name[0])) {
            return g_strdup_printf("tiers.%d.%s", tier, key + strlen(prefix));
        }
    }
    return g_strdup(g_str_equal(key, STATIC_COST_ALIAS) ? STATIC_COST_KEY : key);
}

static bool refuse_key(const editor *edit, const lf_profile *base, const char *key, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(key, ".", 0);
    int64_t tier = 0;
    if (parts[0] && g_strv_contains(own_options, parts[0])) {
        return lf_refuse(error, "give --%s instead", parts[0]);
    }
    for (char **part = parts; *part; part++) {
        if (g_strv_contains(records, *part)) {
            return lf_refuse(error, "'%s' records where the figures came from, and cannot be set",
                             *part);
        }
    }
    if (g_str_has_prefix(key, "tiers.") &&
        lf_parse_integer(parts[1], base->grid.dimensions, G_MAXINT, &tier, NULL)) {
        return lf_refuse(error, "the grid %s has tiers 0 to %d; --grid adds more",
                         lf_grid_label(&base->grid).text, base->grid.dimensions - 1);
    }
    const char *nearest = lf_nearest_name((const char *const *)edit->keys->pdata, key);
    if (nearest) {
        return lf_refuse(error, "unknown key; did you mean %s?", nearest);
    }
    return lf_refuse(error, "unknown key; the keys are those of `linkfit profile show --json`, "
                            "such as tiers.0.latency_s");
}

static char *without_suffix(const char *text, const char *suffix)
{
    return g_strndup(text, strlen(text) - (g_str_has_suffix(text, suffix) ? strlen(suffix) : 0));
}

/* A plain number, or what people write for that kind of key: 8us, 50GB/s, 4:1. */
static bool parse_quantity(const char *key, const char *text, double *number, GError **error)
{
    if (g_str_has_suffix(key, "oversubscription")) {
        g_autofree char *ratio = without_suffix(text, ":1");
        return lf_parse_number(ratio, number, error) &&
               (*number >= 1 || lf_refuse(error, "the ratio is at least 1: give 4 for 4:1"));
    }
    if (lf_parse_number(text, number, NULL)) {
        return true;
    }
    if (g_str_has_suffix(key, "_s")) {
        return lf_parse_duration(text, number, error);
    }
    if (!strstr(key, "_bytes")) {
        return lf_parse_number(text, number, error);
    }
    g_autofree char *size = without_suffix(text, "/s");
    uint64_t bytes = 0;
    if (g_str_has_suffix(size, "b")) {
        return lf_refuse(error, "give bytes, not bits: 200 Gb/s is 25GB/s");
    }
    if (!lf_parse_bytes(size, &bytes, error)) {
        return false;
    }
    *number = (double)bytes;
    return true;
}

static bool make_setting(editor *edit, const lf_profile *base, const char *setting, GError **error)
{
    g_auto(GStrv) sides = g_strsplit(setting, "=", 2);
    if (g_strv_length(sides) != 2) {
        return lf_refuse(error, "give KEY=VALUE, as in tiers.0.latency_s=8e-6");
    }
    g_autofree char *key = usual_key(base, g_strstrip(sides[0]));
    const char *text = g_strstrip(sides[1]);
    json_t *home = g_hash_table_lookup(edit->homes, key);
    if (!home) {
        return refuse_key(edit, base, key, error);
    }
    if (!g_hash_table_add(edit->made, g_strdup(key))) {
        return lf_refuse(error, "%s is set twice", key);
    }
    const char *member = strrchr(key, '.') ? strrchr(key, '.') + 1 : key;
    double number = NAN;
    bool is_text = json_is_string(json_object_get(home, member));
    if (!is_text && !parse_quantity(key, text, &number, error)) {
        return false;
    }
    json_object_set_new(home, member, is_text ? lf_json_text(text) : lf_json_number(number));
    return true;
}

static void assume_parameters(const editor *edit, const char *prefix,
                              const lf_parameter_field *field, const void *before, void *after)
{
    for (; field->key; field++) {
        g_autofree char *key = field->section ? g_strjoin(".", field->section, field->key, NULL)
                                              : g_strconcat(prefix, field->key, NULL);
        if (g_hash_table_contains(edit->made,
                                  g_str_equal(key, STATIC_COST_ALIAS) ? STATIC_COST_KEY : key)) {
            lf_parameter *parameter = lf_parameter_in(after, field);
            *parameter =
                lf_assumed_parameter(lf_parameter_of(before, field), parameter->estimate.value);
        }
    }
}

lf_profile *lf_apply_settings(const lf_profile *base, const char *const *settings, GError **error)
{
    g_auto(editor) edit = open_editor(base);
    for (const char *const *setting = settings; setting && *setting; setting++) {
        if (!make_setting(&edit, base, *setting, error)) {
            g_prefix_error(error, "--set %.200s: ", *setting);
            return NULL;
        }
    }
    lf_profile *profile = lf_profile_from_json(edit.json, error);
    if (!profile) {
        g_prefix_error(error, "--set ");
        return NULL;
    }
    assume_parameters(&edit, "", lf_device_parameters, base, profile);
    for (int tier = 0; tier < base->grid.dimensions; tier++) {
        g_autofree char *prefix = g_strdup_printf("tiers.%d.", tier);
        assume_parameters(&edit, prefix, lf_tier_parameters, &base->tiers[tier],
                          &profile->tiers[tier]);
    }
    profile->calibration = base->calibration ? lf_calibration_copy(base->calibration) : NULL;
    return profile;
}
