/* The RoCE ports of this host, as plain data. */
#ifndef LINKFIT_BENCH_TRANSPORT_VERBS_PORTS_H
#define LINKFIT_BENCH_TRANSPORT_VERBS_PORTS_H

#include "core/error.h"

#include <stdint.h>

enum { LF_VERBS_NAME_BYTES = 64, LF_VERBS_GID_BYTES = 16 };

#define LF_VERBS_SYSFS "/sys/class/infiniband"

/* A port appears once for each of its routable RoCE v2 GIDs, those of IPv4 first, or once with
 * an empty address where it has none. */
typedef struct {
    char device[LF_VERBS_NAME_BYTES];
    int number;
    bool active;
    bool near; /* attached to a processor that this rank may run on */
    char interface[LF_VERBS_NAME_BYTES];
    char address[LF_VERBS_NAME_BYTES];
    int gid_index;
    uint8_t gid[LF_VERBS_GID_BYTES];
} lf_verbs_port;

typedef struct {
    GArray *ports;      /* lf_verbs_port, in the order of the devices' names */
    GPtrArray *defects; /* for each device that cannot be used, why, and the cure */
    bool infiniband;    /* ports were left out because they are not Ethernet */
} lf_verbs_host;

lf_verbs_host *lf_verbs_survey_host(void);
void lf_verbs_host_free(lf_verbs_host *host);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lf_verbs_host, lf_verbs_host_free)

/* A device by its name, opened; NULL with `error` set. */
struct ibv_context *lf_verbs_open_device(const char *name, GError **error);

#endif
