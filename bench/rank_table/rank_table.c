#include "bench/rank_table/rank_table.h"

#include "bench/rank_table/layouts.h"
#include "core/bounds.h"
#include "core/file.h"

#include <string.h>

int lf_rank_table_add_server(lf_rank_table *table, const char *id, const char *address)
{
    lf_table_server server = {
        .id = g_string_chunk_insert(table->texts, id),
        .address = address && *address ? g_string_chunk_insert(table->texts, address) : NULL,
        .super_pod = LF_RANK_TABLE_UNSTATED,
    };
    g_array_append_val(table->servers, server);
    return (int)table->servers->len - 1;
}

bool lf_rank_table_keep_address(lf_rank_table *table, const char *text, const char **address,
                                GError **error)
{
    if (!text || !*text) {
        *address = NULL;
        return true;
    }
    if (!g_hostname_is_ip_address(text)) {
        return lf_refuse(error, "'%.64s' is not an IP address", text);
    }
    *address = g_string_chunk_insert(table->texts, text);
    return true;
}

static int compare_devices(gconstpointer left, gconstpointer right)
{
    const lf_table_device *a = left;
    const lf_table_device *b = right;
    return a->rank != b->rank ? a->rank - b->rank : a->device_id - b->device_id;
}

lf_rank_table *lf_rank_table_parse(const char *text, const char *file, GError **error)
{
    g_autoptr(lf_rank_table) table = g_new0(lf_rank_table, 1);
    table->devices = g_array_new(FALSE, FALSE, sizeof(lf_table_device));
    table->servers = g_array_new(FALSE, FALSE, sizeof(lf_table_server));
    table->texts = g_string_chunk_new(LF_MAX_NAME_BYTES);

    char first = text[strspn(text, " \t\r\n")];
    bool is_json = first == '{' || first == '[' || first == '/';
    bool read = is_json ? lf_rank_table_read_json(table, text, file, error)
                        : lf_rank_table_read_hccn(table, text, file, error);
    if (!read) {
        return NULL;
    }
    g_array_sort(table->devices, compare_devices);
    table->ranked = lf_rank_table_device(table, 0)->rank != LF_RANK_TABLE_UNSTATED;
    return g_steal_pointer(&table);
}

lf_rank_table *lf_rank_table_load(const char *path, GError **error)
{
    g_autofree char *text = lf_read_text(path, LF_MAX_JSON_FILE_BYTES, error);
    return text ? lf_rank_table_parse(text, path, error) : NULL;
}

void lf_rank_table_free(lf_rank_table *table)
{
    if (table) {
        g_array_unref(table->devices);
        g_array_unref(table->servers);
        g_string_chunk_free(table->texts);
        g_free(table);
    }
}
