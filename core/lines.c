/* The reading half of core/file.h. */
#include "core/file.h"

#include "core/bounds.h"
#include "core/units.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unicode/ucnv.h>
#include <unicode/utf8.h>
#include <unistd.h>

enum { CHUNK_BYTES = 1 << 16, PIVOT_UNITS = 1024 };

struct lf_lines {
    int descriptor;
    char *path;
    uint64_t max_bytes;
    uint64_t max_line_bytes;
    uint64_t bytes_read;
    UConverter *from;
    UConverter *to;
    GString *text;
    size_t next; /* where the next line starts in `text` */
    size_t number;
    bool at_end;
    bool terminated;
};

static bool refuse_size(const lf_lines *lines, GError **error)
{
    return lf_refuse_at(error, lines->path, 0, "the file is above the limit of %s",
                        lf_format_bytes((double)lines->max_bytes).text);
}

/* ICU knows an encoding by its signature. A file without one stays the bytes that it is. */
static void open_decoder(lf_lines *lines, const char **bytes, const char *end, UErrorCode *status)
{
    int32_t length = 0;
    const char *encoding =
        ucnv_detectUnicodeSignature(*bytes, (int32_t)(end - *bytes), &length, status);
    *bytes += length;
    lines->from = ucnv_open(encoding ? encoding : "ISO-8859-1", status);
    lines->to = ucnv_open(encoding ? "UTF-8" : "ISO-8859-1", status);
}

static bool read_chunk(lf_lines *lines, GError **error)
{
    g_autofree char *chunk = g_malloc(CHUNK_BYTES);
    ssize_t result = pread(lines->descriptor, chunk, CHUNK_BYTES, (off_t)lines->bytes_read);
    if (result < 0) {
        return lf_refuse_at(error, lines->path, 0, "%s", g_strerror(errno));
    }
    size_t got = (size_t)result;
    lines->bytes_read += got;
    lines->at_end = got < CHUNK_BYTES;
    if (lines->bytes_read > lines->max_bytes) {
        return refuse_size(lines, error);
    }
    const char *bytes = chunk;
    UErrorCode status = U_ZERO_ERROR;
    if (!lines->from) {
        open_decoder(lines, &bytes, chunk + got, &status);
    }
    GString *text = g_string_erase(lines->text, 0, (gssize)lines->next);
    lines->next = 0;
    size_t kept = text->len;
    /* One more for the start of a character that the last chunk ended in. */
    char *out = g_string_set_size(text, kept + (got + 1) * U8_MAX_LENGTH)->str + kept;
    UChar pivot[PIVOT_UNITS];
    UChar *pivot_start = pivot;
    UChar *pivot_end = pivot;
    ucnv_convertEx(lines->to, lines->from, &out, text->str + text->len, &bytes, chunk + got, pivot,
                   &pivot_start, &pivot_end, pivot + PIVOT_UNITS, false, false, &status);
    g_string_truncate(text, (size_t)(out - text->str));
    return U_SUCCESS(status) ||
           lf_refuse_at(error, lines->path, 0, "this is not text (%s)", u_errorName(status));
}

lf_lines *lf_lines_open(const char *path, uint64_t max_bytes, GError **error)
{
    g_autoptr(lf_lines) lines = g_new(lf_lines, 1);
    *lines = (lf_lines){.path = g_strdup(path),
                        .max_bytes = max_bytes,
                        .max_line_bytes = LF_MAX_LINE_BYTES,
                        .text = g_string_new("")};
    lines->descriptor = lf_open_input(path, error);
    if (lines->descriptor < 0) {
        return NULL;
    }
    struct stat status;
    if (fstat(lines->descriptor, &status) == 0 && (uint64_t)status.st_size > max_bytes &&
        S_ISREG(status.st_mode)) {
        refuse_size(lines, error);
        return NULL;
    }
    return g_steal_pointer(&lines);
}

void lf_lines_close(lf_lines *lines)
{
    if (!lines) {
        return;
    }
    if (lines->descriptor >= 0) {
        close(lines->descriptor);
    }
    ucnv_close(lines->from);
    ucnv_close(lines->to);
    g_string_free(lines->text, true);
    g_free(lines->path);
    g_free(lines);
}

/* Reads on until the next line is whole, along with the two bytes that may end it. */
static bool buffer_line(lf_lines *lines, size_t *length, GError **error)
{
    for (*length = 0;;) {
        const char *line = lines->text->str + lines->next;
        size_t available = lines->text->len - lines->next;
        *length += strcspn(line + *length, "\r\n");
        if (*length < available && !line[*length]) {
            return lf_refuse_at(error, lines->path, lines->number + 1,
                                "a NUL byte: this is not a text file");
        }
        if (*length > lines->max_line_bytes) {
            return lf_refuse_at(error, lines->path, lines->number + 1,
                                "the line is above the limit of %s",
                                lf_format_bytes((double)lines->max_line_bytes).text);
        }
        if (lines->at_end || *length + 2 <= available) {
            return true;
        }
        if (!read_chunk(lines, error)) {
            return false;
        }
    }
}

char *lf_lines_next(lf_lines *lines, GError **error)
{
    size_t length = 0;
    if (!buffer_line(lines, &length, error) || lines->next == lines->text->len) {
        return NULL;
    }
    char *line = lines->text->str + lines->next;
    lines->terminated = line[length] != '\0';
    lines->next += length + lines->terminated + (line[length] == '\r' && line[length + 1] == '\n');
    lines->number++;
    line[length] = '\0';
    return line;
}

size_t lf_lines_number(const lf_lines *lines)
{
    return lines->number;
}

bool lf_lines_was_terminated(const lf_lines *lines)
{
    return lines->terminated;
}

char *lf_read_text(const char *path, uint64_t max_bytes, GError **error)
{
    g_autoptr(lf_lines) lines = lf_lines_open(path, max_bytes, error);
    if (!lines) {
        return NULL;
    }
    lines->max_line_bytes = max_bytes;
    GString *text = g_string_new("");
    GError *failure = NULL;
    for (const char *line; (line = lf_lines_next(lines, &failure));) {
        g_string_append(g_string_append(text, line), lines->terminated ? "\n" : "");
    }
    return g_string_free(text, !lf_pass_on(error, failure));
}
