/* Opening a file or a pipe to read. */
#include "core/bounds.h"
#include "core/file.h"
#include "core/units.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

enum { CHUNK_BYTES = 1 << 16 };

static bool copy_pipe(int from, int to, GError **error)
{
    g_autofree char *chunk = g_malloc(CHUNK_BYTES);
    for (uint64_t copied = 0; copied <= LF_MAX_LOG_FILE_BYTES;) {
        ssize_t got = read(from, chunk, CHUNK_BYTES);
        if (got <= 0) {
            return got == 0 || lf_refuse(error, "%s", g_strerror(errno));
        }
        if (write(to, chunk, (size_t)got) != got) {
            return lf_fail(error, LF_RUN_FAILED, "no room for a copy in %s", g_get_tmp_dir());
        }
        copied += (uint64_t)got;
    }
    return lf_refuse(error, "a pipe may carry at most %s; save it to a file",
                     lf_format_bytes((double)LF_MAX_LOG_FILE_BYTES).text);
}

/* Closes `from`. */
static int make_copy(int from, GError **error)
{
    g_autofree char *name = NULL;
    int copy = g_file_open_tmp("linkfit-XXXXXX", &name, error);
    if (copy >= 0) {
        g_unlink(name);
        fcntl(copy, F_SETFD, FD_CLOEXEC);
        if (!copy_pipe(from, copy, error)) {
            close(copy);
            copy = -1;
        }
    }
    close(from);
    return copy;
}

static int duplicate(int descriptor)
{
    return fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
}

int lf_open_input(const char *path, GError **error)
{
    static GHashTable *copies; /* the descriptor of each pipe's copy, open until the program ends */
    copies = copies ? copies : g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bool is_stdin = g_str_equal(path, "-");
    GStatBuf status = {0};
    bool exists = (is_stdin ? fstat(STDIN_FILENO, &status) : g_stat(path, &status)) == 0;
    g_autofree char *identity =
        g_strdup_printf("%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    gpointer known = NULL;
    if (!S_ISREG(status.st_mode) && g_hash_table_lookup_extended(copies, identity, NULL, &known)) {
        return duplicate(GPOINTER_TO_INT(known));
    }
    int descriptor = !exists    ? -1
                     : is_stdin ? duplicate(STDIN_FILENO)
                                : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        lf_refuse_at(error, path, 0, "%s", g_strerror(errno));
        return -1;
    }
    if (lseek(descriptor, 0, SEEK_CUR) >= 0) {
        return descriptor;
    }
    int copy = make_copy(descriptor, error);
    if (copy < 0) {
        g_prefix_error(error, "%s: ", path);
        return -1;
    }
    g_hash_table_insert(copies, g_steal_pointer(&identity), GINT_TO_POINTER(copy));
    return duplicate(copy);
}
