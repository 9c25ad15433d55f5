/* HCCL's communicators and operations. */
#include "bench/transport/accelerator/ascend/ascend.h"

#define HCCL(call, ...) check(ascend, #call, ascend->hccl.call(__VA_ARGS__), error)

enum { BUFFERS_PER_COMMUNICATOR = 2 };

static const lf_library library = {
    .toolkit = &lf_cann_toolkit,
    .files = (const char *const[]){"libhccl.so", "libhcomm.so", NULL},
    .symbols = (const lf_symbol[]){LF_HCCL_CALLS(LF_SYMBOL){0}},
};

static const char *cure(int status)
{
    switch (status) {
    case HCCL_E_PARA:
        return ": if a communicator was being set up, see that the TLS switch is the same on every "
               "die (hccn_tool -i N -tls -g)";
    case HCCL_E_MEMORY:
    case HCCL_E_OOM:
        return ": lower HCCL_BUFFSIZE or --max-bytes";
    case HCCL_E_UNAVAIL:
        return ": another job may hold the device or HCCL's ports (npu-smi info)";
    case HCCL_E_TCP_CONNECT:
    case HCCL_E_TCP_TRANSFER:
        return ": set HCCL_SOCKET_IFNAME to a host interface that joins the servers, and open TCP "
               "ports 60000 to 60031 on it";
    case HCCL_E_TIMEOUT:
    case HCCL_E_ROCE_CONNECT:
    case HCCL_E_ROCE_TRANSFER:
    case HCCL_E_NETWORK:
    case HCCL_E_REMOTE:
        return ": " LF_ASCEND_LINK_ADVICE;
    default:
        return "";
    }
}

static bool check(const lf_ascend *ascend, const char *call, int status, GError **error)
{
    if (status == 0) {
        return true;
    }
    g_autofree char *account = lf_acl_recent_error(ascend);
    return lf_fail(error, LF_RUN_FAILED, "%s failed with status %d, \"%s\"%s%s", call, status,
                   ascend->hccl.HcclGetErrorString(status), cure(status), account);
}

static bool load(void *state, const lf_job *job, GError **error)
{
    lf_ascend *ascend = state;
    lf_hccl_prepare_environment(job);
    return lf_library_bind(&library, &ascend->hccl, error);
}

static uint64_t team_bytes(void)
{
    return BUFFERS_PER_COMMUNICATOR * lf_hccl_buffer_bytes();
}

static bool make_ticket(void *state, void *ticket, GError **error)
{
    const lf_ascend *ascend = state;
    return HCCL(HcclGetRootInfo, ticket);
}

/* Each team starts from root info of its own. A sub-communicator would need a parent that spans
 * every rank, and a configuration struct whose layout changes with each release. */
static bool join(void *state, const void *ticket, lf_team *team, GError **error)
{
    const lf_ascend *ascend = state;
    return HCCL(HcclCommInitRootInfo, (uint32_t)team->size, ticket, (uint32_t)team->index,
                &team->state);
}

static void leave(void *state, lf_team *team)
{
    const lf_ascend *ascend = state;
    ascend->hccl.HcclCommDestroy(team->state);
}

static const char *late_error(void *state, const lf_team *team)
{
    const lf_hccl_api *hccl = &((const lf_ascend *)state)->hccl;
    int status = 0;
    if (!hccl->HcclGetCommAsyncError || hccl->HcclGetCommAsyncError(team->state, &status) != 0 ||
        status == 0) {
        return NULL;
    }
    return hccl->HcclGetErrorString(status);
}

static bool collective(void *state, const lf_team *team, const lf_vendor_call *call, GError **error)
{
    const lf_ascend *ascend = state;
    const int type = HCCL_DATA_TYPE_FP32;
    void *comm = team->state;
    void *stream = ascend->stream;

    switch (call->op) {
    case LF_OP_ALL_REDUCE:
        return HCCL(HcclAllReduce, call->send, call->receive, call->floats, type, HCCL_REDUCE_SUM,
                    comm, stream);
    case LF_OP_ALL_GATHER:
        return HCCL(HcclAllGather, call->send, call->receive, call->floats, type, comm, stream);
    case LF_OP_REDUCE_SCATTER:
        return HCCL(HcclReduceScatter, call->send, call->receive, call->floats, type,
                    HCCL_REDUCE_SUM, comm, stream);
    case LF_OP_ALL_TO_ALL:
        return HCCL(HcclAlltoAll, call->send, call->floats, type, call->receive, call->floats, type,
                    comm, stream);
    case LF_OP_BROADCAST:
        return HCCL(HcclBroadcast, team->index == 0 ? call->send : call->receive, call->floats,
                    type, 0, comm, stream);
    case LF_OP_SCATTER:
        return HCCL(HcclScatter, call->send, call->receive, call->floats, type, 0, comm, stream);
    default:
        return lf_refuse(error, "HCCL has no %s", lf_op_names[call->op]);
    }
}

static bool exchange(void *state, const lf_team *team, const lf_send_receive *step, GError **error)
{
    const lf_ascend *ascend = state;
    const int type = HCCL_DATA_TYPE_INT8;
    void *send = (void *)step->send; /* HCCL only reads it */

    if (step->from < 0) {
        return HCCL(HcclSend, send, step->send_bytes, type, (uint32_t)step->to, team->state,
                    ascend->stream);
    }
    if (step->to < 0) {
        return HCCL(HcclRecv, step->receive, step->receive_bytes, type, (uint32_t)step->from,
                    team->state, ascend->stream);
    }
    /* A send waits for its receive, so two ranks that each sent first would wait for ever. */
    lf_hccl_item items[] = {
        {.kind = HCCL_SEND,
         .buffer = send,
         .count = step->send_bytes,
         .type = type,
         .peer = (uint32_t)step->to},
        {.kind = HCCL_RECV,
         .buffer = step->receive,
         .count = step->receive_bytes,
         .type = type,
         .peer = (uint32_t)step->from},
    };
    return HCCL(HcclBatchSendRecv, items, G_N_ELEMENTS(items), team->state, ascend->stream);
}

const lf_collective_binding lf_hccl_binding = {
    .ticket_bytes = HCCL_ROOT_INFO_BYTES,
    .load = load,
    .team_bytes = team_bytes,
    .allows_one_team = lf_hccl_uses_vector_cores,
    .make_ticket = make_ticket,
    .join = join,
    .leave = leave,
    .late_error = late_error,
    .collective = collective,
    .exchange = exchange,
};
