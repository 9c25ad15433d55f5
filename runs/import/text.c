#include "runs/import/text.h"

#include "core/json.h"

#include <limits.h>
#include <math.h>
#include <string.h>

/* Longer text before a header is other output that lacked a line end. */
enum { LONGEST_PREFIX = 256 };
/* No tool's own line is this long, and some patterns take quadratic time. */
enum { LONGEST_LINE = 4096 };

static GRegex *compiled(const char *pattern)
{
    static GHashTable *patterns;
    patterns = patterns ? patterns : g_hash_table_new(NULL, NULL);
    GRegex *regex = g_hash_table_lookup(patterns, pattern);
    if (!regex) {
        regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_OPTIMIZE, 0, NULL);
        g_hash_table_insert(patterns, (gpointer)pattern, regex);
    }
    return regex;
}

static char *replace_all(const GRegex *regex, const char *text, const char *by)
{
    char *replaced = g_regex_replace_literal(regex, text, -1, 0, by, 0, NULL);
    return replaced ? replaced : g_strdup(text);
}

char *lf_unwrap_json(const char *line)
{
    static const char *const keys[] = {"log", "message", "MESSAGE", "msg"};
    g_autoptr(json_t) record = *line == '{' ? json_loads(line, 0, NULL) : NULL;
    for (size_t i = 0; record && i < G_N_ELEMENTS(keys); i++) {
        const char *text = json_string_value(json_object_get(record, keys[i]));
        if (text) {
            return g_strdelimit(g_strdup(text), "\r\n", ' ');
        }
    }
    return NULL;
}

char *lf_clean_line(const char *line)
{
    static const char wrapping[] = "(?:\\x1b|\\^\\[|#033)(?:\\[[0-9;?]*[a-z]|\\(B)"
                                   "|\\x1b\\][^\\x07\\x1b]*\\x07"
                                   "|\\[[^\\[\\]\\s]{0,128},\\d+\\]<std(?:out|err)>:"
                                   "|\\xef\\xbb\\xbf";
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *unwrapped = lf_unwrap_json(line);
    for (const char *in = unwrapped ? unwrapped : line; *in && text->len < LONGEST_LINE; in++) {
        bool no_break_space = in[0] == '\xC2' && in[1] == '\xA0';
        in += no_break_space;
        g_string_append_c(text, no_break_space ? ' ' : *in);
    }
    return replace_all(compiled(wrapping), text->str, "");
}

bool lf_matches(const char *pattern, const char *line)
{
    return g_regex_match(compiled(pattern), line, 0, NULL);
}

char **lf_capture(const char *pattern, const char *line)
{
    const GRegex *regex = compiled(pattern);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, line, 0, &match)) {
        return NULL;
    }
    int count = g_regex_get_capture_count(regex) + 1;
    char **groups = g_new0(char *, (size_t)count + 1);
    for (int i = 0; i < count; i++) {
        char *group = g_match_info_fetch(match, i);
        groups[i] = group ? group : g_strdup("");
    }
    return groups;
}

char **lf_find_all(const char *pattern, const char *line)
{
    GPtrArray *found = g_ptr_array_new();
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(compiled(pattern), line, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_ptr_array_add(found, g_match_info_fetch(match, 0));
    }
    g_ptr_array_add(found, NULL);
    return (char **)g_ptr_array_free(found, FALSE);
}

int lf_find_word(char *const *words, const char *pattern)
{
    for (int i = 0; words[i]; i++) {
        if (lf_matches(pattern, words[i])) {
            return i;
        }
    }
    return -1;
}

/* Failing its shape, a prefix still has as many words and ends in the same sign. */
static void append_looser_shape(GString *shape, const char *prefix)
{
    char last = prefix[strlen(prefix) - 1];
    int gaps = 0;
    for (const char *in = prefix; *in; in++) {
        gaps += g_ascii_isspace(in[0]) && !g_ascii_isspace(in[1]);
    }
    if (!g_ascii_isdigit(last)) {
        g_string_append_printf(shape, "|^\\s*+(?:\\S++\\s++){%d}\\S*\\x%02x(?=\\s)", gaps,
                               (unsigned char)last);
    }
}

