/* HCCL. */
#include "tests/doubles/communicator.h"

#include <arpa/inet.h>
#include <string.h>
#include <unistd.h>

enum {
    E_PARAMETER = 1,
    E_POINTER = 2,
    E_MEMORY = 3,
    E_UNSUPPORTED = 5,
    E_NOT_FOUND = 6,
    E_TCP_CONNECT = 11,
    E_RUNTIME = 15,
    E_REMOTE = 21,
};
enum { ROOT_INFO_BYTES = 4108, NAME_BYTES = 128, TYPE_FP32 = 4, SUM = 0, SEND = 0 };

static const uint64_t type_bytes[] = {1, 2, 4, 2, 4, 8, 8, 1, 2, 4, 8, 2};

/* Like the real library, it reads its variables once. */
static struct {
    bool roce_only;
    unsigned logical_pod;
    bool vector_cores;
    bool foreign_address;
    int64_t buffer_bytes;
} variables;

/* Binding a socket sends nothing. */
static bool is_own_address(const char *text)
{
    struct sockaddr_in address = {.sin_family = AF_INET};
    int probe = socket(AF_INET, SOCK_DGRAM, 0);
    bool own = inet_pton(AF_INET, text, &address.sin_addr) == 1 &&
               bind(probe, (const struct sockaddr *)&address, sizeof address) == 0;
    close(probe);
    return own;
}

__attribute__((constructor)) static void read_variables(void)
{
    const char *pod = g_getenv("HCCL_LOGIC_SUPERPOD_ID");
    const char *address = g_getenv("HCCL_IF_IP");
    variables.roce_only = planted_is("HCCL_INTER_HCCS_DISABLE", "TRUE");
    variables.logical_pod = pod ? g_str_hash(pod) : 0;
    variables.vector_cores = planted_is("HCCL_OP_EXPANSION_MODE", "AIV");
    variables.foreign_address = address && !is_own_address(address);
    variables.buffer_bytes = 2 * ((int64_t)planted_number("HCCL_BUFFSIZE", 200) << 20);
}

const char *HcclGetErrorString(int status)
{
    switch (status) {
    case E_PARAMETER:
        return "parameter error";
    case E_MEMORY:
        return "memory error";
    case E_TCP_CONNECT:
        return "tcp connect fail";
    case E_REMOTE:
        return "error cqe";
    default:
        return "another error";
    }
}

int HcclGetRootInfo(char *root_info)
{
    if (device_current() < 0) {
        return refuse(E_RUNTIME, "no device is set");
    }
    memset(root_info, 0, ROOT_INFO_BYTES);
    make_ticket(root_info + ROOT_INFO_BYTES - TICKET_BYTES); /* so that all of it has to travel */
    return 0;
}

int HcclCommInitRootInfo(uint32_t ranks, const char *root_info, uint32_t rank, void **comm)
{
    if (device_current() < 0) {
        return refuse(E_RUNTIME, "no device is set");
    }
    if (has_fault("bootstrap", device_current())) {
        return refuse(E_TCP_CONNECT, "EJ0001: cannot reach the root");
    }
    if (variables.foreign_address) {
        return refuse(E_NOT_FOUND, "no interface has the address in HCCL_IF_IP");
    }
    if (variables.vector_cores && communicators_in_use() > 0) {
        return refuse(E_UNSUPPORTED, "several communicators in AIV mode");
    }
    communicator wanted = {.size = (int)ranks,
                           .rank = (int)rank,
                           .buffer_bytes = variables.buffer_bytes,
                           .ai_cpu = !variables.vector_cores};
    location own = planted_location(device_current());
    own.logical_pod = variables.logical_pod;
    own.roce_only = variables.roce_only;
    own.tls = has_fault("tls", device_current());
    switch (communicator_join(root_info + ROOT_INFO_BYTES - TICKET_BYTES, &wanted, own, comm)) {
    case JOINED:
        return 0;
    case NO_ROOM:
        return refuse(E_MEMORY, "too many communicators");
    default:
        return refuse(E_PARAMETER, "a bad rank or root info, one device twice, or unequal TLS");
    }
}

int HcclCommDestroy(void *comm)
{
    if (!is_communicator(comm)) {
        return E_POINTER;
    }
    communicator_leave(comm);
    return 0;
}

int HcclGetCommName(void *comm, char *name)
{
    g_snprintf(name, NAME_BYTES, "%p", comm);
    return is_communicator(comm) ? 0 : E_POINTER;
}

int HcclGetCommAsyncError(void *comm, int *status)
{
    *status = link_has_failed() ? E_REMOTE : 0;
    return is_communicator(comm) ? 0 : E_POINTER;
}

