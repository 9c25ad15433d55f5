#include "core/table/write.h"

#include <string.h>

/* What a cell may follow: a delimiter, or its opening quote. */
static const char before_cell[] = ",;\t\"";

/* One more goes before apostrophes that are already there, so that reading is the exact inverse. */
bool lf_needs_apostrophe(const char *text)
{
    text += strspn(text, "'");
    return *text && strchr("=+-@", *text);
}

void lf_append_cell(GString *row, const char *text)
{
    const char *quote = strpbrk(text, ",;\"\t\r\n") ? "\"" : "";
    g_string_append(row, quote);
    g_string_append(row, lf_needs_apostrophe(text) ? "'" : "");
    for (; *text; text++) {
        g_string_append(row, *text == '"' ? "\"" : "");
        g_string_append_c(row, *text == '\r' || *text == '\n' ? ' ' : *text);
    }
    g_string_append(row, quote);
}

void lf_append_comment(GString *table, const char *line)
{
    for (; *line; line++) {
        g_string_append_c(table, *line);
        if (strchr(before_cell, *line) && lf_needs_apostrophe(line + 1)) {
            g_string_append_c(table, '\'');
        }
    }
}

void lf_restore_comment(char *line)
{
    char *out = line;
    for (; *line; line++) {
        *out++ = *line;
        line += strchr(before_cell, *line) && line[1] == '\'' && lf_needs_apostrophe(line + 1);
    }
    *out = '\0';
}
