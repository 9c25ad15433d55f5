/* The network interfaces of this host. */
#ifndef LINKFIT_CORE_HOST_H
#define LINKFIT_CORE_HOST_H

#include <glib.h>
#include <stdbool.h>

enum { LF_INTERFACE_TEXT_BYTES = 64 };

typedef struct {
    char name[LF_INTERFACE_TEXT_BYTES];
    char address[LF_INTERFACE_TEXT_BYTES]; /* IPv4 or IPv6 */
} lf_interface;

/* An lf_interface for each address of each interface that is up, in the kernel's order. */
GArray *lf_host_interfaces(void);
/* The one of them that has `address`, or NULL. */
const lf_interface *lf_find_interface(const GArray *interfaces, const char *address);

#endif
