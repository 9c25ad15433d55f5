#include "core/fields.h"

#include "core/names.h"
#include "core/units.h"

#include <math.h>
#include <string.h>

lf_fields lf_fields_open(const json_t *json, const char *parent_path, const char *key)
{
    lf_fields fields = {.json = json, .known = g_ptr_array_new()};
    g_snprintf(fields.path, sizeof fields.path, "%s%s%s", parent_path, key, *key ? "." : "");
    return fields;
}

void lf_fields_close(lf_fields *fields)
{
    g_clear_pointer(&fields->known, g_ptr_array_unref);
}

json_t *lf_fields_get(lf_fields *fields, const char *key)
{
    g_ptr_array_add(fields->known, (gpointer)key);
    json_t *value = json_object_get(fields->json, key);
    if (value) {
        return value;
    }
    const char *const wanted[] = {key, NULL};
    const char *typed = NULL;
    json_object_foreach ((json_t *)fields->json, typed, value) {
        if (lf_find_name(wanted, typed) == 0) {
            return value;
        }
    }
    return NULL;
}

bool lf_fields_refuse(const lf_fields *fields, const char *key, GError **error, const char *format,
                      ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *cause = g_strdup_vprintf(format, values);
    va_end(values);
    return lf_refuse(error, "%s%s: %s", fields->path, key, cause);
}

static const json_t *stated(lf_fields *fields, const char *key)
{
    const json_t *value = lf_fields_get(fields, key);
    return json_is_null(value) ? NULL : value;
}

bool lf_fields_number(lf_fields *fields, const char *key, double least, double most, double *number,
                      GError **error)
{
    const json_t *value = stated(fields, key);
    if (!value) {
        return true;
    }
    *number = json_number_value(value);
    if (!json_is_number(value) &&
        !(json_is_string(value) && lf_parse_number(json_string_value(value), number, NULL))) {
        return lf_fields_refuse(fields, key, error, "this must be a number, such as 5.5e-6");
    }
    return (*number >= least && *number <= most) ||
           lf_fields_refuse(fields, key, error, "%g is not from %g to %g", *number, least, most);
}

bool lf_fields_int(lf_fields *fields, const char *key, int least, int most, int *integer,
                   GError **error)
{
    double number = *integer;
    if (!lf_fields_number(fields, key, least, most, &number, error)) {
        return false;
    }
    *integer = (int)number;
    return number == floor(number) ||
           lf_fields_refuse(fields, key, error, "%g is not a whole number", number);
}

bool lf_fields_flag(lf_fields *fields, const char *key, bool *flag, GError **error)
{
    const json_t *value = stated(fields, key);
    if (value && !json_is_boolean(value)) {
        return lf_fields_refuse(fields, key, error, "this must be true or false");
    }
    *flag = value ? json_is_true(value) : *flag;
    return true;
}

bool lf_fields_text(lf_fields *fields, const char *key, const char **text, GError **error)
{
    const json_t *value = stated(fields, key);
    if (value && !json_is_string(value)) {
        return lf_fields_refuse(fields, key, error, "this must be a text in quotes");
    }
    *text = value ? json_string_value(value) : *text;
    return true;
}

bool lf_fields_choice(lf_fields *fields, const char *key, const char *const *names, int *index,
                      GError **error)
{
    const char *text = NULL;
    if (!lf_fields_text(fields, key, &text, error)) {
        return false;
    }
    if (text && !lf_parse_name(names, "value", text, index, error)) {
        g_prefix_error(error, "%s%s: ", fields->path, key);
        return false;
    }
    return true;
}

bool lf_fields_finish(lf_fields *fields, GError **error)
{
    if (fields->json && !json_is_null(fields->json) && !json_is_object(fields->json)) {
        return lf_refuse(error, "%.*s: this must be an object in braces",
                         (int)strlen(fields->path) - 1, fields->path);
    }
    g_ptr_array_add(fields->known, NULL);
    const char *const *known = (const char *const *)fields->known->pdata;
    g_autofree bool *seen = g_new0(bool, fields->known->len);
    const char *typed = NULL;
    const json_t *value = NULL;
    json_object_foreach ((json_t *)fields->json, typed, value) {
        int index = 0;
        if (!lf_parse_name(known, "key", typed, &index, error)) {
            g_prefix_error(error, "%s%s: ", fields->path, typed);
            return false;
        }
        if (seen[index]) {
            return lf_fields_refuse(fields, typed, error, "%s is given twice", known[index]);
        }
        seen[index] = true;
    }
    return true;
}