static bool is_type(int type)
{
    return type >= 0 && type < (int)G_N_ELEMENTS(type_bytes);
}

static int collective(collective_call call, uint64_t count, int type, void *comm, void *stream)
{
    if (!is_communicator(comm) || !is_stream(stream)) {
        return refuse(E_POINTER, "not a communicator, or not a stream");
    }
    call.bytes = is_type(type) ? count * type_bytes[type] : 0;
    return is_type(type) && enqueue_collective(comm, &call)
               ? 0
               : refuse(E_PARAMETER, "a bad type, buffer or root");
}

static int reduction(collective_call call, uint64_t count, int type, int op, void *comm,
                     void *stream)
{
    if (type != TYPE_FP32 || op != SUM) {
        return refuse(E_UNSUPPORTED, "the double only sums fp32");
    }
    if (((uintptr_t)call.send | (uintptr_t)call.receive) % sizeof(float) != 0) {
        return refuse(E_PARAMETER, "a buffer is not aligned");
    }
    return collective(call, count, type, comm, stream);
}

int HcclAllReduce(void *send, void *receive, uint64_t count, int type, int op, void *comm,
                  void *stream)
{
    collective_call call = {.pattern = ALL_REDUCE, .send = send, .receive = receive};
    return reduction(call, count, type, op, comm, stream);
}

int HcclReduceScatter(void *send, void *receive, uint64_t count, int type, int op, void *comm,
                      void *stream)
{
    collective_call call = {.pattern = REDUCE_SCATTER, .send = send, .receive = receive};
    return reduction(call, count, type, op, comm, stream);
}

int HcclAllGather(void *send, void *receive, uint64_t count, int type, void *comm, void *stream)
{
    collective_call call = {.pattern = ALL_GATHER, .send = send, .receive = receive};
    return collective(call, count, type, comm, stream);
}

int HcclAlltoAll(void *send, uint64_t send_count, int send_type, void *receive,
                 uint64_t receive_count, int receive_type, void *comm, void *stream)
{
    if (send == receive || send_count != receive_count || send_type != receive_type) {
        return refuse(E_PARAMETER, "the buffers must differ, and the counts and types agree");
    }
    collective_call call = {.pattern = ALL_TO_ALL, .send = send, .receive = receive};
    return collective(call, send_count, send_type, comm, stream);
}

int HcclBroadcast(void *buffer, uint64_t count, int type, uint32_t root, void *comm, void *stream)
{
    collective_call call = {
        .pattern = BROADCAST, .send = buffer, .receive = buffer, .root = (int)root};
    return collective(call, count, type, comm, stream);
}

int HcclScatter(void *send, void *receive, uint64_t count, int type, uint32_t root, void *comm,
                void *stream)
{
    collective_call call = {
        .pattern = SCATTER, .send = send, .receive = receive, .root = (int)root};
    if (!variables.vector_cores) {
        stream_wait(-1); /* it makes a blocking copy */
    }
    return collective(call, count, type, comm, stream);
}

typedef struct {
    int kind;
    void *buffer;
    uint64_t count;
    int type;
    uint32_t peer;
} item;

int HcclBatchSendRecv(item *items, uint32_t count, void *comm, void *stream)
{
    if (!is_communicator(comm) || !is_stream(stream) || count == 0) {
        return refuse(E_POINTER, "not a communicator, not a stream, or no items");
    }
    g_autofree message *messages = g_new(message, count);
    for (uint32_t i = 0; i < count; i++) {
        if (!is_type(items[i].type) ||
            (count == 1 && (int)items[i].peer == ((communicator *)comm)->rank)) {
            return refuse(E_PARAMETER, "a bad type, or a rank that is its own peer");
        }
        messages[i] = (message){
            .sends = items[i].kind == SEND,
            .buffer = items[i].buffer,
            .bytes = items[i].count * type_bytes[items[i].type],
            .peer = (int)items[i].peer,
        };
    }
    return enqueue_messages(comm, messages, (int)count)
               ? 0
               : refuse(E_PARAMETER, "a bad buffer or peer");
}

int HcclSend(void *buffer, uint64_t count, int type, uint32_t peer, void *comm, void *stream)
{
    return HcclBatchSendRecv(&(item){SEND, buffer, count, type, peer}, 1, comm, stream);
}

int HcclRecv(void *buffer, uint64_t count, int type, uint32_t peer, void *comm, void *stream)
{
    return HcclBatchSendRecv(&(item){!SEND, buffer, count, type, peer}, 1, comm, stream);
}
