#include "core/error.h"

G_DEFINE_QUARK(linkfit_error, lf_error)

G_GNUC_PRINTF(3, 0)
static void set_error(GError **error, lf_status status, const char *format, va_list values)
{
    g_propagate_error(error, g_error_new_valist(LF_ERROR, (int)status, format, values));
}

bool lf_fail(GError **error, lf_status status, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    set_error(error, status, format, values);
    va_end(values);
    return false;
}

bool lf_refuse_at(GError **error, const char *file, size_t line, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    set_error(error, LF_BAD_INPUT, format, values);
    va_end(values);
    if (line) {
        g_prefix_error(error, "%s:%zu: ", file, line);
    } else {
        g_prefix_error(error, "%s: ", file);
    }
    return false;
}

bool lf_pass_on(GError **error, GError *failure)
{
    if (failure) {
        g_propagate_error(error, failure);
    }
    return !failure;
}

lf_status lf_error_status(const GError *error)
{
    return error->domain == LF_ERROR ? (lf_status)error->code : LF_RUN_FAILED;
}

GPtrArray *lf_notes_new(void)
{
    return g_ptr_array_new_with_free_func(g_free);
}

void lf_note(GPtrArray *notes, const char *format, ...)
{
    if (!notes) {
        return;
    }
    va_list values;
    va_start(values, format);
    g_autofree char *note = g_strdup_vprintf(format, values);
    va_end(values);
    if (!g_ptr_array_find_with_equal_func(notes, note, g_str_equal, NULL)) {
        g_ptr_array_add(notes, g_steal_pointer(&note));
    }
}
