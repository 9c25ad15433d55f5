#include "core/fields.h"

#include "core/bounds.h"
#include "core/file.h"
#include "core/names.h"
#include "core/units.h"

#include <math.h>

typedef struct {
    const json_t *object;
    const char *key;
} request;

struct lf_document {
    json_t *root;
    char *file; /* NULL, like `text`, for JSON made in memory */
    char *text;
    GArray *requests; /* the members asked for so far */
    GStringChunk *texts;
    GError *fault;
};

lf_document *lf_document_of(const json_t *json)
{
    lf_document *document = g_new0(lf_document, 1);
    document->root = json_incref((json_t *)json);
    document->requests = g_array_new(false, false, sizeof(request));
    document->texts = g_string_chunk_new(LF_MAX_NAME_BYTES);
    return document;
}

lf_document *lf_document_parse(const char *text, const char *file, GError **error)
{
    g_autoptr(json_t) json = lf_json_parse(text, file, error);
    if (!json) {
        return NULL;
    }
    lf_document *document = lf_document_of(json);
    document->file = g_strdup(file);
    document->text = g_strdup(text);
    return document;
}

lf_document *lf_document_load(const char *path, GError **error)
{
    g_autofree char *text = lf_read_text(path, LF_MAX_JSON_FILE_BYTES, error);
    return text ? lf_document_parse(text, path, error) : NULL;
}

void lf_document_free(lf_document *document)
{
    if (document) {
        json_decref(document->root);
        g_free(document->file);
        g_free(document->text);
        g_array_unref(document->requests);
        g_string_chunk_free(document->texts);
        g_clear_error(&document->fault);
        g_free(document);
    }
}

bool lf_document_check(const lf_document *document, GError **error)
{
    return !document->fault || lf_refuse(error, "%s", document->fault->message);
}

static void prepend_step(GString *path, const char *key, size_t index)
{
    g_autofree char *number = g_strdup_printf("%zu", index);
    g_string_prepend(path, path->len ? "." : "");
    g_string_prepend(path, key ? key : number);
}

/* Puts the way from `from` down to the container `wanted` before `path`. */
static bool prepend_route(GString *path, const json_t *from, const json_t *wanted)
{
    const char *key = NULL;
    size_t index = 0;
    const json_t *child = NULL;
    json_object_foreach ((json_t *)from, key, child) {
        if (prepend_route(path, child, wanted)) {
            prepend_step(path, key, 0);
            return true;
        }
    }
    json_array_foreach (from, index, child) {
        if (prepend_route(path, child, wanted)) {
            prepend_step(path, NULL, index);
            return true;
        }
    }
    return from == wanted;
}

void lf_field_take_error(lf_field field, GError *cause)
{
    lf_document *document = field.document;
    if (!cause || document->fault) {
        g_clear_error(&cause);
        return;
    }
    document->fault = cause;
    g_autoptr(GString) path = g_string_new("");
    if (field.parent) {
        prepend_step(path, field.key, field.index);
        prepend_route(path, document->root, field.parent);
        g_prefix_error(&document->fault, "%s: ", path->str);
    }
    if (document->file) {
        g_prefix_error(&document->fault, "%s:%zu: ", document->file,
                       lf_json_line(document->text, path->str));
    }
}

bool lf_field_check(lf_field field, bool holds, const char *format, ...)
{
    if (!holds) {
        va_list values;
        va_start(values, format);
        lf_field_take_error(field, g_error_new_valist(LF_ERROR, LF_BAD_INPUT, format, values));
        va_end(values);
    }
    return holds;
}

static lf_field child_of(lf_field parent, const json_t *json, const char *key, size_t index)
{
    return (lf_field){.document = parent.document,
                      .json = json_is_null(json) ? NULL : json,
                      .is_null = json_is_null(json),
                      .parent = parent.json,
                      .key = key,
                      .index = index};
}

/* A fault in something inside `field` is then reported at `field`. */
static lf_field emptied(lf_field field)
{
    field.json = NULL;
    field.is_null = false;
    return field;
}

static bool is_object(lf_field field)
{
    return field.json &&
           lf_field_check(field, json_is_object(field.json), "must be an object in braces");
}

lf_field lf_document_root(lf_document *document)
{
    return (lf_field){.document = document, .json = document->root};
}

