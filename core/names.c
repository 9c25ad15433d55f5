#include "core/names.h"

#include "core/bounds.h"

#include <string.h>

static const char *skip_separators(const char *text)
{
    while (*text == ' ' || *text == '-' || *text == '_') {
        text++;
    }
    return text;
}

static bool same_name(const char *a, const char *b)
{
    for (;; a++, b++) {
        a = skip_separators(a);
        b = skip_separators(b);
        if (g_ascii_tolower(*a) != g_ascii_tolower(*b)) {
            return false;
        }
        if (!*a) {
            return true;
        }
    }
}

int lf_find_name(const char *const *names, const char *text)
{
    for (int i = 0; names[i]; i++) {
        if (same_name(names[i], text)) {
            return i;
        }
    }
    return -1;
}

/* Levenshtein's, without regard to case. `typed` is shorter than LF_MAX_NAME_BYTES. */
static size_t edit_distance(const char *name, const char *typed)
{
    size_t row[LF_MAX_NAME_BYTES] = {0};
    size_t length = strlen(typed);
    for (size_t j = 0; j <= length; j++) {
        row[j] = j;
    }
    for (; *name; name++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replaced = diagonal + (g_ascii_tolower(*name) != g_ascii_tolower(typed[j - 1]));
            diagonal = row[j];
            row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

const char *lf_nearest_name(const char *const *names, const char *text)
{
    size_t length = strlen(text);
    if (length >= LF_MAX_NAME_BYTES) {
        return NULL;
    }
    const char *nearest = NULL;
    /* Two edits undo a swap of letters; a long name may be off by a third. */
    size_t least = MIN(length, MAX(2, length / 3) + 1);
    for (; *names; names++) {
        size_t distance = edit_distance(*names, text);
        if (distance < least) {
            least = distance;
            nearest = *names;
        }
    }
    return nearest;
}

bool lf_refuse_name(const char *const *names, const char *what, const char *text, GError **error)
{
    const char *nearest = lf_nearest_name(names, text);
    if (nearest) {
        return lf_refuse(error, "unknown %s '%s'; did you mean '%s'?", what, text, nearest);
    }
    g_autofree char *known = g_strjoinv(", ", (char **)names);
    return lf_refuse(error, "unknown %s '%.200s'; choose from %s", what, text, known);
}

bool lf_parse_name(const char *const *names, const char *what, const char *text, int *index,
                   GError **error)
{
    *index = lf_find_name(names, text);
    return *index >= 0 || lf_refuse_name(names, what, text, error);
}

bool lf_parse_flag(const char *text, bool *flag, GError **error)
{
    static const char *const no_then_yes[] = {"no", "yes", "false", "true", "0", "1", NULL};
    int index = 0;
    bool known = lf_parse_name(no_then_yes, "answer", text, &index, error);
    *flag = index % 2 == 1;
    return known;
}

int lf_compare_texts(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

char *lf_shell_word(const char *text)
{
    static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+./,:@";
    return !*text || text[strspn(text, plain)] ? g_shell_quote(text) : g_strdup(text);
}
