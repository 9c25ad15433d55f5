/* Version 1 lists servers with their devices. Version 2 and the root info file list ranks.
 * The layout before version 1 lists groups of instances, and vllm-ascend lists the devices of its
 * prefill and decode pools. */
#include "bench/rank_table/layouts.h"
#include "core/fields.h"
#include "runs/grid.h"

enum { NEWEST_MAJOR_VERSION = 2 };

typedef struct {
    lf_rank_table *table;
    GHashTable *servers; /* id -> index */
    GHashTable *ranks;
    GHashTable *slots; /* a server and a device id, as one number */
    bool ranked;
    lf_field instance;      /* the one being read */
    GHashTable *super_pods; /* id -> index */
    int super_pod;          /* the one being read */
} reader;

/* Without the spaces around it; empty where the field is absent. */
static char *trimmed(lf_field field)
{
    return g_strstrip(g_strdup(lf_field_text_or_digits(field, "")));
}

static bool says(lf_field field, const char *word)
{
    g_autofree char *text = trimmed(field);
    return g_ascii_strcasecmp(text, word) == 0;
}

static int find_server(const reader *in, const char *id)
{
    gpointer index = NULL;
    bool known = g_hash_table_lookup_extended(in->servers, id, NULL, &index);
    return known ? GPOINTER_TO_INT(index) : -1;
}

static int add_server(reader *in, const char *id, const char *address)
{
    int index = lf_rank_table_add_server(in->table, id, address);
    g_hash_table_insert(in->servers, g_strdup(id), GINT_TO_POINTER(index));
    return index;
}

static int read_rank(reader *in, lf_field field)
{
    if (!in->ranked) {
        lf_field_check(field, !field.json, "is given, but not for the first rank");
        return LF_RANK_TABLE_UNSTATED;
    }
    int rank = lf_field_int(lf_required(field), 0, LF_MAX_RANKS - 1, 0);
    lf_field_check(field, g_hash_table_add(in->ranks, GINT_TO_POINTER(rank)),
                   "rank %d is listed twice", rank);
    return rank;
}

static const char *read_address(reader *in, lf_field field)
{
    g_autofree char *text = trimmed(field);
    const char *address = NULL;
    GError *cause = NULL;
    lf_rank_table_keep_address(in->table, text, &address, &cause);
    lf_field_take_error(field, cause);
    return address;
}

static void add_device(reader *in, lf_field entry, int server, const char *address, int rank)
{
    lf_table_device device = {.server = server, .address = address, .rank = rank};
    lf_field id = lf_required(lf_member(entry, "device_id"));
    device.device_id = lf_field_int(id, 0, LF_MAX_DEVICE_ID, 0);
    size_t slot = (size_t)server * (LF_MAX_DEVICE_ID + 1) + (size_t)device.device_id;
    lf_field_check(id, g_hash_table_add(in->slots, GSIZE_TO_POINTER(slot)),
                   "device %d of server '%.64s' is listed twice", device.device_id,
                   lf_rank_table_server(in->table, server)->id);
    g_array_append_val(in->table->devices, device);
}

static void read_each(reader *in, lf_field list, void (*read)(reader *in, lf_field entry))
{
    size_t count = lf_field_length(lf_required(list));
    lf_field_check(list, count > 0, "must be a list of one or more entries");
    for (size_t i = 0; i < count && lf_document_check(list.document, NULL); i++) {
        read(in, lf_item(list, i));
    }
}

static void read_server_device(reader *in, lf_field entry)
{
    const char *address = read_address(in, lf_member(entry, "device_ip"));
    add_device(in, entry, (int)in->table->servers->len - 1, address,
               read_rank(in, lf_member(entry, "rank_id")));
}

static void read_server(reader *in, lf_field entry)
{
    lf_field id_field = lf_required(lf_member(entry, "server_id"));
    g_autofree char *id = trimmed(id_field);
    lf_field_check(id_field, find_server(in, id) < 0, "server '%.64s' is listed twice", id);
    g_autofree char *address = trimmed(lf_member(entry, "host_ip"));
    add_server(in, id, address);
    read_each(in, lf_member(entry, "device"), read_server_device);
}

