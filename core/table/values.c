/* The cells of a table's current row, as values. */
#include "core/bounds.h"
#include "core/names.h"
#include "core/table/state.h"
#include "core/table/write.h"

#include <math.h>
#include <string.h>

/* So many digits fit a double exactly. */
enum { MOST_PLAIN_DIGITS = 15 };

bool lf_table_has_column(const lf_table *table, int column)
{
    return table->positions[column] >= 0;
}

const char *lf_table_text(const lf_table *table, int column)
{
    int position = table->positions[column];
    if (position < 0 || (guint)position >= table->cells->len) {
        return "";
    }
    const char *text = g_ptr_array_index(table->cells, position);
    return text + (*text == '\'' && lf_needs_apostrophe(text));
}

bool lf_table_blame(const lf_table *table, int column, GError **error)
{
    g_prefix_error(error, "%s:%zu: %s: ", table->path, table->line, table->columns[column].name);
    return false;
}

/* The ways in which programs and people leave an optional cell empty. */
static bool is_empty(const lf_table *table, int column)
{
    static const char *const placeholders[] = {"-", "NA", "N/A", "null", "none"};
    const char *text = lf_table_text(table, column);
    if (!*text || g_ascii_isdigit(*text) || table->columns[column].required) {
        return !*text;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(placeholders); i++) {
        if (g_ascii_strcasecmp(text, placeholders[i]) == 0) {
            return true;
        }
    }
    return false;
}

/* Most cells are a few digits, and a run has millions of them. */
static bool read_plain_digits(const char *text, double *number)
{
    int64_t value = 0;
    int count = 0;
    for (; g_ascii_isdigit(text[count]) && count < MOST_PLAIN_DIGITS; count++) {
        value = value * 10 + (text[count] - '0');
    }
    *number = (double)value;
    return text[count] == '\0';
}

static bool read_number(lf_table *table, const char *text, bool whole, double *number,
                        GError **error)
{
    lf_label plain;
    if (read_plain_digits(text, number)) {
        return true;
    }
    bool is_plain = table->style.decimal_mark == '.' && lf_parse_number(text, number, NULL);
    if (!is_plain && (!lf_plain_number(text, whole, &table->style, &plain, error) ||
                      !lf_parse_number(plain.text, number, error))) {
        return false;
    }
    return !whole || *number == floor(*number) ||
           lf_refuse(error, "'%s' is not a whole number", text);
}

static bool read_in_range(lf_table *table, int column, bool whole, double least, double most,
                          double *number, GError **error)
{
    const char *text = lf_table_text(table, column);
    if (!read_number(table, text, whole, number, error)) {
        return lf_table_blame(table, column, error);
    }
    if (*number < least || *number > most) {
        lf_refuse(error, "%s is outside %.15g to %.15g", text, least, most);
        return lf_table_blame(table, column, error);
    }
    return true;
}

bool lf_table_number(lf_table *table, int column, double least, double most, double *number,
                     GError **error)
{
    return is_empty(table, column) ||
           read_in_range(table, column, false, least, most, number, error);
}

bool lf_table_int(lf_table *table, int column, int least, int most, int *integer, GError **error)
{
    double number = *integer;
    if (!is_empty(table, column) &&
        !read_in_range(table, column, true, least, most, &number, error)) {
        return false;
    }
    *integer = (int)number;
    return true;
}

static bool has_unit(const char *text)
{
    size_t length = strlen(text);
    return length > 1 && g_ascii_isdigit(*text) && g_ascii_isalpha(text[length - 1]);
}

bool lf_table_bytes(lf_table *table, int column, uint64_t *bytes, GError **error)
{
    const char *text = lf_table_text(table, column);
    if (is_empty(table, column)) {
        return true;
    }
    if (has_unit(text)) {
        lf_label plain;
        return (lf_plain_number(text, false, &table->style, &plain, error) &&
                lf_parse_bytes(plain.text, bytes, error)) ||
               lf_table_blame(table, column, error);
    }
    double number = 0;
    if (!read_in_range(table, column, true, 0, (double)LF_MAX_MESSAGE_BYTES, &number, error)) {
        return false;
    }
    *bytes = (uint64_t)number;
    return true;
}

static bool read_seconds(lf_table *table, const char *text, double unit_s, double *seconds,
                         GError **error)
{
    if (has_unit(text)) {
        lf_label plain;
        return lf_plain_number(text, false, &table->style, &plain, error) &&
               lf_parse_duration(plain.text, seconds, error);
    }
    if (!read_number(table, text, false, seconds, error)) {
        return false;
    }
    *seconds *= unit_s;
    return true;
}

bool lf_table_seconds(lf_table *table, int column, double unit_s, double *seconds, GError **error)
{
    const char *text = lf_table_text(table, column);
    if (is_empty(table, column)) {
        return true;
    }
    if (!read_seconds(table, text, unit_s, seconds, error)) {
        return lf_table_blame(table, column, error);
    }
    if (*seconds < LF_TABLE_LEAST_SECONDS || *seconds > LF_MAX_SECONDS) {
        lf_refuse(error, "%s is no plausible time: it must lie between %g and %g s", text,
                  LF_TABLE_LEAST_SECONDS, LF_MAX_SECONDS);
        return lf_table_blame(table, column, error);
    }
    return true;
}

bool lf_table_choice(const lf_table *table, int column, const char *const *names, int *index,
                     GError **error)
{
    const char *text = lf_table_text(table, column);
    if (!*text) {
        return true;
    }
    for (int i = 0; names[i]; i++) {
        if (*names[i] == *text && strcmp(names[i], text) == 0) {
            *index = i;
            return true;
        }
    }
    if (lf_find_name(names, text) < 0 && is_empty(table, column)) {
        return true;
    }
    return lf_parse_name(names, "value", text, index, error) ||
           lf_table_blame(table, column, error);
}

bool lf_table_flag(const lf_table *table, int column, bool *flag, GError **error)
{
    return is_empty(table, column) || lf_parse_flag(lf_table_text(table, column), flag, error) ||
           lf_table_blame(table, column, error);
}
