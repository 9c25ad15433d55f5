#include "core/table/cells.h"

#include <string.h>

static const char no_break_space[] = "\xC2\xA0";

static size_t blank_length(const char *text, char delimiter)
{
    if (*text == ' ' || (*text == '\t' && delimiter != '\t')) {
        return 1;
    }
    return text[0] == no_break_space[0] && text[1] == no_break_space[1] ? 2 : 0;
}

static char *skip_blanks(char *text, char delimiter)
{
    for (size_t length; (length = blank_length(text, delimiter)) > 0;) {
        text += length;
    }
    return text;
}

static void end_trimmed(const char *start, char *end)
{
    while (end > start) {
        if (end[-1] == ' ' || end[-1] == '\t') {
            end--;
        } else if (end - start >= 2 && blank_length(end - 2, '\0') == 2) {
            end -= 2;
        } else {
            break;
        }
    }
    *end = '\0';
}

/* Copies the quoted text at `in` down to `*out`. Gives what follows it, or NULL if it is open. */
static char *unquote(char *in, char **out)
{
    for (in++; *in; in++) {
        if (*in == '"' && *++in != '"') {
            return in;
        }
        *(*out)++ = *in;
    }
    return NULL;
}

bool lf_split_cells(char *line, char delimiter, GPtrArray *cells)
{
    g_ptr_array_set_size(cells, 0);
    for (char *in = line;; in++) {
        in = skip_blanks(in, delimiter);
        char *start = in;
        char *out = in;
        if (*in == '"') {
            in = unquote(in, &out);
            if (!in) {
                return false;
            }
        }
        size_t length = 0;
        while (in[length] && in[length] != delimiter) {
            length++;
        }
        if (out != in) {
            memmove(out, in, length);
        }
        in += length;
        out += length;
        bool last = *in == '\0';
        end_trimmed(start, out);
        g_ptr_array_add(cells, skip_blanks(start, '\0'));
        if (last) {
            return true;
        }
    }
}

/* Takes the next letter or digit before `stop`, in lower case; 0 where there is none. Letters of
 * every script count, or "time (µs)" would pass for "time (s)". */
static gunichar take_letter(const char **text, char stop)
{
    enum { MICRO_SIGN = 0xB5, GREEK_MU = 0x3BC };
    while (**text && **text != stop) {
        gunichar letter = g_utf8_get_char_validated(*text, -1);
        bool is_utf8 = g_unichar_validate(letter);
        letter = is_utf8 ? letter : (guchar)(*text)[0]; /* else as Latin-1 */
        *text = is_utf8 ? g_utf8_next_char(*text) : *text + 1;
        if (g_unichar_isalnum(letter)) {
            return letter == MICRO_SIGN || letter == GREEK_MU ? 'u' : g_unichar_tolower(letter);
        }
    }
    return 0;
}

static bool heading_is_first(const char *heading, const char *names)
{
    for (;;) {
        gunichar letter = take_letter(&heading, '\0');
        if (letter != take_letter(&names, '|')) {
            return false;
        }
        if (!letter) {
            return true;
        }
    }
}

bool lf_heading_is(const char *heading, const char *names)
{
    while (names && !heading_is_first(heading, names)) {
        names = strchr(names, '|');
        names = names ? names + 1 : NULL;
    }
    return names != NULL;
}
