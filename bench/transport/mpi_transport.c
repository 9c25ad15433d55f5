/* The MPI library itself, between buffers in host memory. MPI's own error handler ends the job on
 * a failed call, so no status is looked at. */
#include "bench/job/clock.h"
#include "bench/transport/transport.h"

#include <string.h>
#include <sys/mman.h>

/* MPI counts are ints. */
static const uint64_t LARGEST_BUFFER_BYTES = UINT64_C(1) << 30;
/* Messages of a stream in flight at once, as in osu_bw. */
enum { WINDOW = 64, DATA_TAG = 2, DONE_TAG = 3 };

typedef struct {
    const lf_job *job;
    lf_buffers buffers;
    double started;
    bool passive; /* the other end of a transfer, which has no time of its own */
} mpi_session;

typedef struct {
    const char *send;
    char *receive;
    int bytes;
    int slice_bytes;
    const lf_team *team;
} mpi_call;

static void pingpong(const mpi_call *call, int count)
{
    MPI_Comm comm = call->team->comm;
    if (call->team->index == 0) {
        for (int i = 0; i < count; i++) {
            MPI_Send(call->send, call->bytes, MPI_BYTE, 1, DATA_TAG, comm);
            MPI_Recv(call->receive, call->bytes, MPI_BYTE, 1, DATA_TAG, comm, MPI_STATUS_IGNORE);
        }
        return;
    }
    for (int i = 0; i < count; i++) {
        MPI_Recv(call->receive, call->bytes, MPI_BYTE, 0, DATA_TAG, comm, MPI_STATUS_IGNORE);
        MPI_Send(call->send, call->bytes, MPI_BYTE, 0, DATA_TAG, comm);
    }
}

static void stream(const mpi_call *call, int count)
{
    MPI_Comm comm = call->team->comm;
    bool sender = call->team->index == 0;
    MPI_Request requests[WINDOW];
    MPI_Status statuses[WINDOW];
    for (int sent = 0; sent < count; sent += WINDOW) {
        int window = MIN(WINDOW, count - sent);
        for (int i = 0; i < window; i++) {
            if (sender) {
                MPI_Isend(call->send, call->bytes, MPI_BYTE, 1, DATA_TAG, comm, &requests[i]);
            } else {
                MPI_Irecv(call->receive, call->bytes, MPI_BYTE, 0, DATA_TAG, comm, &requests[i]);
            }
        }
        MPI_Waitall(window, requests, statuses);
    }
    char nothing = 0;
    if (sender) {
        MPI_Recv(&nothing, 0, MPI_BYTE, 1, DONE_TAG, comm, MPI_STATUS_IGNORE);
    } else {
        MPI_Send(&nothing, 0, MPI_BYTE, 0, DONE_TAG, comm);
    }
}

