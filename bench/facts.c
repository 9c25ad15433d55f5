#include "bench/facts.h"

void lf_facts_printf(GArray *facts, const char *key, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *value = g_strdup_vprintf(format, values);
    va_end(values);
    lf_facts_set(facts, key, value);
}

void lf_facts_merge(GArray *facts, const char *prefix, const GArray *from)
{
    for (guint i = 0; i < from->len; i++) {
        const lf_fact *fact = &g_array_index(from, lf_fact, i);
        g_autofree char *key = g_strconcat(prefix, fact->key, NULL);
        lf_facts_set(facts, key, fact->value);
    }
}

void lf_facts_from_environment(GArray *facts, const char *const *prefixes)
{
    g_auto(GStrv) names = g_listenv();
    for (const char *const *prefix = prefixes; *prefix; prefix++) {
        for (char **name = names; *name; name++) {
            if (g_str_has_prefix(*name, *prefix)) {
                g_autofree char *key = g_strconcat(LF_FACT_ENVIRONMENT, *name, NULL);
                lf_facts_set(facts, key, g_getenv(*name));
            }
        }
    }
}

char *lf_read_kernel_file(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *path = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? g_strstrip(text) : NULL;
}

char *lf_read_boot_id(void)
{
    char *id = lf_read_kernel_file("/proc/sys/kernel/random/boot_id");
    return id ? id : g_strdup("");
}