static void read_super_pod_member(reader *in, lf_field entry)
{
    g_autofree char *id = trimmed(lf_member(entry, "server_id"));
    int index = find_server(in, id);
    if (lf_field_check(entry, index >= 0, "server '%.64s' is not in server_list", id)) {
        lf_table_server *server = &g_array_index(in->table->servers, lf_table_server, index);
        lf_field_check(entry, server->super_pod == LF_RANK_TABLE_UNSTATED,
                       "server '%.64s' is already in a super pod", id);
        server->super_pod = in->super_pod;
    }
}

static void read_super_pod(reader *in, lf_field entry)
{
    in->super_pod = (int)entry.index;
    read_each(in, lf_member(entry, "server_list"), read_super_pod_member);
}

/* The first IPv4 address from the first switched level outwards. The levels before it are links
 * inside the server. */
static const char *read_switched_address(reader *in, lf_field levels)
{
    bool switched = false;
    for (size_t i = 0; i < lf_field_length(levels); i++) {
        lf_field level = lf_item(levels, i);
        switched = switched || says(lf_member(level, "net_type"), "CLOS");
        lf_field list = lf_member(level, "rank_addr_list");
        for (size_t k = 0; switched && k < lf_field_length(list); k++) {
            if (says(lf_member(lf_item(list, k), "addr_type"), "IPV4")) {
                return read_address(in, lf_member(lf_item(list, k), "addr"));
            }
        }
    }
    return NULL;
}

/* Version 2 names no servers: the ranks that share their innermost network stand for one. */
static void read_listed_rank(reader *in, lf_field entry)
{
    lf_field levels = lf_member(entry, "level_list");
    g_autofree char *network = trimmed(lf_member(lf_item(levels, 0), "net_instance_id"));
    const char *id = in->ranked ? network : "";
    int server = find_server(in, id);
    const char *address = read_switched_address(in, levels);
    add_device(in, entry, server >= 0 ? server : add_server(in, id, NULL), address,
               read_rank(in, lf_member(entry, "rank_id")));
}

static void check_count(lf_field field, guint listed)
{
    int stated = lf_field_int(field, 0, LF_MAX_RANKS, (int)listed);
    lf_field_check(field, stated == (int)listed, "says %d, but the table lists %u", stated, listed);
}

static void read_servers(reader *in, lf_field root)
{
    in->ranked = true;
    read_each(in, lf_member(root, "server_list"), read_server);
    check_count(lf_member(root, "server_count"), in->table->servers->len);
    lf_field super_pods = lf_member(root, "super_pod_list");
    if (lf_field_length(super_pods) > 0) {
        read_each(in, super_pods, read_super_pod);
    }
}

static void read_ranks(reader *in, lf_field root)
{
    lf_field ranks = lf_member(root, "rank_list");
    in->ranked = lf_member(lf_item(ranks, 0), "rank_id").json != NULL;
    read_each(in, ranks, read_listed_rank);
    check_count(lf_member(root, "rank_count"), in->table->devices->len);
}

/* `owner` names the server. Where no `rank` is stated, the table's order gives it. */
static int add_device_of(reader *in, lf_field owner, lf_field entry, lf_field rank)
{
    g_autofree char *id = trimmed(lf_required(lf_member(owner, "server_id")));
    int server = find_server(in, id);
    server = server >= 0 ? server : add_server(in, id, NULL);
    int next = (int)in->table->devices->len;
    if (!rank.json) {
        lf_field_check(entry, g_hash_table_add(in->ranks, GINT_TO_POINTER(next)),
                       "has no rank_id, though other devices do");
    }
    const char *address = read_address(in, lf_member(entry, "device_ip"));
    add_device(in, entry, server, address, rank.json ? read_rank(in, rank) : next);
    return server;
}

