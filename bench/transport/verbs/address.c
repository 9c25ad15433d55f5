#include "bench/transport/verbs/address.h"

#include "bench/rank_table/rank_table.h"
#include "bench/transport/verbs/topology.h"
#include "core/bounds.h"
#include "core/file.h"

#include <arpa/inet.h>
#include <string.h>

typedef struct {
    const lf_verbs_settings *settings;
    const lf_verbs_host *host;
} search;

/* Gives the name of a port; NULL where it has no answer, or with `error` set. */
typedef char *source_reader(const search *in, GError **error);

static const lf_verbs_port *port_at(const lf_verbs_host *host, guint index)
{
    return &g_array_index(host->ports, lf_verbs_port, index);
}

char *lf_verbs_port_label(const lf_verbs_port *port)
{
    return g_strdup_printf("%s:%d (%s)", port->device, port->number,
                           *port->address ? port->address : "no address");
}

static bool is_usable(const lf_verbs_port *port)
{
    return port->active && *port->address;
}

static bool is_called(const lf_verbs_port *port, const char *name)
{
    uint8_t gid[LF_VERBS_GID_BYTES];
    if (inet_pton(AF_INET6, name, gid) == 1) {
        return *port->address && memcmp(gid, port->gid, sizeof gid) == 0;
    }
    g_autofree char *numbered = g_strdup_printf("%s:%d", port->device, port->number);
    return *name && (g_str_equal(name, port->address) || g_str_equal(name, port->interface) ||
                     g_str_equal(name, port->device) || g_str_equal(name, numbered));
}

/* A usable port of that name, or else any of that name. */
static const lf_verbs_port *find_port(const lf_verbs_host *host, const char *name)
{
    const lf_verbs_port *found = NULL;
    for (guint i = 0; i < host->ports->len; i++) {
        const lf_verbs_port *port = port_at(host, i);
        if (is_called(port, name) && (!found || (is_usable(port) && !is_usable(found)))) {
            found = port;
        }
    }
    return found;
}

static int device_id(const search *in)
{
    const lf_verbs_rank *who = &in->settings->who;
    return who->device_id >= 0 ? who->device_id : who->local_rank;
}

static char *take_turn(const search *in, const GPtrArray *names)
{
    if (names->len == 0) {
        return NULL;
    }
    return g_strdup(g_ptr_array_index(names, (guint)in->settings->who.local_rank % names->len));
}

/* One command line goes to every host, so the list may hold other hosts' ports too. */
static char *read_flag(const search *in, G_GNUC_UNUSED GError **error)
{
    if (!in->settings->ports) {
        return NULL;
    }
    g_auto(GStrv) names = g_strsplit_set(in->settings->ports, ", ", -1);
    g_autoptr(GPtrArray) here = g_ptr_array_new();
    for (char **name = names; *name; name++) {
        if (find_port(in->host, *name)) {
            g_ptr_array_add(here, *name);
        }
    }
    return here->len > 0 ? take_turn(in, here) : g_strdup(in->settings->ports);
}

/* A table of several servers lists a device id once for each, so this host's own comes first. */
static char *read_root_info(const search *in, GError **error)
{
    g_autoptr(lf_rank_table) table = lf_rank_table_load(in->settings->root_info.path, error);
    const char *address = NULL;
    for (guint i = 0; table && i < table->devices->len; i++) {
        const lf_table_device *device = lf_rank_table_device(table, i);
        if (device->device_id == device_id(in) && device->address &&
            (!address || find_port(in->host, device->address))) {
            address = device->address;
        }
    }
    return g_strdup(address);
}

static bool has_address(const char *name, const void *host)
{
    const lf_verbs_port *port = find_port(host, name);
    return port && *port->address;
}

static char *read_topology(const search *in, GError **error)
{
    const char *path = in->settings->topology.path;
    g_autofree char *text = lf_read_text(path, LF_MAX_JSON_FILE_BYTES, error);
    g_autoptr(lf_verbs_topology) topology =
        text ? lf_verbs_topology_parse(text, path, in->settings->pci_folder, error) : NULL;
    if (!topology) {
        return NULL;
    }
    return g_strdup(lf_verbs_topology_adapter(topology, device_id(in), has_address, in->host));
}

static char *read_local_ip(const search *in, G_GNUC_UNUSED GError **error)
{
    return in->settings->local_ip ? g_strstrip(g_strdup(in->settings->local_ip)) : NULL;
}

static char *read_ips(const search *in, GError **error)
{
    const lf_verbs_settings *settings = in->settings;
    if (!settings->ips) {
        return NULL;
    }
    return lf_verbs_entry_for_rank("PTO_ROCE_IPS", settings->ips, &settings->who, error);
}

