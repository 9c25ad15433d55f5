#include "core/host.h"

#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <string.h>

GArray *lf_host_interfaces(void)
{
    GArray *interfaces = g_array_new(false, false, sizeof(lf_interface));
    struct ifaddrs *all = NULL;
    getifaddrs(&all);
    for (const struct ifaddrs *each = all; each; each = each->ifa_next) {
        lf_interface found = {0};
        if (each->ifa_addr && (each->ifa_flags & IFF_UP) &&
            getnameinfo(each->ifa_addr, sizeof(struct sockaddr_in6), found.address,
                        sizeof found.address, NULL, 0, NI_NUMERICHOST) == 0) {
            g_strlcpy(found.name, each->ifa_name, sizeof found.name);
            g_array_append_val(interfaces, found);
        }
    }
    freeifaddrs(all);
    return interfaces;
}

const lf_interface *lf_find_interface(const GArray *interfaces, const char *address)
{
    for (guint i = 0; address && i < interfaces->len; i++) {
        const lf_interface *each = &g_array_index(interfaces, lf_interface, i);
        /* A link-local address ends with its scope, as in "fe80::1%eth0". */
        size_t length = strcspn(each->address, "%");
        if (length == strcspn(address, "%") &&
            g_ascii_strncasecmp(each->address, address, length) == 0) {
            return each;
        }
    }
    return NULL;
}
