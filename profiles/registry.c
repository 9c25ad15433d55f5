#include "profiles/registry.h"

#include "core/embedded.h"
#include "core/names.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>

#define BUILTIN_FOLDER "profiles/builtin/"
#define SUFFIX ".json"
#define NOMINAL_SUFFIX "@nominal"

static const char *builtin_text(const char *name)
{
    g_autofree char *path = g_strconcat(BUILTIN_FOLDER, name, SUFFIX, NULL);
    return lf_embedded_text(path);
}

static char *installed_folder(void)
{
    return g_build_filename(g_get_user_data_dir(), "linkfit", "profiles", NULL);
}

char *lf_profile_file_name(const char *name)
{
    g_autofree char *escaped = g_uri_escape_string(name, NULL, true);
    return g_strconcat(escaped, SUFFIX, NULL);
}

char *lf_installed_profile_path(const char *name)
{
    g_autofree char *folder = installed_folder();
    g_autofree char *file = lf_profile_file_name(name);
    return g_build_filename(folder, file, NULL);
}

static void add_name_of(GPtrArray *names, const char *file)
{
    char *name = g_str_has_suffix(file, SUFFIX)
                     ? g_uri_unescape_segment(file, file + strlen(file) - strlen(SUFFIX), NULL)
                     : NULL;
    if (name) {
        g_ptr_array_add(names, name);
    }
}

static char **sorted(GPtrArray *names)
{
    g_ptr_array_sort(names, lf_compare_texts);
    g_ptr_array_add(names, NULL);
    return (char **)g_ptr_array_free(names, false);
}

static GPtrArray *add_builtin_names(GPtrArray *names)
{
    for (const lf_embedded_file *file = lf_embedded_files; file->path; file++) {
        if (g_str_has_prefix(file->path, BUILTIN_FOLDER)) {
            add_name_of(names, file->path + strlen(BUILTIN_FOLDER));
        }
    }
    return names;
}

static GPtrArray *add_installed_names(GPtrArray *names)
{
    g_autofree char *path = installed_folder();
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *file; folder && (file = g_dir_read_name(folder));) {
        add_name_of(names, file);
    }
    return names;
}

char **lf_builtin_profile_names(void)
{
    return sorted(add_builtin_names(g_ptr_array_new()));
}

char **lf_installed_profile_names(void)
{
    return sorted(add_installed_names(g_ptr_array_new()));
}

static lf_profile *open_name(const char *name, bool builtin_first, GError **error)
{
    g_autofree char *installed = lf_installed_profile_path(name);
    const char *builtin = builtin_text(name);
    if (!(builtin && builtin_first) && g_file_test(installed, G_FILE_TEST_EXISTS)) {
        return lf_profile_load(installed, error);
    }
    if (builtin) {
        return lf_profile_parse(builtin, name, error);
    }
    if (g_file_test(name, G_FILE_TEST_EXISTS) || g_str_equal(name, "-") || strchr(name, '/') ||
        g_str_has_suffix(name, SUFFIX)) {
        return lf_profile_load(name, error);
    }
    g_auto(GStrv) all = sorted(add_installed_names(add_builtin_names(g_ptr_array_new())));
    int index = 0;
    if (!lf_parse_name((const char *const *)all, "profile", name, &index, error)) {
        return NULL;
    }
    /* A link to nowhere in the folder lists a name that cannot be opened. */
    return g_str_equal(all[index], name) ? lf_profile_load(installed, error)
                                         : open_name(all[index], builtin_first, error);
}

static lf_profile *open_profile(const char *text, bool builtin_first, GError **error)
{
    if (!g_str_has_suffix(text, NOMINAL_SUFFIX)) {
        return open_name(text, builtin_first, error);
    }
    g_autofree char *name = g_strndup(text, strlen(text) - strlen(NOMINAL_SUFFIX));
    g_autoptr(lf_profile) profile = open_name(name, true, error);
    return profile ? lf_profile_nominal(profile) : NULL;
}

lf_profile *lf_profile_open(const char *name_or_path, GError **error)
{
    return open_profile(name_or_path, false, error);
}

lf_profile *lf_profile_open_base(const char *name_or_path, GError **error)
{
    return open_profile(name_or_path, true, error);
}

static bool check_free_name(const lf_profile *profile, const char *path, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_EXISTS)) {
        return lf_refuse(error,
                         "duplicate name: a profile %s is installed already; give --force to "
                         "replace it",
                         profile->name);
    }
    return !builtin_text(profile->name) || profile->measured_on ||
           lf_refuse(error,
                     "duplicate name: %s is built in, and this file is no calibration of it; "
                     "give it a name of its own",
                     profile->name);
}

bool lf_profile_install(const lf_profile *profile, bool force, GError **error)
{
    g_autofree char *path = lf_installed_profile_path(profile->name);
    if (profile->stand_in && !force) {
        g_autofree char *origin = lf_profile_origin(profile);
        return lf_refuse(error, "this profile is %s. Give --force to make %s mean it all the same",
                         origin, profile->name);
    }
    return (force || check_free_name(profile, path, error)) &&
           lf_profile_save(profile, path, error);
}

bool lf_profile_uninstall(const char *name, GError **error)
{
    g_autofree char *path = lf_installed_profile_path(name);
    if (g_unlink(path) == 0) {
        return true;
    }
    return errno == ENOENT ? lf_refuse(error, "no profile %s is installed", name)
                           : lf_refuse_at(error, path, 0, "%s", g_strerror(errno));
}