static bool is_first_of_its_port(const lf_verbs_host *host, guint index)
{
    const lf_verbs_port *port = port_at(host, index);
    return index == 0 || port_at(host, index - 1)->number != port->number ||
           !g_str_equal(port_at(host, index - 1)->device, port->device);
}

static char *read_nearest(const search *in, G_GNUC_UNUSED GError **error)
{
    g_autoptr(GPtrArray) near = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) far = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < in->host->ports->len; i++) {
        const lf_verbs_port *port = port_at(in->host, i);
        if (is_usable(port) && is_first_of_its_port(in->host, i)) {
            g_ptr_array_add(port->near ? near : far,
                            g_strdup_printf("%s:%d", port->device, port->number));
        }
    }
    return take_turn(in, near->len > 0 ? near : far);
}

static char *describe_port(const lf_verbs_port *port)
{
    if (!port->active) {
        return g_strdup_printf("port %s:%d is down: check its cable, and bring its interface up",
                               port->device, port->number);
    }
    if (!*port->address) {
        return g_strdup_printf("port %s:%d has no RoCE v2 GID: give its interface an IP address, "
                               "and enable RoCE v2 on the adapter",
                               port->device, port->number);
    }
    return g_strdup_printf("port %s:%d has %s", port->device, port->number, port->address);
}

/* What cannot be opened comes first: the port that the user means is most likely there. */
static char *describe_host(const lf_verbs_host *host)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < host->defects->len; i++) {
        const char *defect = g_ptr_array_index(host->defects, i);
        g_string_append_printf(text, "%s%s", text->len > 0 ? "; " : "", defect);
    }
    for (guint i = 0; i < host->ports->len; i++) {
        g_autofree char *state = describe_port(port_at(host, i));
        g_string_append_printf(text, "%s%s", text->len > 0 ? "; " : "", state);
    }
    return g_string_free(text, FALSE);
}

static bool take_port(const lf_verbs_host *host, const char *name, const char *source,
                      lf_verbs_choice *choice, GError **error)
{
    const lf_verbs_port *port = find_port(host, name);
    if (port && is_usable(port)) {
        *choice = (lf_verbs_choice){.port = *port, .source = source};
        return true;
    }
    g_autofree char *state = port ? describe_port(port) : describe_host(host);
    if (port) {
        return lf_fail(error, LF_RUN_FAILED, "%s gives '%s', but %s", source, name, state);
    }
    return lf_fail(error, LF_RUN_FAILED,
                   "%s gives '%.200s', which is no port or RoCE v2 GID of this host; choose one "
                   "with --roce-address. Here, %s",
                   source, name, state);
}

typedef struct {
    const char *name;
    source_reader *read;
    const lf_verbs_file *file;
} source;

static char *consult(const source *from, const search *in, GPtrArray *warnings, GError **error)
{
    if (!from->file) {
        return from->read(in, error);
    }
    if (!from->file->required && !g_file_test(from->file->path, G_FILE_TEST_EXISTS)) {
        return NULL;
    }
    g_autoptr(GError) cause = NULL;
    char *name = from->read(in, &cause);
    if (!name && !cause) {
        lf_refuse_at(&cause, from->file->path, 0, "no RoCE address for NPU %d", device_id(in));
    }
    if (cause && from->file->required) {
        g_propagate_error(error, g_steal_pointer(&cause));
    } else if (cause) {
        lf_note(warnings, "%s; the port is chosen without that file", cause->message);
    }
    return name;
}

bool lf_verbs_choose_port(const lf_verbs_settings *settings, const lf_verbs_host *host,
                          lf_verbs_choice *choice, GPtrArray *warnings, GError **error)
{
    const source sources[] = {
        {"--roce-address", read_flag, NULL},
        {settings->root_info.path, read_root_info, &settings->root_info},
        {settings->topology.path, read_topology, &settings->topology},
        {"PTO_ROCE_LOCAL_IP", read_local_ip, NULL},
        {"PTO_ROCE_IPS", read_ips, NULL},
        {"the nearest active port", read_nearest, NULL},
    };
    search in = {settings, host};
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
        g_autoptr(GError) cause = NULL;
        g_autofree char *name = consult(&sources[i], &in, warnings, &cause);
        if (cause) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
        if (name) {
            return take_port(host, name, sources[i].name, choice, error);
        }
    }
    g_autofree char *state = describe_host(host);
    return lf_fail(error, LF_RUN_FAILED, "no RoCE port can be used: %s", state);
}
