#include "reports/drift/drift.h"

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
    for (const char *alignment = LF_DRIFT_TABLE_ALIGNMENT; *alignment; alignment++) {
        g_string_append(page, *alignment == 'r' ? "| ---: " : "| --- ");
    }
    g_string_append(page, "|\n");
    for (guint i = 1; i < rows->len; i++) {
        append_row(page, rows->pdata[i]);
    }
}

char *lf_drift_to_markdown(const lf_drift_report *report)
{
    g_autofree char *headline = lf_drift_headline(report);
    g_autofree char *baseline = lf_drift_describe_side(&report->baseline);
    g_autofree char *current = lf_drift_describe_side(&report->current);
    GString *page = g_string_new("## Drift gate\n\n");
    g_string_append_printf(page, "**Verdict: %s**", lf_verdict_names[report->drift->verdict]);
    append_line(page, "; ", headline);
    append_line(page, "\n- Baseline: ", baseline);
    append_line(page, "- Current: ", current);

    g_autoptr(GPtrArray) rows = lf_drift_table(report);
    if (rows->len > 1) {
        append_table(page, rows);
    }
    g_autoptr(GArray) sections = lf_drift_sections(report);
    for (guint i = 0; i < sections->len; i++) {
        const lf_drift_section *section = &g_array_index(sections, lf_drift_section, i);
        g_string_append_printf(page, "\n### %s\n\n", section->title);
        for (guint line = 0; line < section->lines->len; line++) {
            append_line(page, "- ", section->lines->pdata[line]);
        }
    }
    return g_string_free(page, FALSE);
}
