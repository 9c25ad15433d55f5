#include "cli/calibrate/environment.h"

#include "core/host.h"

#include <string.h>

/* Container networks, which have the same address on every host. */
#define BRIDGE_NAMES "^(docker|br-|virbr|cni|flannel|podman)"

static char **set_default(char **environment, const char *name, const char *value)
{
    return g_environ_setenv(environment, name, value, false);
}

char **lf_environ_name_interface(char **environment, const char *interface)
{
    g_autofree char *exactly = g_strconcat("=", interface, NULL);
    environment = set_default(environment, "HCCL_SOCKET_IFNAME", exactly);
    return set_default(environment, "NCCL_SOCKET_IFNAME", exactly);
}

/* HCCL and NCCL take a list of prefixes, or after "=" of whole names. A list that starts with "^"
 * only rules interfaces out, and matches none here. */
static bool is_listed(const char *name, const char *list)
{
    bool whole = list[0] == '=';
    g_auto(GStrv) entries = g_strsplit(list + whole, ",", -1);
    for (char **entry = entries; *entry && list[0] != '^'; entry++) {
        if (whole ? g_str_equal(name, *entry) : **entry && g_str_has_prefix(name, *entry)) {
            return true;
        }
    }
    return false;
}

/* The one that the user has chosen for the collective library, or NULL. */
static const char *library_interface(char **environment, const GArray *interfaces)
{
    const lf_interface *owner =
        lf_find_interface(interfaces, g_environ_getenv(environment, "HCCL_IF_IP"));
    const char *list = g_environ_getenv(environment, "HCCL_SOCKET_IFNAME");
    list = list ? list : g_environ_getenv(environment, "NCCL_SOCKET_IFNAME");
    for (guint i = 0; !owner && list && i < interfaces->len; i++) {
        const lf_interface *each = &g_array_index(interfaces, lf_interface, i);
        owner = is_listed(each->name, list) ? each : NULL;
    }
    return owner ? owner->name : NULL;
}

/* "lo" and the bridges, or NULL where there is no bridge. */
static char *list_bridges(const GArray *interfaces)
{
    g_autoptr(GPtrArray) names = lf_notes_new();
    lf_note(names, "lo");
    for (guint i = 0; i < interfaces->len; i++) {
        const char *name = g_array_index(interfaces, lf_interface, i).name;
        if (g_regex_match_simple(BRIDGE_NAMES, name, G_REGEX_RAW, 0)) {
            lf_note(names, "%s", name);
        }
    }
    bool any = names->len > 1;
    g_ptr_array_add(names, NULL);
    return any ? g_strjoinv(",", (char **)names->pdata) : NULL;
}

static bool mentions(const char *const *words, const char *text)
{
    while (*words && !strstr(*words, text)) {
        words++;
    }
    return *words != NULL;
}

/* Left alone, Open MPI tries every interface, and hangs on a bridge. */
static char **choose_interface(char **environment, const char *interface, const char *const *passed)
{
    static const char *const layers[] = {"btl_tcp_if_", "oob_tcp_if_"};
    g_autoptr(GArray) interfaces = lf_host_interfaces();
    g_autofree char *bridges = list_bridges(interfaces);
    interface = interface ? interface : library_interface(environment, interfaces);
    for (size_t i = 0; i < G_N_ELEMENTS(layers) && (interface || bridges); i++) {
        if (!mentions(passed, layers[i]) &&
            !mentions((const char *const *)environment, layers[i])) {
            g_autofree char *name =
                g_strconcat("OMPI_MCA_", layers[i], interface ? "include" : "exclude", NULL);
            environment = set_default(environment, name, interface ? interface : bridges);
        }
    }
    return environment;
}

char **lf_environ_for_open_mpi(char **environment, bool other_hosts, const char *interface,
                               const char *const *passed)
{
    environment = set_default(environment, "OMPI_ALLOW_RUN_AS_ROOT", "1");
    environment = set_default(environment, "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1");
    return other_hosts ? choose_interface(environment, interface, passed) : environment;
}

/* Those that name this host's own address or devices stay here. */
void lf_forward_environment(char *const *environment, GPtrArray *words)
{
    static const char needed[] =
        "^(?!HCCL_IF_IP=|HCCL_LOGIC_SUPERPOD_ID=|PTO_ROCE_LOCAL_IP=|\\w+_VISIBLE_DEVICES=)"
        "(LD_LIBRARY_PATH|(ASCEND|HCCL|NCCL|CUDA|PTO_ROCE|IBV)_\\w+)=";
    for (char *const *entry = environment; *entry; entry++) {
        if (g_regex_match_simple(needed, *entry, G_REGEX_RAW, 0)) {
            g_ptr_array_add(words, g_strdup("-x"));
            g_ptr_array_add(words, g_strndup(*entry, strcspn(*entry, "=")));
        }
    }
}
