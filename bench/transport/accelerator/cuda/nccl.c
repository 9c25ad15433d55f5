/* NCCL's communicators and operations. */
#include "bench/transport/accelerator/cuda/cuda.h"

#define NCCL(call, ...) check(cuda, #call, cuda->nccl.call(__VA_ARGS__), error)

/* NCCL states no figure: its buffers grow with the channels and the peers. */
#define COMMUNICATOR_BYTES (UINT64_C(1) << 30)

static const lf_library library = {
    .toolkit = &lf_cuda_toolkit,
    .files = (const char *const[]){"libnccl.so.2", NULL},
    .symbols = (const lf_symbol[]){LF_NCCL_CALLS(LF_SYMBOL){0}},
};

static bool check(const lf_cuda *cuda, const char *call, int status, GError **error)
{
    if (status == 0) {
        return true;
    }
    const char *account = cuda->nccl.ncclGetLastError ? cuda->nccl.ncclGetLastError(NULL) : NULL;
    bool has_account = account && *account;
    return lf_fail(error, LF_RUN_FAILED, "%s failed with status %d, \"%s\"%s%s", call, status,
                   cuda->nccl.ncclGetErrorString(status), has_account ? "; NCCL says: " : "",
                   has_account ? account : "");
}

static bool load(void *state, G_GNUC_UNUSED const lf_job *job, GError **error)
{
    lf_cuda *cuda = state;
    return lf_library_bind(&library, &cuda->nccl, error);
}

/* NCCL 2.27.3 is numbered 22703, and before 2.9 with one digit less. */
static void describe(void *state, GArray *facts)
{
    const lf_cuda *cuda = state;
    int number = 0;
    if (cuda->nccl.ncclGetVersion(&number) == 0) {
        int major = number < 10000 ? 1000 : 10000;
        lf_facts_printf(facts, LF_FACT_VERSION "nccl", "%d.%d.%d", number / major,
                        number % major / 100, number % 100);
    }
}

static uint64_t team_bytes(void)
{
    return COMMUNICATOR_BYTES;
}

static bool make_ticket(void *state, void *ticket, GError **error)
{
    const lf_cuda *cuda = state;
    return NCCL(ncclGetUniqueId, ticket);
}

static bool join(void *state, const void *ticket, lf_team *team, GError **error)
{
    const lf_cuda *cuda = state;
    return NCCL(ncclCommInitRank, &team->state, team->size, *(const lf_nccl_id *)ticket,
                team->index);
}

static void leave(void *state, lf_team *team)
{
    const lf_cuda *cuda = state;
    cuda->nccl.ncclCommDestroy(team->state);
}

static const char *late_error(void *state, const lf_team *team)
{
    const lf_cuda *cuda = state;
    int status = 0;
    cuda->nccl.ncclCommGetAsyncError(team->state, &status);
    return status != 0 ? cuda->nccl.ncclGetErrorString(status) : NULL;
}

static bool post(const lf_cuda *cuda, const lf_team *team, const lf_send_receive *step,
                 GError **error)
{
    return (step->to < 0 || NCCL(ncclSend, step->send, step->send_bytes, NCCL_INT8, step->to,
                                 team->state, cuda->stream)) &&
           (step->from < 0 || NCCL(ncclRecv, step->receive, step->receive_bytes, NCCL_INT8,
                                   step->from, team->state, cuda->stream));
}

/* The sends and receives of one group proceed together. */
static bool post_together(const lf_cuda *cuda, const lf_team *team, const lf_send_receive *steps,
                          int count, GError **error)
{
    if (!check(cuda, "ncclGroupStart", cuda->nccl.ncclGroupStart(), error)) {
        return false;
    }
    bool ok = true;
    for (int i = 0; ok && i < count; i++) {
        ok = post(cuda, team, &steps[i], error);
    }
    int status = cuda->nccl.ncclGroupEnd();
    return ok && check(cuda, "ncclGroupEnd", status, error);
}

static bool exchange(void *state, const lf_team *team, const lf_send_receive *step, GError **error)
{
    return post_together(state, team, step, 1, error);
}

/* All-to-all and scatter, which have calls of their own only from NCCL 2.28. */
static bool deal_slices(const lf_cuda *cuda, const lf_team *team, const lf_vendor_call *call,
                        GError **error)
{
    bool from_all = call->op == LF_OP_ALL_TO_ALL;
    uint64_t bytes = call->floats * sizeof(float);
    g_autofree lf_send_receive *steps = g_new(lf_send_receive, (size_t)team->size);
    for (int peer = 0; peer < team->size; peer++) {
        uint64_t offset = (uint64_t)peer * bytes;
        steps[peer] = (lf_send_receive){
            .to = from_all || team->index == 0 ? peer : -1,
            .send = (char *)call->send + offset,
            .send_bytes = bytes,
            .from = from_all || peer == 0 ? peer : -1,
            .receive = (char *)call->receive + offset,
            .receive_bytes = bytes,
        };
    }
    return post_together(cuda, team, steps, team->size, error);
}

static bool collective(void *state, const lf_team *team, const lf_vendor_call *call, GError **error)
{
    const lf_cuda *cuda = state;
    void *comm = team->state;

    switch (call->op) {
    case LF_OP_ALL_REDUCE:
        return NCCL(ncclAllReduce, call->send, call->receive, call->floats, NCCL_FLOAT32, NCCL_SUM,
                    comm, cuda->stream);
    case LF_OP_ALL_GATHER:
        return NCCL(ncclAllGather, call->send, call->receive, call->floats, NCCL_FLOAT32, comm,
                    cuda->stream);
    case LF_OP_REDUCE_SCATTER:
        return NCCL(ncclReduceScatter, call->send, call->receive, call->floats, NCCL_FLOAT32,
                    NCCL_SUM, comm, cuda->stream);
    case LF_OP_BROADCAST:
        return NCCL(ncclBroadcast, call->send, team->index == 0 ? call->send : call->receive,
                    call->floats, NCCL_FLOAT32, 0, comm, cuda->stream);
    case LF_OP_ALL_TO_ALL:
    case LF_OP_SCATTER:
        return deal_slices(cuda, team, call, error);
    default:
        return lf_refuse(error, "NCCL has no %s", lf_op_names[call->op]);
    }
}

const lf_collective_binding lf_nccl_binding = {
    .ticket_bytes = sizeof(lf_nccl_id),
    .load = load,
    .describe = describe,
    .team_bytes = team_bytes,
    .make_ticket = make_ticket,
    .join = join,
    .leave = leave,
    .late_error = late_error,
    .collective = collective,
    .exchange = exchange,
};