static void read_instance_device(reader *in, lf_field entry)
{
    lf_field rank = lf_member(entry, "rank_id");
    bool is_alone = lf_field_length(lf_member(in->instance, "devices")) == 1;
    add_device_of(in, in->instance, entry,
                  !rank.json && is_alone ? lf_member(in->instance, "rank_id") : rank);
}

static void read_instance(reader *in, lf_field entry)
{
    in->instance = entry;
    read_each(in, lf_member(entry, "devices"), read_instance_device);
}

static void read_group(reader *in, lf_field entry)
{
    lf_field instances = lf_member(entry, "instance_list");
    read_each(in, instances, read_instance);
    check_count(lf_member(entry, "instance_count"), (guint)lf_field_length(instances));
}

static void read_groups(reader *in, lf_field root)
{
    in->ranked = true;
    read_each(in, lf_member(root, "group_list"), read_group);
}

static void read_pool_device(reader *in, lf_field entry)
{
    int index = add_device_of(in, entry, entry, lf_member(entry, "rank_id"));
    g_autofree char *super_pod = trimmed(lf_member(entry, "super_pod_id"));
    if (*super_pod && !g_hash_table_contains(in->super_pods, super_pod)) {
        g_hash_table_insert(in->super_pods, g_strdup(super_pod),
                            GUINT_TO_POINTER(g_hash_table_size(in->super_pods)));
    }
    if (*super_pod) {
        g_array_index(in->table->servers, lf_table_server, index).super_pod =
            GPOINTER_TO_INT(g_hash_table_lookup(in->super_pods, super_pod));
    }
}

static void read_pools(reader *in, lf_field root)
{
    in->ranked = true;
    read_each(in, lf_member(root, "prefill_device_list"), read_pool_device);
    read_each(in, lf_member(root, "decode_device_list"), read_pool_device);
}

static const struct {
    const char *key;
    void (*read)(reader *in, lf_field root);
} layouts[] = {
    {"server_list", read_servers},
    {"rank_list", read_ranks},
    {"group_list", read_groups},
    {"prefill_device_list", read_pools},
};

static void check_header(lf_field root)
{
    lf_field status = lf_member(root, "status");
    lf_field_check(status, !status.json || says(status, "completed"),
                   "must be \"completed\"; the table may be unfinished");
    lf_field version = lf_member(root, "version");
    const char *text = lf_field_text_or_digits(version, "1");
    lf_field_check(version, g_ascii_strtod(text, NULL) < NEWEST_MAJOR_VERSION + 1,
                   "%.16s is newer than the versions known here, 1 to %d", text,
                   NEWEST_MAJOR_VERSION);
}

static bool check_no_rank_is_missing(const reader *in, const char *file, GError **error)
{
    guint count = g_hash_table_size(in->ranks);
    for (guint rank = 0; rank < count; rank++) {
        if (!g_hash_table_contains(in->ranks, GUINT_TO_POINTER(rank))) {
            return lf_refuse_at(error, file, 0,
                                "rank_id %u is missing: the %u ranks must be numbered from 0", rank,
                                count);
        }
    }
    return true;
}

bool lf_rank_table_read_json(lf_rank_table *table, const char *text, const char *file,
                             GError **error)
{
    g_autoptr(lf_document) document = lf_document_parse(text, file, error);
    if (!document) {
        return false;
    }
    lf_field root = lf_document_root(document);
    size_t layout = 0;
    while (layout < G_N_ELEMENTS(layouts) && !lf_member(root, layouts[layout].key).json) {
        layout++;
    }
    if (layout == G_N_ELEMENTS(layouts)) {
        return lf_refuse_at(error, file, 0,
                            "not a rank table: it has no server_list, rank_list, group_list or "
                            "prefill_device_list");
    }
    g_autoptr(GHashTable) super_pods = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) servers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) ranks = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) slots = g_hash_table_new(NULL, NULL);
    reader in = {.table = table,
                 .servers = servers,
                 .ranks = ranks,
                 .slots = slots,
                 .super_pods = super_pods};
    check_header(root);
    layouts[layout].read(&in, root);
    return lf_document_check(document, error) && check_no_rank_is_missing(&in, file, error);
}
