/* What a rank learns about its host: its neighbours, its cores and its memory. */
#include "core/host.h"
#include "bench/job/agree.h"
#include "bench/job/clock.h"
#include "bench/job/rig.h"

#include <sched.h>
#include <string.h>
#include <sys/resource.h>

/* A library's collectives take scratch space of about the two buffers' size again. */
enum { BUFFERS = 2, HOST_COPIES = 4, KIB = 1024 };
static const double USABLE_MEMORY_SHARE = 0.75;

MPI_Comm lf_rig_comm_of(const lf_rig *rig, const int *ranks, int count)
{
    MPI_Group all = MPI_GROUP_NULL;
    MPI_Group some = MPI_GROUP_NULL;
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_group(rig->control, &all);
    MPI_Group_incl(all, count, ranks, &some);
    MPI_Comm_create_group(rig->control, some, 0, &comm);
    MPI_Group_free(&some);
    MPI_Group_free(&all);
    return comm;
}

/* Servers that were installed from one image may share a name, but not a boot or an address. */
static char *identify_host(const char *name)
{
    g_autofree char *boot = lf_read_boot_id();
    g_autoptr(GArray) interfaces = lf_host_interfaces();
    GString *identity = g_string_new(NULL);
    g_string_printf(identity, "%s\n%s", name, boot);
    for (guint i = 0; i < interfaces->len; i++) {
        const char *address = g_array_index(interfaces, lf_interface, i).address;
        /* IPv6 addresses come and go by themselves, as with each container that starts. */
        if (strchr(address, ':') == NULL) {
            g_string_append_printf(identity, " %s", address);
        }
    }
    return g_string_free(identity, false);
}

typedef struct {
    int lowest_rank;
    int namesakes; /* hosts of the same name before it */
} host_place;

/* By rank; on rank 0 alone. */
static host_place *find_places(char **identities, int ranks)
{
    host_place *places = g_new0(host_place, (size_t)ranks);
    g_autoptr(GHashTable) hosts = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int rank = 0; rank < ranks; rank++) {
        const host_place *known = g_hash_table_lookup(hosts, identities[rank]);
        if (known != NULL) {
            places[rank] = *known;
            continue;
        }
        char *name = g_strndup(identities[rank], strcspn(identities[rank], "\n"));
        const host_place *namesake = g_hash_table_lookup(names, name);
        places[rank] = (host_place){rank, namesake ? namesake->namesakes + 1 : 0};
        g_hash_table_insert(hosts, identities[rank], &places[rank]);
        g_hash_table_insert(names, name, &places[rank]);
    }
    return places;
}

static void name_host(lf_rig *rig)
{
    char name[MPI_MAX_PROCESSOR_NAME] = "";
    int length = 0;
    MPI_Get_processor_name(name, &length);
    g_autofree char *identity = identify_host(name);
    g_auto(GStrv) identities = lf_gather_texts(rig->control, identity);
    g_autofree host_place *places = identities ? find_places(identities, rig->job.ranks) : NULL;
    host_place own = {0};
    MPI_Scatter(places, sizeof own, MPI_BYTE, &own, sizeof own, MPI_BYTE, 0, rig->control);
    rig->host =
        own.namesakes > 0 ? g_strdup_printf("%s#%d", name, own.namesakes + 1) : g_strdup(name);
    rig->job.host = rig->host;
    rig->job.host_id = own.lowest_rank;
}

static int count_cores(MPI_Comm host, int local_ranks)
{
    cpu_set_t cores;
    CPU_ZERO(&cores);
    sched_getaffinity(0, sizeof cores, &cores);
    MPI_Allreduce(MPI_IN_PLACE, &cores, (int)sizeof cores, MPI_UNSIGNED_CHAR, MPI_BOR, host);
    return lf_clock_is_simulated() || CPU_COUNT(&cores) == 0 ? local_ranks : CPU_COUNT(&cores);
}

static bool read_seat(lf_rig *rig, const lf_rank_table *table, GError **error)
{
    lf_job *job = &rig->job;
    int devices = (int)table->devices->len;
    if (table->ranked && devices != job->ranks) {
        return lf_refuse(error, "the rank table has %d ranks and the job has %d; start %d", devices,
                         job->ranks, devices);
    }
    if (!table->ranked && devices < job->local_ranks) {
        return lf_refuse(error, "the rank table lists %d devices, but %s has %d ranks", devices,
                         job->host, job->local_ranks);
    }
    const lf_table_device *device =
        lf_rank_table_device(table, (size_t)(table->ranked ? job->rank : job->local_rank));
    job->device_id = device->device_id;
    rig->server = table->ranked ? device->server : job->host_id;
    return true;
}

