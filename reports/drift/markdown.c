#include "reports/drift/bulletin.h"

#include <string.h>

/* Whatever a run's author wrote stays text, on one line: no markup, mention or table cell. Dots
 * and colons are escaped only where a renderer would make a link of them. */
static void append_text(GString *page, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    for (const char *at = valid; *at; at++) {
        bool starts_block = at == valid && strchr("-+", *at) && !g_ascii_isdigit(at[1]);
        bool starts_link = g_str_has_prefix(at, "://") ||
                           (*at == '.' && at - valid >= 3 && g_str_has_prefix(at - 3, "www"));
        if (strchr("\\`*_[]<>|#~&!@$", *at) || starts_block || starts_link) {
            g_string_append_c(page, '\\');
        }
        g_string_append_c(page, g_ascii_iscntrl(*at) ? ' ' : *at);
    }
}

static void append_line(GString *page, const char *markup, const char *text)
{
    g_string_append(page, markup);
    append_text(page, text);
    g_string_append_c(page, '\n');
}

static void append_row(GString *page, char *const *cells)
{
    for (; *cells; cells++) {
        g_string_append(page, "| ");
        append_text(page, *cells);
        g_string_append_c(page, ' ');
    }
    g_string_append(page, "|\n");
}

static void append_table(GString *page, const GPtrArray *rows)
{
    g_string_append_c(page, '\n');
    append_row(page, rows->pdata[0]);
    for (const char *alignment = LF_BULLETIN_ALIGNMENT; *alignment; alignment++) {
        g_string_append(page, *alignment == 'r' ? "| ---: " : "| --- ");
    }
    g_string_append(page, "|\n");
    for (guint i = 1; i < rows->len; i++) {
        append_row(page, rows->pdata[i]);
    }
}

static void append_list(GString *page, const GPtrArray *lines)
{
    g_string_append_c(page, '\n');
    for (guint i = 0; i < lines->len; i++) {
        append_line(page, "- ", lines->pdata[i]);
    }
}

static void append_sections(GString *page, const GArray *sections)
{
    for (guint i = 0; i < sections->len; i++) {
        const lf_section *section = &g_array_index(sections, lf_section, i);
        append_line(page, "\n### ", section->title);
        append_list(page, section->lines);
    }
}

char *lf_bulletin_to_markdown(const lf_bulletin *bulletin)
{
    GString *page = g_string_new(NULL);
    g_string_printf(page, "## %s\n\n**Verdict: %s**", bulletin->title,
                    lf_verdict_names[bulletin->verdict]);
    append_line(page, "; ", bulletin->headline);
    append_list(page, bulletin->inputs);
    append_sections(page, bulletin->findings);
    if (bulletin->rows->len > 1) {
        g_string_append(page, "\n### Checks\n");
        append_table(page, bulletin->rows);
    }
    append_sections(page, bulletin->details);
    return g_string_free(page, FALSE);
}