/* Times, ranks and host names change from line to line, but a prefix keeps its shape. One with
 * a bracket or a colon cannot be mistaken for data, so it is also removed inside a row. */
static GRegex *prefix_shape(const char *prefix)
{
    g_autoptr(GString) shape = g_string_new(strpbrk(prefix, "[<:") ? "" : "^\\s*+");
    for (const char *in = prefix; *in;) {
        if (g_ascii_isalnum(*in)) {
            g_string_append(shape, shape->len ? "\\s*+[[:alnum:]]++" : "\\b[[:alnum:]]++");
            while (g_ascii_isalnum(*in)) {
                in++;
            }
        } else if (g_ascii_isspace(*in)) {
            g_string_append(shape, "\\s*+");
            in++;
        } else {
            g_string_append_printf(shape, "\\x%02x", (unsigned char)*in++);
        }
    }
    append_looser_shape(shape, prefix);
    return g_regex_new(shape->str, G_REGEX_RAW, 0, NULL);
}

const char *lf_read_header(lf_log *log, const char *pattern, const char *line)
{
    g_autoptr(GMatchInfo) match = NULL;
    int start = 0;
    if (!g_regex_match(compiled(pattern), line, 0, &match) ||
        !g_match_info_fetch_pos(match, 0, &start, NULL)) {
        return NULL;
    }
    g_autofree char *prefix = g_strstrip(g_strndup(line, (size_t)start));
    g_clear_pointer(&log->prefix, g_regex_unref);
    if (*prefix && strlen(prefix) <= LONGEST_PREFIX) {
        log->prefix = prefix_shape(prefix);
    }
    return line + start;
}

char *lf_strip_prefix(const lf_log *log, const char *line)
{
    return log->prefix ? replace_all(log->prefix, line, " ") : g_strdup(line);
}

char **lf_row_words(const lf_log *log, const char *line)
{
    g_autofree char *row = lf_strip_prefix(log, line);
    return lf_find_all("[^ \\t\\f\\x0b]+", row);
}

bool lf_is_digits(const char *word)
{
    return word && *word && word[strspn(word, "0123456789")] == '\0';
}

double lf_word_number(const char *word)
{
    double number = NAN;
    return word && lf_parse_number(word, &number, NULL) ? number : NAN;
}

int lf_word_count(const char *word)
{
    double number = lf_word_number(word);
    return number > 0 ? (int)fmin(number, INT_MAX / 2.0) : 0;
}

/* These tools print two decimals or more, so a last word with fewer has lost its end. */
static bool is_cut_short(const char *word)
{
    const char *point = word ? strchr(word, '.') : NULL;
    return !point || strlen(point + 1) < 2;
}

static bool is_spoilt_number(const char *word)
{
    word += *word == '-';
    return g_ascii_isdigit(*word) || g_ascii_strcasecmp(word, "nan") == 0 ||
           g_ascii_strcasecmp(word, "inf") == 0;
}

char **lf_numeric_row(lf_log *log, const char *line, int columns)
{
    if (log->sweep.header_line == 0 || log->sweep.skipped) {
        return NULL;
    }
    g_auto(GStrv) words = lf_row_words(log, line);
    if (!lf_is_digits(words[0]) || (words[1] && !is_spoilt_number(words[1]))) {
        return NULL;
    }
    int numbers = 0;
    while (numbers < columns && !isnan(lf_word_number(words[numbers]))) {
        numbers++;
    }
    if (numbers < columns ||
        (log->line_is_open && !words[columns] && is_cut_short(words[columns - 1]))) {
        lf_log_drop_row(log, LF_DROP_DAMAGED);
        return NULL;
    }
    return g_steal_pointer(&words);
}