bool lf_rig_find_host(lf_rig *rig, const lf_rank_table *table, GError **error)
{
    lf_job *job = &rig->job;
    lf_watch(rig->watchdog, job->deadline_s, "while the ranks were finding their hosts");
    name_host(rig);
    rig->server = job->host_id;

    MPI_Comm host = MPI_COMM_NULL;
    MPI_Comm_split(rig->control, job->host_id, job->rank, &host);
    MPI_Comm_rank(host, &job->local_rank);
    MPI_Comm_size(host, &job->local_ranks);
    rig->cores = count_cores(host, job->local_ranks);

    job->device_id = LF_UNKNOWN;
    if (table != NULL) {
        read_seat(rig, table, error);
    }
    int first_server = rig->server;
    MPI_Bcast(&first_server, 1, MPI_INT, 0, host);
    MPI_Comm_free(&host);
    if (rig->server != first_server) {
        lf_note(job->warnings,
                "the rank table spreads the ranks of %s over several servers, so a tier between "
                "servers is measured inside one host; check the launcher's mapping",
                job->host);
    }
    if (lf_rig_is_crowded(rig)) {
        lf_note(job->warnings,
                "%d ranks share %d cores, so a group of more than %d also times the scheduler",
                job->local_ranks, rig->cores, rig->cores);
    }
    return lf_agree(rig->control, error);
}

/* The number after `key` in a file of the kernel's, or `fallback`. */
static double read_number(const char *path, const char *key, double fallback)
{
    g_autofree char *text = NULL;
    const char *found = g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, key) : NULL;
    if (found == NULL) {
        return fallback;
    }
    char *end = NULL;
    double number = g_ascii_strtod(found + strlen(key), &end);
    return end > found + strlen(key) ? number : fallback;
}

/* Schedulers and containers limit a job by its control group, or by one above it. */
static double least_group_limit(const char *root, const char *group, const char *file)
{
    double least = G_MAXDOUBLE;
    g_autofree char *folder = g_strconcat(root, group, NULL);
    for (char *end = strchr(folder, '\0'); end >= folder + strlen(root);
         end = strrchr(folder, '/')) {
        *end = '\0';
        g_autofree char *path = g_build_filename(folder, file, NULL);
        least = MIN(least, read_number(path, "", G_MAXDOUBLE));
    }
    return least;
}

static double host_memory_bytes(void)
{
    double bytes = read_number("/proc/meminfo", "MemAvailable:", G_MAXDOUBLE / KIB) * KIB;
    g_autofree char *text = NULL;
    g_file_get_contents("/proc/self/cgroup", &text, NULL, NULL);
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    for (char **line = lines; *line; line++) {
        const char *group = strchr(*line, '/');
        if (group != NULL && g_str_has_prefix(*line, "0::")) {
            bytes = MIN(bytes, least_group_limit("/sys/fs/cgroup", group, "memory.max"));
        } else if (group != NULL && strstr(*line, ":memory:") != NULL) {
            bytes = MIN(bytes,
                        least_group_limit("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes"));
        }
    }
    return bytes;
}

static double address_space_bytes(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) {
        return G_MAXDOUBLE;
    }
    return (double)limit.rlim_cur - read_number("/proc/self/status", "VmSize:", 0) * KIB;
}

static double room_for_a_buffer(const lf_rig *rig)
{
    double bytes = G_MAXDOUBLE;
    if (rig->transport->free_bytes != NULL) {
        bytes = (double)rig->transport->free_bytes(rig->session) / BUFFERS;
    }
    if (rig->transport->host_memory) {
        int sharers = lf_clock_is_simulated() ? rig->job.ranks : rig->job.local_ranks;
        double mine = MIN(host_memory_bytes() / sharers, address_space_bytes());
        bytes = MIN(bytes, mine * USABLE_MEMORY_SHARE / HOST_COPIES);
    }
    return bytes;
}

static uint64_t largest_needed_bytes(const lf_settings *settings)
{
    const GArray *sizes = settings->sizes;
    return sizes->len > 0 ? g_array_index(sizes, uint64_t, sizes->len - 1)
                          : MAX(settings->min_bytes, sizeof(float));
}

bool lf_rig_size_buffers(lf_rig *rig, const lf_settings *settings, GError **error)
{
    lf_watch(rig->watchdog, lf_rig_setup_limit(rig), "while the ranks were sizing their buffers");
    struct {
        double bytes;
        int rank;
    } least = {room_for_a_buffer(rig), rig->job.rank};
    MPI_Allreduce(MPI_IN_PLACE, &least, 1, MPI_DOUBLE_INT, MPI_MINLOC, rig->control);
    rig->buffers.bytes = settings->max_bytes - settings->max_bytes % sizeof(float);
    if ((double)settings->max_bytes <= least.bytes) {
        return true;
    }
    /* A power of two, so that launches agree although free memory varies. */
    rig->buffers.bytes =
        least.bytes < 1 ? 0 : UINT64_C(1) << (g_bit_storage((gulong)least.bytes) - 1);
    lf_label room = lf_format_bytes((double)rig->buffers.bytes);
    if (rig->buffers.bytes < largest_needed_bytes(settings)) {
        return lf_refuse(error,
                         "rank %d has memory for buffers of %s, too little for messages of %s; "
                         "ask for smaller ones, or put fewer ranks on a host",
                         least.rank, room.text,
                         lf_format_bytes((double)largest_needed_bytes(settings)).text);
    }
    lf_note(rig->job.warnings, "the sweep is trimmed from %s to %s, all that rank %d has room for",
            lf_format_bytes((double)settings->max_bytes).text, room.text, least.rank);
    return true;
}

bool lf_rig_reserve(lf_rig *rig, GError **error)
{
    lf_watch(rig->watchdog, lf_rig_setup_limit(rig), "while the ranks were reserving buffers");
    rig->transport->reserve(rig->session, &rig->buffers, error);
    return lf_agree(rig->control, error);
}
