/* Which die a rank has, and which links join it to the others. */
#include "bench/transport/accelerator/ascend/ascend.h"

#include <string.h>

enum {
    A3_DIES_PER_BOARD = 2,
    MOST_DEVICES = 64,
    NO_SERVER_ID = 0x3ff, /* what the driver reports outside a super pod */
    NAME_BYTES = 256,
};

bool lf_ascend_is_a3(const lf_ascend *ascend)
{
    return strstr(ascend->soc, "Ascend910_93") != NULL;
}

static bool is_a2(const lf_ascend *ascend)
{
    return strstr(ascend->soc, "Ascend910B") != NULL;
}

/* A container numbers its devices from 0, but their files keep the physical ids. */
static int nth_device_file(int logical_id)
{
    int seen = 0;
    for (int id = 0; id < MOST_DEVICES; id++) {
        g_autofree char *path = g_strdup_printf("/dev/davinci%d", id);
        if (g_file_test(path, G_FILE_TEST_EXISTS) && seen++ == logical_id) {
            return id;
        }
    }
    return logical_id;
}

/* Both calls take the visible number, despite the second one's name. */
static bool ask_physical_id(const lf_ascend *ascend, int device, int32_t *id)
{
    return LF_ACL_ANSWERS(ascend, aclrtGetPhyDevIdByUserDevId, device, id) ||
           LF_ACL_ANSWERS(ascend, aclrtGetPhyDevIdByLogicDevId, device, id);
}

int lf_ascend_physical_id(void *state, int device)
{
    int32_t id = 0;
    if (ask_physical_id(state, device, &id)) {
        return id;
    }
    return nth_device_file(lf_visible_device(LF_ASCEND_VISIBLE_VARIABLE, device));
}

static bool ask_links(lf_ascend *ascend, int other_physical_id, uint64_t *links)
{
    for (int other = 0; other < ascend->devices; other++) {
        if (lf_ascend_physical_id(ascend, other) == other_physical_id) {
            return LF_ACL_ANSWERS(ascend, aclrtGetDevicesTopo, (uint32_t)ascend->device,
                                  (uint32_t)other, links) &&
                   *links != 0;
        }
    }
    return false;
}

lf_link_type lf_ascend_link(void *state, int physical_id, int other_physical_id)
{
    lf_ascend *ascend = state;
    uint64_t links = 0;
    bool on_board = false;
    if (ask_links(ascend, other_physical_id, &links)) {
        on_board = links & ACL_RT_DEVS_TOPOLOGY_SIO;
    } else if (lf_ascend_is_a3(ascend)) {
        on_board = physical_id / A3_DIES_PER_BOARD == other_physical_id / A3_DIES_PER_BOARD;
    } else {
        return LF_LINK_UNKNOWN;
    }
    return on_board ? LF_LINK_ON_BOARD : LF_LINK_BETWEEN_BOARDS;
}

/* Where a rank stands, as far as HCCL's choice between HCCS and RoCE goes. */
typedef struct {
    char host[NAME_BYTES];
    bool roce_only;
    bool in_pod; /* the three below are known */
    int64_t pod;
    int64_t server;
    char logical_pod[NAME_BYTES];
    char boot[NAME_BYTES];
} position;

static void find_position(const lf_ascend *ascend, const lf_job *job, position *own)
{
    const char *logical_pod = g_getenv(LF_POD_VARIABLE);
    g_autofree char *boot = lf_read_boot_id();
    uint32_t device = (uint32_t)ascend->device;
    bool answered =
        lf_ascend_is_a3(ascend) &&
        LF_ACL_ANSWERS(ascend, aclrtGetDeviceInfo, device, ACL_DEV_ATTR_SUPER_POD_ID, &own->pod) &&
        LF_ACL_ANSWERS(ascend, aclrtGetDeviceInfo, device, ACL_DEV_ATTR_SUPER_POD_SERVER_ID,
                       &own->server);

    g_strlcpy(own->host, job->host, sizeof own->host);
    g_strlcpy(own->logical_pod, logical_pod ? logical_pod : "", sizeof own->logical_pod);
    g_strlcpy(own->boot, boot, sizeof own->boot);
    own->in_pod = answered && own->server != NO_SERVER_ID;
    own->roce_only = is_a2(ascend) || (answered && !own->in_pod) ||
                     (lf_ascend_is_a3(ascend) && lf_hccl_avoids_hccs());
}

static const char *network_between(const position *a, const position *b)
{
    if (a->roce_only || b->roce_only || !g_str_equal(a->logical_pod, b->logical_pod)) {
        return LF_NETWORK_ROCE;
    }
    if (!a->in_pod || !b->in_pod) {
        return LF_NETWORK_UNKNOWN;
    }
    return a->pod == b->pod ? LF_NETWORK_SUPER_POD : LF_NETWORK_ROCE;
}

