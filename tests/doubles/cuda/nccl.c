/* NCCL. */
#include "tests/doubles/communicator.h"

#include <string.h>

#define COMMUNICATOR_BYTES (INT64_C(512) << 20)

enum {
    CUDA_ERROR = 1,
    SYSTEM_ERROR = 2,
    INVALID_ARGUMENT = 4,
    INVALID_USAGE = 5,
    REMOTE_ERROR = 6
};
enum { ID_BYTES = 128, TYPE_FP32 = 7, SUM = 0 };

static const uint64_t type_bytes[] = {1, 1, 4, 4, 8, 8, 2, 4, 8, 2};

typedef struct {
    char bytes[ID_BYTES];
} unique_id;

static struct {
    int depth;
    communicator *comm;
    int count;
    message messages[2 * MOST_MEMBERS];
} group;

const char *ncclGetErrorString(int status)
{
    switch (status) {
    case SYSTEM_ERROR:
        return "unhandled system error";
    case INVALID_ARGUMENT:
        return "invalid argument";
    case REMOTE_ERROR:
        return "remote process exited or there was a network error";
    default:
        return "another error";
    }
}

const char *ncclGetLastError(void *comm)
{
    const char *why = take_refusal();
    (void)comm;
    return why ? why : "";
}

int ncclGetVersion(int *version)
{
    *version = 22703;
    return 0;
}

int ncclGetUniqueId(unique_id *id)
{
    memset(id, 0, sizeof *id);
    make_ticket(id->bytes + ID_BYTES - TICKET_BYTES);
    return 0;
}

int ncclCommInitRank(void **comm, int ranks, unique_id id, int rank)
{
    if (has_fault("bootstrap", device_current())) {
        return refuse(SYSTEM_ERROR, "cannot reach the root");
    }
    communicator wanted = {.size = ranks, .rank = rank, .buffer_bytes = COMMUNICATOR_BYTES};
    location own = planted_location(device_current());
    own.logical_pod = (unsigned)own.server; /* nothing but the network joins its hosts */
    switch (communicator_join(id.bytes + ID_BYTES - TICKET_BYTES, &wanted, own, comm)) {
    case JOINED:
        return 0;
    case NO_ROOM:
        return refuse(CUDA_ERROR, "too many communicators");
    case SAME_DEVICE_TWICE:
        return refuse(INVALID_USAGE, "duplicate GPU");
    default:
        return refuse(INVALID_ARGUMENT, "a bad rank or id");
    }
}

int ncclCommDestroy(void *comm)
{
    if (!is_communicator(comm)) {
        return INVALID_ARGUMENT;
    }
    communicator_leave(comm);
    return 0;
}

int ncclCommGetAsyncError(void *comm, int *status)
{
    *status = link_has_failed() ? REMOTE_ERROR : 0;
    return is_communicator(comm) ? 0 : INVALID_ARGUMENT;
}

static bool are_valid(int type, void *comm, void *stream)
{
    return type >= 0 && type < (int)G_N_ELEMENTS(type_bytes) && is_communicator(comm) &&
           is_stream(stream);
}

static int collective(collective_call call, size_t count, int type, void *comm, void *stream)
{
    if (!are_valid(type, comm, stream)) {
        return refuse(INVALID_ARGUMENT, "a bad type, communicator or stream");
    }
    call.bytes = count * type_bytes[type];
    return enqueue_collective(comm, &call) ? 0 : refuse(INVALID_ARGUMENT, "a bad buffer or root");
}

static int reduction(collective_call call, size_t count, int type, int op, void *comm, void *stream)
{
    return type == TYPE_FP32 && op == SUM ? collective(call, count, type, comm, stream)
                                          : refuse(INVALID_ARGUMENT, "the double only sums fp32");
}

int ncclAllReduce(const void *send, void *receive, size_t count, int type, int op, void *comm,
                  void *stream)
{
    return reduction((collective_call){.pattern = ALL_REDUCE, .send = send, .receive = receive},
                     count, type, op, comm, stream);
}

int ncclReduceScatter(const void *send, void *receive, size_t count, int type, int op, void *comm,
                      void *stream)
{
    return reduction((collective_call){.pattern = REDUCE_SCATTER, .send = send, .receive = receive},
                     count, type, op, comm, stream);
}

int ncclAllGather(const void *send, void *receive, size_t count, int type, void *comm, void *stream)
{
    return collective((collective_call){.pattern = ALL_GATHER, .send = send, .receive = receive},
                      count, type, comm, stream);
}

int ncclBroadcast(const void *send, void *receive, size_t count, int type, int root, void *comm,
                  void *stream)
{
    collective_call call = {.pattern = BROADCAST, .send = send, .receive = receive, .root = root};
    return collective(call, count, type, comm, stream);
}

int ncclGroupStart(void)
{
    group.depth++;
    return 0;
}

int ncclGroupEnd(void)
{
    if (group.depth == 0) {
        return refuse(INVALID_USAGE, "not in a group");
    }
    if (--group.depth > 0 || group.count == 0) {
        return 0;
    }
    bool enqueued = enqueue_messages(group.comm, group.messages, group.count);
    group.count = 0;
    return enqueued ? 0 : refuse(INVALID_ARGUMENT, "a bad buffer or peer");
}

static int add_to_group(message added, size_t count, int type, void *comm, void *stream)
{
    if (!are_valid(type, comm, stream) || group.count == (int)G_N_ELEMENTS(group.messages)) {
        return refuse(INVALID_ARGUMENT, "a bad type, communicator or stream");
    }
    added.bytes = count * type_bytes[type];
    ncclGroupStart();
    group.comm = comm;
    group.messages[group.count++] = added;
    return ncclGroupEnd();
}

int ncclSend(const void *buffer, size_t count, int type, int peer, void *comm, void *stream)
{
    return add_to_group((message){.sends = true, .buffer = buffer, .peer = peer}, count, type, comm,
                        stream);
}

int ncclRecv(void *buffer, size_t count, int type, int peer, void *comm, void *stream)
{
    return add_to_group((message){.buffer = buffer, .peer = peer}, count, type, comm, stream);
}
