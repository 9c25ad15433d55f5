/* Reading text as people save it, and writing files whole or not at all. */
#ifndef LINKFIT_CORE_FILE_H
#define LINKFIT_CORE_FILE_H

#include "core/error.h"

#include <stdint.h>

/* A descriptor for pread, or -1. "-" is standard input. Readers look at a file before they choose
 * how to read it, so a pipe is copied to a nameless temporary file, and can be opened again. */
int lf_open_input(const char *path, GError **error);

/* Reads line by line in bounded memory. Drops a byte-order mark, decodes UTF-16, and takes LF,
 * CRLF and CR as line ends. Refuses a NUL byte, an overlong line and a file above `max_bytes`. */
typedef struct lf_lines lf_lines;
lf_lines *lf_lines_open(const char *path, uint64_t max_bytes, GError **error);
void lf_lines_close(lf_lines *lines);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lf_lines, lf_lines_close)
/* The next line without its end, which the caller may change and which lasts until the next
 * call. NULL at the end of the file, or with `error` set. */
char *lf_lines_next(lf_lines *lines, GError **error);
size_t lf_lines_number(const lf_lines *lines);
/* False where the file stopped in the middle of the line last returned. */
bool lf_lines_was_terminated(const lf_lines *lines);

/* A whole file, decoded in the same way and with LF line ends, but with no limit on a line. */
char *lf_read_text(const char *path, uint64_t max_bytes, GError **error);

/* Replaces the file atomically, and opens it to nobody new. Missing folders are made. */
bool lf_write_file(const char *path, const char *text, GError **error);
/* The paths in a folder, sorted, without the hidden ones. */
GPtrArray *lf_list_folder(const char *folder);
bool lf_make_folder(const char *path, GError **error);
bool lf_same_file(const char *a, const char *b);

#endif
