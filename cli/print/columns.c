#include "cli/print/columns.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

struct lf_columns {
    char *alignment;
    int *widths;
    GPtrArray *rows; /* each an array of cells */
};

lf_columns *lf_columns_new(const char *alignment)
{
    lf_columns *columns = g_new(lf_columns, 1);
    columns->alignment = g_strdup(alignment);
    columns->widths = g_new0(int, strlen(alignment));
    columns->rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    return columns;
}

static int width_of(const char *text)
{
    int width = 0;
    for (; *text; text = g_utf8_next_char(text)) {
        width += g_unichar_iswide(g_utf8_get_char(text)) ? 2 : 1;
    }
    return width;
}

void lf_columns_add(lf_columns *columns, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *row = g_strdup_vprintf(format, values);
    va_end(values);
    g_autofree char *valid = g_utf8_make_valid(row, -1);
    char **cells = g_strsplit(valid, "\t", (int)strlen(columns->alignment));
    for (int c = 0; cells[c]; c++) {
        columns->widths[c] = MAX(columns->widths[c], width_of(cells[c]));
    }
    g_ptr_array_add(columns->rows, cells);
}

void lf_columns_print(const lf_columns *columns)
{
    for (guint r = 0; r < columns->rows->len; r++) {
        char **cells = columns->rows->pdata[r];
        g_autoptr(GString) line = g_string_new("");
        for (int c = 0; cells[c]; c++) {
            int padding = columns->widths[c] - width_of(cells[c]);
            int before = columns->alignment[c] == 'r' ? padding : 0;
            g_string_append_printf(line, "  %*s%s%*s", before, "", cells[c], padding - before, "");
        }
        puts(g_strchomp(line->str));
    }
}

void lf_columns_free(lf_columns *columns)
{
    if (columns) {
        g_free(columns->alignment);
        g_free(columns->widths);
        g_ptr_array_unref(columns->rows);
        g_free(columns);
    }
}
