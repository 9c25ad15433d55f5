#include "bench/transport/accelerator/library.h"

#include <dlfcn.h>

/* The libraries of one toolkit look for each other's symbols. */
enum { AS_IF_LINKED = RTLD_LAZY | RTLD_GLOBAL };

/* A file that is there but does not load says more than one that is missing. */
static void *open_in_folder(const char *folder, const char *file, GString *why)
{
    g_autofree char *path = g_build_filename(folder, file, NULL);
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        return NULL;
    }
    void *handle = dlopen(path, AS_IF_LINKED);
    if (!handle) {
        g_string_assign(why, dlerror());
    }
    return handle;
}

static void *open_file(const lf_toolkit *toolkit, const char *file, GString *why)
{
    void *handle = dlopen(file, AS_IF_LINKED);
    if (handle) {
        return handle;
    }
    g_string_assign(why, dlerror());
    const char *home = g_getenv(toolkit->home_variable);
    if (home) {
        g_autofree char *folder = g_build_filename(home, "lib64", NULL);
        handle = open_in_folder(folder, file, why);
    }
    for (const char *const *folder = toolkit->folders; !handle && *folder; folder++) {
        handle = open_in_folder(*folder, file, why);
    }
    return handle;
}

/* Fills the empty slots that `handle` can, and names the required symbols still missing. */
static void bind_symbols(void *handle, const lf_symbol *symbols, void **slot, GString *missing)
{
    g_string_truncate(missing, 0);
    for (const lf_symbol *symbol = symbols; symbol->name; symbol++, slot++) {
        *slot = *slot ? *slot : dlsym(handle, symbol->name);
        if (!*slot && symbol->need == LF_NEEDED) {
            g_string_append_printf(missing, "%s%s", missing->len ? ", " : "", symbol->name);
        }
    }
}

bool lf_library_bind(const lf_library *library, void *functions, GError **error)
{
    g_autoptr(GString) failures = g_string_new(NULL);
    g_autoptr(GString) missing = g_string_new(NULL);
    const char *opened = NULL;

    for (const char *const *file = library->files; *file; file++) {
        g_autoptr(GString) why = g_string_new(NULL);
        void *handle = open_file(library->toolkit, *file, why);
        if (!handle) {
            g_string_append_printf(failures, "%s%s", failures->len ? "; " : "", why->str);
            continue;
        }
        opened = opened ? opened : *file;
        bind_symbols(handle, library->symbols, functions, missing);
        if (missing->len == 0) {
            return true;
        }
    }
    if (opened) {
        return lf_fail(error, LF_RUN_FAILED,
                       "%s lacks the symbol %s: it is too old, or only partly installed", opened,
                       missing->str);
    }
    return lf_fail(error, LF_RUN_FAILED, "cannot load %s (%s): %s", library->files[0],
                   failures->str, library->toolkit->cure);
}