lf_field lf_member(lf_field object, const char *key)
{
    if (!is_object(object)) {
        return emptied(object);
    }
    request asked = {object.json, g_string_chunk_insert_const(object.document->texts, key)};
    g_array_append_val(object.document->requests, asked);
    const json_t *value = json_object_get(object.json, key);
    if (value) {
        return child_of(object, value, asked.key, 0);
    }
    const char *const wanted[] = {key, NULL};
    const char *typed = NULL;
    json_object_foreach ((json_t *)object.json, typed, value) {
        if (lf_find_name(wanted, typed) == 0) {
            return child_of(object, value, typed, 0);
        }
    }
    return child_of(object, NULL, asked.key, 0);
}

size_t lf_field_length(lf_field list)
{
    lf_field_check(list, !list.json || json_is_array(list.json), "must be a list in brackets");
    return json_array_size(list.json);
}

lf_field lf_item(lf_field list, size_t index)
{
    return lf_field_length(list) ? child_of(list, json_array_get(list.json, index), NULL, index)
                                 : emptied(list);
}

lf_field lf_required(lf_field field)
{
    lf_field_check(field, field.json != NULL, "is missing");
    return field;
}

/* NaN for anything but a number. */
static double number_in(const json_t *json)
{
    double number = json_is_number(json) ? json_number_value(json) : NAN;
    g_autofree char *text = g_strdup(json_string_value(json));
    return !text || lf_parse_number(g_strstrip(text), &number, NULL) ? number : NAN;
}

double lf_field_number(lf_field field, double least, double most, double fallback)
{
    if (!field.json) {
        return fallback;
    }
    double number = number_in(field.json);
    bool valid = lf_field_check(field, !isnan(number), "must be a number, such as 5.5e-6") &&
                 lf_field_check(field, number >= least && number <= most, "%g is not from %g to %g",
                                number, least, most);
    return valid ? number : least;
}

int lf_field_int(lf_field field, int least, int most, int fallback)
{
    if (!field.json) {
        return fallback;
    }
    double number = number_in(field.json);
    bool valid = lf_field_check(field, number >= least && number <= most && number == floor(number),
                                "must be a whole number from %d to %d", least, most);
    return valid ? (int)number : least;
}

bool lf_field_flag(lf_field field, bool fallback)
{
    lf_field_check(field, !field.json || json_is_boolean(field.json), "must be true or false");
    return json_is_boolean(field.json) ? json_is_true(field.json) : fallback;
}

const char *lf_field_text(lf_field field, const char *fallback)
{
    lf_field_check(field, !field.json || json_is_string(field.json), "must be a text in quotes");
    return json_is_string(field.json) ? json_string_value(field.json) : fallback;
}

const char *lf_field_text_or_digits(lf_field field, const char *fallback)
{
    if (json_is_number(field.json)) {
        return g_string_chunk_insert_const(field.document->texts,
                                           lf_format_exact(json_number_value(field.json)).text);
    }
    return lf_field_text(field, fallback);
}

int lf_field_choice(lf_field field, const char *const *names, int fallback)
{
    const char *text = lf_field_text(field, NULL);
    GError *cause = NULL;
    int index = 0;
    bool known = text && lf_parse_name(names, "value", text, &index, &cause);
    lf_field_take_error(field, cause);
    return known ? index : fallback;
}

void lf_field_refuse_other_keys(lf_field object)
{
    if (!is_object(object)) {
        return;
    }
    const GArray *requests = object.document->requests;
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (guint i = 0; i < requests->len; i++) {
        request asked = g_array_index(requests, request, i);
        if (asked.object == object.json && !g_ptr_array_find(known, asked.key, NULL)) {
            g_ptr_array_add(known, (gpointer)asked.key);
        }
    }
    g_ptr_array_add(known, NULL);
    const char *const *names = (const char *const *)known->pdata;
    g_autofree bool *seen = g_new0(bool, known->len);
    const char *typed = NULL;
    const json_t *value = NULL;
    json_object_foreach ((json_t *)object.json, typed, value) {
        lf_field member = child_of(object, value, typed, 0);
        GError *cause = NULL;
        int index = 0;
        if (!lf_parse_name(names, "key", typed, &index, &cause)) {
            lf_field_take_error(member, cause);
            return;
        }
        lf_field_check(member, !seen[index], "%s is given twice", names[index]);
        seen[index] = true;
    }
}
