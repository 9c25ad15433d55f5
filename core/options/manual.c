/* A usage as --help and as a man page. */
#include "core/options/manual.h"

#include "core/version.h"

#include <string.h>

enum { PAGE_COLUMNS = 100, HELP_COLUMN = 32 };

static char *full_name(const lf_usage *usage, const char *program)
{
    return program ? g_strjoin(" ", program, usage->name, NULL) : g_strdup(usage->name);
}

static char *synopsis(const lf_usage *usage, const char *program)
{
    g_autofree char *name = full_name(usage, program);
    g_autoptr(GPtrArray) options = lf_usage_options(usage);
    GString *text = g_string_new(name);
    if (usage->operands && *usage->operands) {
        g_string_append_printf(text, " %s", usage->operands);
    }
    for (guint i = 0; i < options->len; i++) {
        const lf_option *option = options->pdata[i];
        if (option->required) {
            g_string_append_printf(text, " %s%s %s", option->alias ? "" : "--",
                                   option->alias ? option->alias : option->name,
                                   option->value_name);
        }
    }
    g_string_append(text, " [OPTIONS]");
    if (usage->passes) {
        g_string_append_printf(text, " [-- %s]", usage->passes);
    }
    return g_string_free(text, false);
}

static char *spelling(const lf_option *option)
{
    return g_strconcat(option->alias ? option->alias : "", option->alias ? ", --" : "--",
                       option->name, option->value_name ? " " : NULL, option->value_name, NULL);
}

static char *meaning(const lf_option *option)
{
    return g_strconcat(option->help, option->fallback ? " (default " : NULL, option->fallback, ")",
                       NULL);
}

/* Goes on from column `indent`. Line breaks in the text are kept. */
static void append_wrapped(GString *out, const char *text, size_t indent)
{
    size_t column = indent;
    while (*text) {
        size_t length = strcspn(text, " \n");
        if (column > indent && column + length > PAGE_COLUMNS) {
            g_string_truncate(out, out->len - 1);
            g_string_append_printf(out, "\n%*s", (int)indent, "");
            column = indent;
        }
        length += text[length] != '\0';
        g_string_append_len(out, text, (gssize)length);
        column += length;
        text += length;
        if (text[-1] == '\n') {
            g_string_append_printf(out, "%*s", (int)indent, "");
            column = indent;
        }
    }
    g_string_append_c(out, '\n');
}

char *lf_usage_help(const lf_usage *usage, const char *program)
{
    g_autofree char *line = synopsis(usage, program);
    g_autoptr(GPtrArray) options = lf_usage_options(usage);
    GString *out = g_string_new("");
    g_string_append_printf(out, "usage: %s\n\n", line);
    append_wrapped(out, usage->description ? usage->description : usage->summary, 0);
    g_string_append(out, "\noptions:\n");
    for (guint i = 0; i < options->len; i++) {
        g_autofree char *left = spelling(options->pdata[i]);
        g_autofree char *right = meaning(options->pdata[i]);
        if (strlen(left) + 4 > HELP_COLUMN) {
            g_string_append_printf(out, "  %s\n%*s", left, HELP_COLUMN, "");
        } else {
            g_string_append_printf(out, "  %-*s", HELP_COLUMN - 2, left);
        }
        append_wrapped(out, right, HELP_COLUMN);
    }
    if (usage->example) {
        g_autoptr(GString) example = g_string_new(usage->example);
        g_string_replace(example, "\n", "\n  ", 0);
        g_string_append_printf(out, "\nexample:\n  %s\n", example->str);
    }
    return g_string_free(out, false);
}

static void append_roff(GString *out, const char *request, const char *text)
{
    g_autoptr(GString) escaped = g_string_new(text);
    g_string_replace(escaped, "\\", "\\e", 0);
    g_string_replace(escaped, "-", "\\-", 0);
    g_string_replace(escaped, "\n", "\n\\&", 0);
    g_string_append_printf(out, "%s\n\\&%s\n", request, escaped->str);
}

char *lf_usage_manual(const lf_usage *usage, const char *program)
{
    g_autofree char *page = g_strdelimit(full_name(usage, program), " ", '-');
    g_autofree char *title = g_ascii_strup(page, -1);
    g_autofree char *name = g_strdup_printf("%s - %s", page, usage->summary);
    g_autofree char *line = synopsis(usage, program);
    g_autoptr(GPtrArray) options = lf_usage_options(usage);
    GString *out = g_string_new("");
    g_string_append_printf(out, ".TH %s 1 \"\" \"linkfit %s\"\n.ad l\n", title, LF_VERSION);
    append_roff(out, ".SH NAME", name);
    append_roff(out, ".SH SYNOPSIS", line);
    append_roff(out, ".SH DESCRIPTION", usage->description ? usage->description : usage->summary);
    g_string_append(out, ".SH OPTIONS\n");
    for (guint i = 0; i < options->len; i++) {
        g_autofree char *left = spelling(options->pdata[i]);
        g_autofree char *right = meaning(options->pdata[i]);
        append_roff(out, ".TP\n.B", left);
        append_roff(out, ".", right);
    }
    if (usage->example) {
        append_roff(out, ".SH EXAMPLE\n.EX", usage->example);
        g_string_append(out, ".EE\n");
    }
    append_roff(out, ".SH EXIT STATUS",
                "0 success; 1 a negative verdict (drift, a faulty link); 2 bad usage or input; 3 a "
                "failed run; 4 inconclusive; 77 skipped, as no rank has the hardware.");
    append_roff(out, ".SH SEE ALSO",
                "linkfit(1), linkfit-bench(1), and the manual in "
                "share/doc/linkfit under the installation's prefix.");
    return g_string_free(out, false);
}
