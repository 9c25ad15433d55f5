#include "bench/transport/verbs/ports.h"

#include "bench/facts.h"
#include "bench/transport/verbs/advice.h"

#include <arpa/inet.h>
#include <errno.h>
#include <infiniband/verbs.h>
#include <sched.h>
#include <string.h>

typedef struct ibv_device **device_list;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(device_list, ibv_free_device_list, NULL)

static bool is_near(const char *device)
{
    g_autofree char *list = lf_read_kernel_file(LF_VERBS_SYSFS "/%s/device/local_cpulist", device);
    g_autofree lf_group *cpus = list ? lf_group_parse(list, NULL) : NULL;
    cpu_set_t allowed;
    if (!cpus || sched_getaffinity(0, sizeof allowed, &allowed) != 0) {
        return false;
    }
    for (int i = 0; i < cpus->size; i++) {
        if (cpus->ranks[i] < CPU_SETSIZE && CPU_ISSET((size_t)cpus->ranks[i], &allowed)) {
            return true;
        }
    }
    return false;
}

/* Fills in the address, unless the GID is not RoCE v2 or does not leave its link. */
static bool take_gid(lf_verbs_port *port, const struct ibv_gid_entry *entry, int family)
{
    struct in6_addr address;
    memcpy(&address, entry->gid.raw, sizeof address);
    bool ipv4 = IN6_IS_ADDR_V4MAPPED(&address);
    if (entry->gid_type != IBV_GID_TYPE_ROCE_V2 || IN6_IS_ADDR_LINKLOCAL(&address) ||
        ipv4 != (family == AF_INET)) {
        return false;
    }
    size_t start = ipv4 ? sizeof address - sizeof(struct in_addr) : 0;
    inet_ntop(family, entry->gid.raw + start, port->address, sizeof port->address);
    memcpy(port->gid, entry->gid.raw, sizeof port->gid);
    port->gid_index = (int)entry->gid_index;
    return true;
}

static void name_interface(lf_verbs_port *port)
{
    g_autofree char *name = lf_read_kernel_file(LF_VERBS_SYSFS "/%s/ports/%d/gid_attrs/ndevs/%d",
                                                port->device, port->number, port->gid_index);
    g_strlcpy(port->interface, name ? name : "", sizeof port->interface);
}

static void add_port(GArray *ports, struct ibv_context *context, lf_verbs_port port, int gid_count)
{
    static const int families[] = {AF_INET, AF_INET6};
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(struct ibv_gid_entry));
    for (int index = 0; index < gid_count; index++) {
        struct ibv_gid_entry entry;
        if (ibv_query_gid_ex(context, (uint32_t)port.number, (uint32_t)index, &entry, 0) == 0) {
            g_array_append_val(entries, entry);
        }
    }
    guint before = ports->len;
    for (size_t f = 0; f < G_N_ELEMENTS(families); f++) {
        for (guint i = 0; i < entries->len; i++) {
            if (take_gid(&port, &g_array_index(entries, struct ibv_gid_entry, i), families[f])) {
                name_interface(&port);
                g_array_append_val(ports, port);
            }
        }
    }
    if (ports->len == before) {
        name_interface(&port);
        g_array_append_val(ports, port);
    }
}

static bool add_ports(lf_verbs_host *host, struct ibv_context *context, GError **error)
{
    struct ibv_device_attr device;
    int status = ibv_query_device(context, &device);
    for (uint8_t i = 0; status == 0 && i < device.phys_port_cnt; i++) {
        lf_verbs_port port = {.number = i + 1};
        struct ibv_port_attr attributes = {0};
        status = ibv_query_port(context, (uint8_t)port.number, &attributes);
        host->infiniband |= attributes.link_layer == IBV_LINK_LAYER_INFINIBAND;
        if (attributes.link_layer == IBV_LINK_LAYER_ETHERNET) {
            g_strlcpy(port.device, ibv_get_device_name(context->device), sizeof port.device);
            port.active = attributes.state == IBV_PORT_ACTIVE;
            port.near = is_near(port.device);
            add_port(host->ports, context, port, attributes.gid_tbl_len);
        }
    }
    return status == 0 || lf_verbs_call_failed(error, status, "cannot query the RDMA device %s",
                                               ibv_get_device_name(context->device));
}

static struct ibv_device *find_device(struct ibv_device **devices, const char *name)
{
    for (; devices && *devices; devices++) {
        if (g_str_equal(ibv_get_device_name(*devices), name)) {
            return *devices;
        }
    }
    return NULL;
}

static struct ibv_context *open_device(struct ibv_device *device, GError **error)
{
    struct ibv_context *context = ibv_open_device(device);
    if (!context) {
        int code = errno;
        lf_verbs_call_failed(error, code, "cannot open the RDMA device %s",
                             ibv_get_device_name(device));
    }
    return context;
}

struct ibv_context *lf_verbs_open_device(const char *name, GError **error)
{
    g_auto(device_list) devices = ibv_get_device_list(NULL);
    struct ibv_device *device = find_device(devices, name);
    if (!device) {
        lf_fail(error, LF_RUN_FAILED, "the RDMA device %s has gone", name);
        return NULL;
    }
    return open_device(device, error);
}

static void add_device(lf_verbs_host *host, struct ibv_device *device)
{
    g_autoptr(GError) defect = NULL;
    struct ibv_context *context = open_device(device, &defect);
    if (context) {
        add_ports(host, context, &defect);
        ibv_close_device(context);
    }
    if (defect) {
        lf_note(host->defects, "%s", defect->message);
    }
}

static int compare_names(gconstpointer a, gconstpointer b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

/* The kernel's list, since the library's leaves out what it has no provider for. */
static GPtrArray *device_names(void)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) folder = g_dir_open(LF_VERBS_SYSFS, 0, NULL);
    for (const char *name = NULL; folder && (name = g_dir_read_name(folder));) {
        g_ptr_array_add(names, g_strdup(name));
    }
    g_ptr_array_sort(names, compare_names);
    return names;
}

lf_verbs_host *lf_verbs_survey_host(void)
{
    lf_verbs_host *host = g_new0(lf_verbs_host, 1);
    host->ports = g_array_new(FALSE, FALSE, sizeof(lf_verbs_port));
    host->defects = lf_notes_new();
    g_autoptr(GPtrArray) names = device_names();
    g_auto(device_list) devices = names->len > 0 ? ibv_get_device_list(NULL) : NULL;
    g_autoptr(GString) hidden = g_string_new(NULL);
    for (guint i = 0; i < names->len; i++) {
        const char *name = g_ptr_array_index(names, i);
        struct ibv_device *device = find_device(devices, name);
        if (device) {
            add_device(host, device);
        } else {
            g_string_append_printf(hidden, "%s%s", hidden->len > 0 ? ", " : "", name);
        }
    }
    if (hidden->len > 0) {
        g_ptr_array_add(host->defects, lf_verbs_explain_hidden(hidden->str));
    }
    return host;
}

void lf_verbs_host_free(lf_verbs_host *host)
{
    if (host) {
        g_array_unref(host->ports);
        g_ptr_array_unref(host->defects);
        g_free(host);
    }
}