static void all_to_all(const mpi_call *call)
{
    const lf_team *team = call->team;
    /* SimGrid's blocking call picks, for large sizes, an algorithm that aborts on such groups. */
    if (lf_clock_is_simulated() && (team->size & (team->size - 1)) != 0) {
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Ialltoall(call->send, call->slice_bytes, MPI_BYTE, call->receive, call->slice_bytes,
                      MPI_BYTE, team->comm, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        return;
    }
    MPI_Alltoall(call->send, call->slice_bytes, MPI_BYTE, call->receive, call->slice_bytes,
                 MPI_BYTE, team->comm);
}

static void collective(lf_op op, const mpi_call *call)
{
    const lf_team *team = call->team;
    switch (op) {
    case LF_OP_ALL_REDUCE:
        MPI_Allreduce(call->send, call->receive, call->bytes / (int)sizeof(float), MPI_FLOAT,
                      MPI_SUM, team->comm);
        break;
    case LF_OP_ALL_GATHER:
        MPI_Allgather(call->send, call->bytes, MPI_BYTE, call->receive, call->bytes, MPI_BYTE,
                      team->comm);
        break;
    case LF_OP_REDUCE_SCATTER:
        MPI_Reduce_scatter_block(call->send, call->receive, call->slice_bytes / (int)sizeof(float),
                                 MPI_FLOAT, MPI_SUM, team->comm);
        break;
    case LF_OP_ALL_TO_ALL:
        all_to_all(call);
        break;
    case LF_OP_BROADCAST:
        MPI_Bcast(team->index == 0 ? (void *)call->send : call->receive, call->bytes, MPI_BYTE, 0,
                  team->comm);
        break;
    case LF_OP_SCATTER:
        MPI_Scatter(call->send, call->slice_bytes, MPI_BYTE, call->receive, call->slice_bytes,
                    MPI_BYTE, 0, team->comm);
        break;
    default:
        MPI_Sendrecv(call->send, call->bytes, MPI_BYTE, (team->index + 1) % team->size, DATA_TAG,
                     call->receive, call->bytes, MPI_BYTE,
                     (team->index + team->size - 1) % team->size, DATA_TAG, team->comm,
                     MPI_STATUS_IGNORE);
    }
}

static bool mpi_enqueue(void *state, lf_team *team, const lf_call *request, int count,
                        G_GNUC_UNUSED GError **error)
{
    mpi_session *session = state;
    lf_op op = request->offer->op;
    mpi_call call = {session->buffers.send, session->buffers.receive, (int)request->bytes,
                     (int)request->bytes / team->size, team};
    session->passive = lf_op_is_point_to_point(op) && team->index == 1;
    if (op == LF_OP_PINGPONG) {
        pingpong(&call, count);
    } else if (op == LF_OP_STREAM) {
        stream(&call, count);
    } else {
        for (int i = 0; i < count; i++) {
            collective(op, &call);
        }
    }
    return true;
}

static bool mpi_start(void *state, G_GNUC_UNUSED lf_team *team, G_GNUC_UNUSED GError **error)
{
    mpi_session *session = state;
    session->passive = false;
    session->started = lf_now();
    return true;
}

static bool mpi_finish(void *state, G_GNUC_UNUSED lf_team *team, double *seconds,
                       G_GNUC_UNUSED GError **error)
{
    const mpi_session *session = state;
    *seconds = session->passive ? 0 : lf_now() - session->started;
    return true;
}

static bool mpi_exchange(G_GNUC_UNUSED void *state, lf_team *team, const lf_send_receive *exchange,
                         G_GNUC_UNUSED GError **error)
{
    MPI_Sendrecv(exchange->send, (int)exchange->send_bytes, MPI_BYTE,
                 exchange->to < 0 ? MPI_PROC_NULL : exchange->to, DATA_TAG, exchange->receive,
                 (int)exchange->receive_bytes, MPI_BYTE,
                 exchange->from < 0 ? MPI_PROC_NULL : exchange->from, DATA_TAG, team->comm,
                 MPI_STATUS_IGNORE);
    return true;
}

static bool mpi_copy(G_GNUC_UNUSED void *state, void *to, const void *from, uint64_t bytes,
                     G_GNUC_UNUSED GError **error)
{
    memcpy(to, from, bytes);
    return true;
}

static bool mpi_add(G_GNUC_UNUSED void *state, void *to, const void *from, uint64_t floats,
                    G_GNUC_UNUSED GError **error)
{
    MPI_Reduce_local(from, to, (int)floats, MPI_FLOAT, MPI_SUM);
    return true;
}

static void mpi_probe(G_GNUC_UNUSED const lf_job *job, lf_availability *availability)
{
    *availability =
        (lf_availability){.readiness = LF_TRANSPORT_READY, .reason = "MPI is always there"};
}

static void *mpi_open(const lf_job *job, G_GNUC_UNUSED GError **error)
{
    mpi_session *session = g_new0(mpi_session, 1);
    session->job = job;
    return session;
}

static void mpi_close(void *state)
{
    mpi_session *session = state;
    if (session->buffers.send != NULL) {
        munmap(session->buffers.send, session->buffers.bytes);
    }
    if (session->buffers.receive != NULL) {
        munmap(session->buffers.receive, session->buffers.bytes);
    }
    g_free(session);
}

/* Variables that tune the library. Launchers set many more, which differ in every job. */
static const char *const tuning_prefixes[] = {"OMPI_MCA_btl",
                                              "OMPI_MCA_pml",
                                              "OMPI_MCA_mtl",
                                              "OMPI_MCA_coll",
                                              "OMPI_MCA_mpi_yield",
                                              "MPIR_CVAR_CH4",
                                              "UCX_",
                                              "FI_",
                                              "I_MPI_FABRICS",
                                              "I_MPI_ADJUST",
                                              NULL};

static void mpi_describe(G_GNUC_UNUSED void *state, GArray *facts)
{
    lf_facts_set(facts, LF_FACT_MEASURED_ON,
                 lf_clock_is_simulated() ? "a simulated fabric (SimGrid)" : "host memory (MPI)");
    lf_facts_set(facts, LF_FACT_STAND_IN, "yes");
    lf_facts_from_environment(facts, tuning_prefixes);
}

static void mpi_offers(G_GNUC_UNUSED void *state, GArray *offers)
{
    lf_offer_message_passing(offers, LF_METHOD_ISOLATED, LF_MODE_UNSTATED);
}

/* MPI does not say which interface it uses, so a host's first rank answers for them all. */
static void mpi_port_errors(void *state, GArray *counters)
{
    const mpi_session *session = state;
    if (session->job->local_rank != 0 || session->job->local_ranks == session->job->ranks ||
        lf_clock_is_simulated()) {
        return;
    }
    g_autoptr(GDir) interfaces = g_dir_open("/sys/class/net", 0, NULL);
    for (const char *name; interfaces && (name = g_dir_read_name(interfaces));) {
        g_autofree char *folder = g_build_filename("/sys/class/net", name, "statistics", NULL);
        g_autofree char *prefix = g_strconcat(name, ".", NULL);
        lf_read_error_counters(folder, prefix, counters);
    }
}

static uint64_t mpi_free_bytes(G_GNUC_UNUSED void *state)
{
    return 2 * LARGEST_BUFFER_BYTES;
}

/* Page-aligned, and backed only as far as the sweep touches it. */
static char *map_buffer(uint64_t bytes)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

static bool mpi_reserve(void *state, lf_buffers *buffers, GError **error)
{
    mpi_session *session = state;
    buffers->send = map_buffer(buffers->bytes);
    buffers->receive = map_buffer(buffers->bytes);
    session->buffers = *buffers;
    if (buffers->send == NULL || buffers->receive == NULL) {
        return lf_fail(error, LF_RUN_FAILED, "no memory for two buffers of %s; lower --max-bytes",
                       lf_format_bytes((double)buffers->bytes).text);
    }
    return true;
}

const lf_transport lf_transport_mpi = {
    .name = "mpi",
    .priority = 10,
    .host_memory = true,
    .probe = mpi_probe,
    .open = mpi_open,
    .close = mpi_close,
    .describe = mpi_describe,
    .offers = mpi_offers,
    .port_errors = mpi_port_errors,
    .free_bytes = mpi_free_bytes,
    .reserve = mpi_reserve,
    .start = mpi_start,
    .enqueue = mpi_enqueue,
    .finish = mpi_finish,
    .exchange = mpi_exchange,
    .copy = mpi_copy,
    .add = mpi_add,
};
