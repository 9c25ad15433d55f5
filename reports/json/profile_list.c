#include "reports/json/profile_list.h"

#include "profiles/registry.h"
#include "reports/json/origin.h"

static json_t *describe(const char *name, bool installed, GPtrArray *warnings)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(lf_profile) profile = lf_profile_open(name, &failure);
    if (!profile) {
        lf_note(warnings, "%s", failure->message);
        return NULL;
    }
    json_t *extents = json_array();
    for (int d = 0; d < profile->grid.dimensions; d++) {
        json_array_append_new(extents, json_integer(profile->grid.extent[d]));
    }
    json_t *entry =
        json_pack("{so so ss sb}", "name", lf_json_text(name), "grid", extents, "grid_text",
                  lf_grid_label(&profile->grid).text, "installed", installed);
    lf_add_origin(entry, profile);
    return entry;
}

json_t *lf_profile_list_to_json(GPtrArray *warnings)
{
    g_auto(GStrv) builtin = lf_builtin_profile_names();
    g_auto(GStrv) installed = lf_installed_profile_names();
    json_t *entries = json_array();
    for (char **name = builtin; *name; name++) {
        bool covered = g_strv_contains((const char *const *)installed, *name);
        g_autofree char *reachable = g_strconcat(*name, covered ? "@nominal" : "", NULL);
        json_array_append_new(entries, describe(reachable, false, warnings));
    }
    for (char **name = installed; *name; name++) {
        json_array_append_new(entries, describe(*name, true, warnings));
    }
    return json_pack("{so}", "profiles", entries);
}
