#include "core/json.h"

#include "core/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char BLANKS[] = " \t\r\n";

/* The value that starts at `*at`, which moves past it and the separator after it. */
static json_t *take_value(const char **at)
{
    json_error_t end;
    json_t *value = json_loads(*at, JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &end);
    *at += end.position;
    *at += strspn(*at, " \t\r\n:,");
    return value;
}

/* The length of what JSON lacks at `at`: a comment, a code fence, or a number of Python's. */
static size_t foreign_length(const char *at)
{
    static const char *const words[] = {"-Infinity", "Infinity", "NaN"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (strncmp(at, words[i], strlen(words[i])) == 0) {
            return strlen(words[i]);
        }
    }
    return strncmp(at, "//", 2) == 0 || strncmp(at, "```", 3) == 0 ? strcspn(at, "\n") : 0;
}

char *lf_json_plain(const char *text)
{
    char *plain = g_strdup(text);
    for (const char *at = text; *at;) {
        if (*at == '"') {
            json_decref(take_value(&at));
            continue;
        }
        size_t length = strchr("-IN/`", *at) ? foreign_length(at) : 0;
        char *blanked = memset(plain + (at - text), ' ', length);
        if (length && *at != '/' && *at != '`') {
            blanked[0] = blanked[1] = '"';
        }
        at += MAX(length, 1);
    }
    return plain;
}

json_t *lf_json_parse(const char *text, const char *file, GError **error)
{
    json_error_t failure;
    json_t *json = json_loads(text, JSON_REJECT_DUPLICATES, &failure);
    if (json) {
        return json;
    }
    g_autofree char *plain = lf_json_plain(text);
    if (!*g_strchomp(plain)) {
        lf_refuse_at(error, file, 0, "the file is empty");
        return NULL;
    }
    json = json_loads(plain, JSON_REJECT_DUPLICATES, &failure);
    if (!json) {
        lf_refuse_at(error, file, (size_t)MAX(failure.line, 0), "not valid JSON: %s", failure.text);
    }
    return json;
}

/* jansson keeps no positions, but it tells where a value ends. So the child `step` of an object or
 * a list is found by reading the children before it. NULL where there is none. */
static const char *find_child(const char *container, const char *step)
{
    if (*container != '{' && *container != '[') {
        return NULL;
    }
    const char *at = container + 1 + strspn(container + 1, BLANKS);
    for (int index = 0;; index++) {
        g_autoptr(json_t) key = *container == '{' ? take_value(&at) : json_sprintf("%d", index);
        const char *child = at;
        g_autoptr(json_t) value = key ? take_value(&at) : NULL;
        if (!value || g_strcmp0(json_string_value(key), step) == 0) {
            return value ? child : NULL;
        }
    }
}

size_t lf_json_line(const char *text, const char *path)
{
    g_autofree char *plain = lf_json_plain(text);
    g_auto(GStrv) steps = g_strsplit(path, ".", -1);
    const char *at = plain + strspn(plain, BLANKS);
    const char *child = NULL;
    for (char **step = steps; *step && (child = find_child(at, *step)); step++) {
        at = child;
    }
    size_t line = 1;
    for (const char *before = plain; before < at; before++) {
        line += *before == '\n';
    }
    return line;
}

static void append_scalar(GString *out, const json_t *json)
{
    if (json_is_real(json)) {
        lf_label number = lf_format_exact(json_real_value(json));
        g_string_append_printf(out, strpbrk(number.text, ".e") ? "%s" : "%s.0", number.text);
        return;
    }
    char *dumped = json_dumps(json, JSON_ENCODE_ANY);
    g_string_append(out, dumped ? dumped : "null");
    free(dumped);
}

static bool is_number_list(const json_t *json)
{
    size_t index = 0;
    const json_t *item = NULL;
    json_array_foreach (json, index, item) {
        if (!json_is_number(item) && !json_is_null(item)) {
            return false;
        }
    }
    return json_is_array(json);
}

/* jansson prints 0.7 as 0.69999999999999996, and a list one number a line. People read and edit
 * profiles, so each number gets its shortest form and a list of numbers gets one line. */
static void append_value(GString *out, json_t *json, int indent)
{
    size_t count = json_array_size(json) + json_object_size(json);
    if (count == 0) {
        append_scalar(out, json);
        return;
    }
    bool one_line = is_number_list(json);
    void *member = json_object_iter(json);
    g_string_append_c(out, member ? '{' : '[');
    for (size_t i = 0; i < count; i++, member = json_object_iter_next(json, member)) {
        if (one_line) {
            g_string_append(out, i ? ", " : "");
        } else {
            g_string_append_printf(out, "%s\n%*s", i ? "," : "", indent + 2, "");
        }
        if (member) {
            g_autoptr(json_t) key = json_string(json_object_iter_key(member));
            append_scalar(out, key);
            g_string_append(out, ": ");
        }
        append_value(out, member ? json_object_iter_value(member) : json_array_get(json, i),
                     indent + 2);
    }
    if (!one_line) {
        g_string_append_printf(out, "\n%*s", indent, "");
    }
    g_string_append_c(out, json_is_object(json) ? '}' : ']');
}

char *lf_json_format(const json_t *json)
{
    GString *text = g_string_new("");
    append_value(text, (json_t *)json, 0);
    return g_string_free(g_string_append_c(text, '\n'), false);
}

json_t *lf_json_number(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

json_t *lf_json_text(const char *text)
{
    if (!text) {
        return json_null();
    }
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

json_t *lf_json_texts(const GPtrArray *texts)
{
    json_t *array = json_array();
    for (guint i = 0; texts && i < texts->len; i++) {
        json_array_append_new(array, lf_json_text(texts->pdata[i]));
    }
    return array;
}
