/* Which device a rank takes, and its memory. */
#include "bench/transport/accelerator/session.h"

#include <string.h>

/* An idle device holds well under this, the runtime's own context included. */
#define IDLE_MEMORY_BYTES (UINT64_C(2) << 30)
/* Kept free for the workspaces that the libraries take as they run. */
#define HEADROOM_BYTES (UINT64_C(1) << 30)

enum {
    IDLE_PERCENT = 5,
    TEAMS_MEMORY_DIVISOR = 4, /* communicators may fill a quarter of the device */
    LEAST_TEAMS = 2,
    MOST_TEAMS = 16, /* each also takes streams and notifies, which run out before memory does */
};

int lf_visible_device(const char *variable, int device)
{
    const char *list = g_getenv(variable);
    g_auto(GStrv) entries = g_strsplit(list ? list : "", ",", -1);
    int64_t id = device;
    if ((guint)device < g_strv_length(entries) &&
        lf_parse_integer(g_strstrip(entries[device]), 0, G_MAXINT, &id, NULL)) {
        return (int)id;
    }
    return device;
}

static bool choose_device(const lf_accelerator *accelerator, int devices, int *device,
                          GError **error)
{
    const lf_job *job = accelerator->job;
    if (job->device_id < 0) {
        /* The remainder serves launchers that show each rank only its own device. */
        *device = job->local_rank % devices;
        return true;
    }
    for (*device = 0; *device < devices; ++*device) {
        if (accelerator->vendor->runtime->physical_id(accelerator->state, *device) ==
            job->device_id) {
            return true;
        }
    }
    return lf_refuse(error,
                     "the rank table gives this rank device %d, which is not among the %d that it "
                     "sees: check %s",
                     job->device_id, devices, accelerator->vendor->visible_variable);
}

static bool warn_if_busy(const lf_accelerator *accelerator, GError **error)
{
    const lf_device *device = &accelerator->device;
    uint64_t free_bytes = 0;
    if (!accelerator->vendor->runtime->free_bytes(accelerator->state, &free_bytes, error)) {
        return false;
    }
    uint64_t used_bytes = device->total_bytes - MIN(free_bytes, device->total_bytes);
    if (used_bytes > IDLE_MEMORY_BYTES || device->busy_percent > IDLE_PERCENT) {
        lf_note(accelerator->job->warnings,
                "another job seems to be using device %d (%s of its memory is taken%s), which "
                "would slow the measurements",
                accelerator->physical_id, lf_format_bytes((double)used_bytes).text,
                device->busy_percent > IDLE_PERCENT ? ", and its cores are busy" : "");
    }
    return true;
}

bool lf_accelerator_attach(lf_accelerator *accelerator, int devices, GError **error)
{
    const lf_runtime_binding *runtime = accelerator->vendor->runtime;
    int device = 0;
    if (!choose_device(accelerator, devices, &device, error)) {
        return false;
    }
    accelerator->physical_id = runtime->physical_id(accelerator->state, device);
    lf_job_trace(accelerator->job, "taking visible device %d of %d, physical device %d", device,
                 devices, accelerator->physical_id);
    accelerator->attached = true;
    return runtime->attach(accelerator->state, device, &accelerator->device, error) &&
           warn_if_busy(accelerator, error);
}

bool lf_accelerator_check_unshared(const lf_accelerator *accelerator, GError **error)
{
    const lf_job *job = accelerator->job;
    struct claim {
        int host_id;
        int physical_id;
    } own = {job->host_id, accelerator->physical_id};
    g_autofree struct claim *claims = g_new(struct claim, (size_t)job->ranks);
    MPI_Allgather(&own, sizeof own, MPI_BYTE, claims, sizeof own, MPI_BYTE, job->world);

    for (int rank = 0; rank < job->rank; rank++) {
        if (claims[rank].physical_id == own.physical_id && claims[rank].host_id == own.host_id) {
            return lf_refuse(error,
                             "device %d of %s is also rank %d's, and %s takes one rank a device: "
                             "start fewer ranks on that host, or check %s",
                             own.physical_id, job->host, rank, accelerator->vendor->library,
                             accelerator->vendor->visible_variable);
        }
    }
    return true;
}

int lf_accelerator_device_id(void *session)
{
    const lf_accelerator *accelerator = session;
    return accelerator->physical_id;
}

lf_link_type lf_accelerator_link_to(void *session, int device_id)
{
    const lf_accelerator *accelerator = session;
    const lf_runtime_binding *runtime = accelerator->vendor->runtime;
    return runtime->link ? runtime->link(accelerator->state, accelerator->physical_id, device_id)
                         : LF_LINK_UNKNOWN;
}

int lf_accelerator_most_teams(void *session)
{
    const lf_accelerator *accelerator = session;
    const lf_collective_binding *collectives = accelerator->vendor->collectives;
    uint64_t teams =
        accelerator->device.total_bytes / TEAMS_MEMORY_DIVISOR / collectives->team_bytes();
    bool single = collectives->allows_one_team && collectives->allows_one_team();
    return single ? 1 : (int)CLAMP(teams, LEAST_TEAMS, MOST_TEAMS);
}

uint64_t lf_accelerator_free_bytes(void *session)
{
    const lf_accelerator *accelerator = session;
    const lf_vendor *vendor = accelerator->vendor;
    uint64_t kept_bytes =
        (uint64_t)lf_accelerator_most_teams(session) * vendor->collectives->team_bytes() +
        LF_KERNEL_MEMORY_BYTES + HEADROOM_BYTES;
    uint64_t free_bytes = 0;
    if (!vendor->runtime->free_bytes(accelerator->state, &free_bytes, NULL)) {
        return 0;
    }
    return free_bytes - MIN(kept_bytes, free_bytes);
}

bool lf_accelerator_reserve(void *session, lf_buffers *buffers, GError **error)
{
    lf_accelerator *accelerator = session;
    const lf_runtime_binding *runtime = accelerator->vendor->runtime;
    lf_buffers *own = &accelerator->buffers;

    own->bytes = buffers->bytes;
    own->send = runtime->allocate(accelerator->state, own->bytes, error);
    own->receive = own->send ? runtime->allocate(accelerator->state, own->bytes, error) : NULL;
    *buffers = *own;
    return own->receive != NULL;
}

bool lf_accelerator_upload(void *session, void *to, const void *from, uint64_t bytes,
                           GError **error)
{
    const lf_accelerator *accelerator = session;
    return bytes == 0 || accelerator->vendor->runtime->transfer(
                             accelerator->state, LF_COPY_TO_DEVICE, to, from, bytes, error);
}

bool lf_accelerator_download(void *session, void *to, const void *from, uint64_t bytes,
                             GError **error)
{
    const lf_accelerator *accelerator = session;
    return bytes == 0 || accelerator->vendor->runtime->transfer(accelerator->state, LF_COPY_TO_HOST,
                                                                to, from, bytes, error);
}
