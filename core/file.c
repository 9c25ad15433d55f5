/* The writing half of core/file.h. */
#include "core/file.h"

#include "core/names.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <stdlib.h>

GPtrArray *lf_list_folder(const char *folder)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        if (name[0] != '.') {
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
        }
    }
    g_ptr_array_sort(paths, lf_compare_texts);
    return paths;
}

bool lf_make_folder(const char *path, GError **error)
{
    return g_mkdir_with_parents(path, 0777) == 0 ||
           lf_refuse_at(error, path, 0, "cannot make this folder: %s", g_strerror(errno));
}

bool lf_write_file(const char *path, const char *text, GError **error)
{
    /* A rename would put a plain file in the place of a link, a device or a pipe. */
    g_autofree char *resolved = realpath(path, NULL);
    const char *target = resolved ? resolved : path;
    GStatBuf old;
    bool exists = g_stat(target, &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) {
        return lf_refuse_at(error, path, 0, "this is not a regular file; name a file to write");
    }
    g_autofree char *folder = g_path_get_dirname(target);
    if (!lf_make_folder(folder, error)) {
        return false;
    }
    int mode = exists ? (int)(old.st_mode & 0777) : 0666;
    g_autoptr(GError) failure = NULL;
    if (g_file_set_contents_full(target, text, -1,
                                 G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING,
                                 mode, &failure)) {
        return true;
    }
    bool bad_path = failure->code != G_FILE_ERROR_NOSPC && failure->code != G_FILE_ERROR_IO &&
                    failure->code != G_FILE_ERROR_FAILED;
    return lf_fail(error, bad_path ? LF_BAD_INPUT : LF_RUN_FAILED, "%s: not written: %s", path,
                   failure->message);
}

bool lf_same_file(const char *a, const char *b)
{
    GStatBuf first;
    GStatBuf second;
    return g_stat(a, &first) == 0 && g_stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}