/* Servers that were never set up as a super pod may have equal ids, and logical pods part them.
 * Those that the bench gives would also part two containers, which share a kernel. */
static bool is_same_server(const position *a, const position *b)
{
    bool parted = g_str_has_prefix(a->logical_pod, LF_OWN_POD_PREFIX)
                      ? !g_str_equal(a->boot, b->boot)
                      : !g_str_equal(a->logical_pod, b->logical_pod);
    return a->in_pod && b->in_pod && a->pod == b->pod && a->server == b->server && !parted;
}

/* Leaves `network` NULL where all ranks are on one host. */
static bool classify_network(const position *all, int ranks, const char **network, GError **error)
{
    for (const position *a = all; a < all + ranks; a++) {
        for (const position *b = a + 1; b < all + ranks; b++) {
            if (g_str_equal(a->host, b->host)) {
                continue;
            }
            if (is_same_server(a, b)) {
                return lf_refuse(error,
                                 "%s and %s report the same super pod and server id, so links "
                                 "inside a server would count as links between servers: run one "
                                 "container a server, or give each server its own id (npu-smi "
                                 "info -t spod-info -i 0 -c 0)",
                                 a->host, b->host);
            }
            const char *here = network_between(a, b);
            *network = !*network || g_str_equal(*network, here) ? here : LF_NETWORK_MIXED;
        }
    }
    return true;
}

static bool is_known_network(const char *name)
{
    return g_str_equal(name, LF_NETWORK_ROCE) || g_str_equal(name, LF_NETWORK_SUPER_POD);
}

/* Hosts take the nodes of the grid in the order of their lowest ranks. Where the grid has both
 * networks, that order must put each pair of servers on the tier that joins them. */
static bool check_pods(const lf_profile *profile, const position *all, int ranks, GError **error)
{
    const lf_grid *grid = &profile->grid;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    for (const position *each = all; each < all + ranks; each++) {
        if (g_hash_table_add(seen, (gpointer)each->host)) {
            g_ptr_array_add(nodes, (gpointer)each);
        }
    }
    int slots = lf_grid_ranks_per_node(grid);
    int count = MIN((int)nodes->len, lf_grid_ranks(grid) / slots);
    for (int i = 0; i < count; i++) {
        for (int j = i + 1; j < count; j++) {
            const position *a = nodes->pdata[i];
            const position *b = nodes->pdata[j];
            const char *tier = profile->tiers[lf_grid_tier(grid, i * slots, j * slots)].name;
            const char *network = network_between(a, b);
            if (is_known_network(tier) && is_known_network(network) &&
                !g_str_equal(tier, network)) {
                return lf_refuse(error,
                                 "%s and %s are joined by %s, but fall on the tier %s of the grid "
                                 "%s: list the hosts pod by pod, and derive a profile whose grid "
                                 "has as many in a pod as the job",
                                 a->host, b->host, network, tier, lf_grid_label(grid).text);
            }
        }
    }
    return true;
}

static void record_network(const lf_job *job, const char *network, GArray *facts)
{
    lf_facts_set(facts, LF_FACT_NETWORK, network);
    if (job->rank != 0) {
        return;
    }
    if (g_str_equal(network, LF_NETWORK_UNKNOWN)) {
        lf_note(job->warnings, "this CANN does not say whether the servers share a super pod, so "
                               "the links between them may be HCCS or RoCE");
    } else if (g_str_equal(network, LF_NETWORK_MIXED)) {
        lf_note(job->warnings, "some servers are joined by HCCS and others by RoCE");
    }
}

bool lf_ascend_survey(void *state, const lf_job *job, GArray *facts, GError **error)
{
    lf_ascend *ascend = state;
    g_autofree position *all = g_new0(position, (size_t)job->ranks);
    find_position(ascend, job, &all[job->rank]);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, all, sizeof *all, MPI_BYTE, job->world);

    const char *network = NULL;
    if (!classify_network(all, job->ranks, &network, error)) {
        return false;
    }
    bool two_networks =
        g_strcmp0(network, LF_NETWORK_MIXED) == 0 && job->profile->grid.network_dimensions > 1;
    if (two_networks && !check_pods(job->profile, all, job->ranks, error)) {
        return false;
    }
    if (network) {
        record_network(job, network, facts);
        ascend->uses_roce = g_str_equal(network, LF_NETWORK_ROCE);
    }
    int32_t id = 0;
    lf_facts_set(facts, LF_FACT_SETTING "device_ids",
                 ask_physical_id(ascend, ascend->device, &id) ? "from the runtime"
                                                              : "from " LF_ASCEND_VISIBLE_VARIABLE
                                                                " and the device files");
    return true;
}
