#include "core/table/number.h"

#include <string.h>

enum { DIGITS_IN_GROUP = 3 };

static const char digits[] = "0123456789";

/* Apostrophes and spaces of several widths group digits, and are never a decimal mark. */
static size_t spacer_length(const char *text)
{
    static const char *const spacers[] = {" ", "'", "\u00A0", "\u202F", "\u2009", "\u2019"};
    for (size_t i = 0; i < G_N_ELEMENTS(spacers); i++) {
        if (g_str_has_prefix(text, spacers[i])) {
            return strlen(spacers[i]);
        }
    }
    return 0;
}

/* A spacer goes before a group of digits or a unit. Elsewhere it stays, and spoils the number. */
static bool copy_without_spacers(const char *text, lf_label *plain)
{
    size_t length = 0;
    while (*text && length + 1 < sizeof plain->text) {
        size_t spacer = g_ascii_isalnum(*text) ? 0 : spacer_length(text);
        size_t group = strspn(text + spacer, digits);
        if (spacer > 0 && (group == 0 || group == DIGITS_IN_GROUP)) {
            text += spacer;
        } else {
            plain->text[length++] = *text++;
        }
    }
    plain->text[length] = '\0';
    return *text == '\0';
}

/* Whether `text` starts with a number like 12,345,678; `rest` is what follows the groups. */
static bool is_grouped(const char *text, char mark, const char **rest)
{
    text += *text == '-' || *text == '+';
    size_t leading = strspn(text, digits);
    if (leading == 0 || leading > DIGITS_IN_GROUP || *text == '0' || text[leading] != mark) {
        return false;
    }
    for (text += leading; *text == mark; text += 1 + DIGITS_IN_GROUP) {
        if (strspn(text + 1, digits) != DIGITS_IN_GROUP) {
            return false;
        }
    }
    *rest = text;
    return *text != 'e' && *text != 'E';
}

static char other_mark(char mark)
{
    return mark == '.' ? ',' : '.';
}

/* The decimal mark of a number whose first mark is at `first`; 0 where it could be either. */
static char decimal_mark_of(const char *text, const char *first, bool whole,
                            const lf_number_style *style)
{
    const char *rest = NULL;
    if (!is_grouped(text, *first, &rest)) {
        return *first;
    }
    if (strpbrk(first + 1, ".,")) {
        return other_mark(*first);
    }
    if (style->decimal_mark) {
        return style->decimal_mark;
    }
    if (whole && !*rest && strcmp(first + 1, "000") != 0) {
        return other_mark(*first);
    }
    if (*first == '.' && !whole) {
        return '.';
    }
    /* A quoted "1,234" between commas is as likely to come from either kind of spreadsheet. */
    if (*first == style->usual_mark) {
        return *first;
    }
    return '\0';
}

static void keep_decimal_mark_only(char *text, char mark)
{
    char *out = text;
    for (bool in_fraction = false; *text; text++) {
        if (*text == mark) {
            in_fraction = true;
            *out++ = '.';
        } else if (in_fraction || *text != other_mark(mark)) {
            *out++ = *text;
        }
    }
    *out = '\0';
}

bool lf_plain_number(const char *text, bool whole, lf_number_style *style, lf_label *plain,
                     GError **error)
{
    if (!copy_without_spacers(text, plain)) {
        return lf_refuse(error, "'%.20s...' is too long for a number", text);
    }
    const char *first = strpbrk(plain->text, ".,");
    if (!first) {
        return true;
    }
    char mark = decimal_mark_of(plain->text, first, whole, style);
    if (!mark) {
        return lf_refuse(error,
                         "'%s' is ambiguous: '%c' may group thousands or start the decimals; "
                         "write the number without grouping and with a decimal point",
                         text, *first);
    }
    if (style->decimal_mark && mark != style->decimal_mark) {
        return lf_refuse(error,
                         "'%s' has '%c' as its decimal mark, but earlier cells have '%c'; "
                         "use one of them throughout",
                         text, mark, style->decimal_mark);
    }
    style->decimal_mark = mark;
    keep_decimal_mark_only(plain->text, mark);
    return true;
}
