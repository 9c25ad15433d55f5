/* What the stream does for collectives and messages, and what they cost. */
#include "tests/doubles/communicator.h"

#include <math.h>
#include <string.h>

/* HCCL leaves the vector cores at a size that it does not state. */
#define MOST_VECTOR_CORE_BYTES (UINT64_C(1) << 20)
/* Within one super pod, an all-reduce up to this size takes no notice of the servers. */
#define MOST_FLAT_BYTES (UINT64_C(16) << 20)

typedef struct {
    communicator *comm;
    collective_call call;
} collective_job;

typedef struct {
    communicator *comm;
    int count;
    message messages[2 * MOST_MEMBERS];
} message_job;

static atomic_bool link_failed;

bool link_has_failed(void)
{
    return link_failed;
}

/* Faults spare a lone float, so that they strike a measurement and not the set-up. */
void communicator_pull(const communicator *comm, int peer, uint64_t offset, void *to,
                       uint64_t bytes)
{
    bool exposed = bytes > sizeof(float);
    if (exposed && has_fault("remote", device_current())) {
        link_failed = true;
        stream_hang();
    }
    if (exposed && has_fault("hang", device_current())) {
        stream_hang();
    }
    communicator_read(comm, peer, offset, to, bytes);
    if (exposed && peer != comm->rank && has_fault("corrupt", device_current())) {
        ((unsigned char *)to)[bytes / 2 | 3] ^= 1U; /* in a float's exponent, which no sum hides */
    }
}

static void hang_unless_cabled(const communicator *comm, int peer)
{
    const member *members = comm->meeting->members;
    if (!is_cabled(&members[comm->rank].location, &members[peer].location)) {
        stream_hang();
    }
}

/* In log2 steps, in which each of the ranks sends all but its own share of the bytes. */
static double level_s(tier which, double ranks, double bytes)
{
    planted_link link = planted_tier(which);
    return log2(ranks) * link.latency_s +
           (ranks - 1) / ranks * bytes / (link.bandwidth_bytes_ps * link.efficiency);
}

/* One pass of HCCL's reductions and gatherings, by its manual: within each server, and then between
 * the servers on every die's own port. There is one ring, as the fit assumes of any stand-in. */
static double hierarchical_s(const communicator *comm, double bytes)
{
    const member *members = comm->meeting->members;
    int dies = 1;
    int on_first_npu = 1;
    for (int rank = 1; rank < comm->size; rank++) {
        tier between = tier_between(&members[0].location, &members[rank].location);
        dies += between <= TIER_HCCS;
        on_first_npu += between == TIER_SIO;
    }
    bool several_npus = dies > on_first_npu;
    return level_s(several_npus ? TIER_HCCS : TIER_SIO, dies, bytes) +
           level_s(communicator_tier(comm), (double)comm->size / dies, bytes / dies);
}

static double collective_s(const communicator *comm, pattern which, uint64_t bytes)
{
    tier furthest = communicator_tier(comm);
    double all_bytes = (double)bytes * (which == ALL_REDUCE || which == BROADCAST ? 1 : comm->size);
    if (which == ALL_REDUCE) {
        bool flat =
            furthest == TIER_ROCE && !communicator_spans_pods(comm) && bytes <= MOST_FLAT_BYTES;
        return planted_static_s() + 2 * (flat ? level_s(furthest, comm->size, all_bytes)
                                              : hierarchical_s(comm, all_bytes));
    }
    bool by_levels = which == ALL_GATHER || which == REDUCE_SCATTER;
    return planted_static_s() +
           (by_levels ? hierarchical_s(comm, all_bytes) : level_s(furthest, comm->size, all_bytes));
}

/* The vector cores serve small collectives within a super pod, and never a scatter or a message. */
static double expansion_s(const communicator *comm, const collective_call *call)
{
    bool large = call->bytes > MOST_VECTOR_CORE_BYTES && call->pattern != ALL_TO_ALL;
    bool ai_cpu =
        comm->ai_cpu || large || call->pattern == SCATTER || communicator_tier(comm) == TIER_ROCE;
    return ai_cpu ? planted_ai_cpu_s() : 0;
}

static bool sends_slices(pattern which)
{
    return which == REDUCE_SCATTER || which == ALL_TO_ALL || which == SCATTER;
}

static uint64_t received_bytes(const communicator *comm, const collective_call *call)
{
    bool from_each = call->pattern == ALL_GATHER || call->pattern == ALL_TO_ALL;
    return call->bytes * (from_each ? (uint64_t)comm->size : 1);
}

static void collect_from(const communicator *comm, const collective_call *call, int peer,
                         char *result)
{
    uint64_t offset = comm->meeting->members[peer].send_offset +
                      (sends_slices(call->pattern) ? (uint64_t)comm->rank * call->bytes : 0);
    if (call->pattern == ALL_REDUCE || call->pattern == REDUCE_SCATTER) {
        g_autofree float *part = g_malloc(call->bytes);
        communicator_pull(comm, peer, offset, part, call->bytes);
        for (uint64_t i = 0; i < call->bytes / sizeof *part; i++) {
            ((float *)result)[i] += part[i];
        }
    } else if (call->pattern == ALL_GATHER || call->pattern == ALL_TO_ALL) {
        communicator_pull(comm, peer, offset, result + (uint64_t)peer * call->bytes, call->bytes);
    } else if (peer == call->root) {
        communicator_pull(comm, peer, offset, result, call->bytes);
    }
}

static double run_collective(void *arguments, double start_s)
{
    const collective_job *job = arguments;
    const communicator *comm = job->comm;
    const collective_call *call = &job->call;
    member *members = comm->meeting->members;

    members[comm->rank].call = *call;
    members[comm->rank].send_offset = memory_offset(call->send);
    members[comm->rank].start_s = start_s;
    communicator_barrier(comm);

    g_autofree char *result = g_malloc0(received_bytes(comm, call));
    for (int peer = 0; peer < comm->size; peer++) {
        const collective_call *theirs = &members[peer].call;
        if (theirs->pattern != call->pattern || theirs->bytes != call->bytes ||
            theirs->root != call->root) {
            g_error("double: the members of a collective disagree on its arguments");
        }
        if (comm->size == 2 || call->pattern == ALL_TO_ALL) {
            hang_unless_cabled(comm, peer);
        }
        collect_from(comm, call, peer, result);
        start_s = fmax(start_s, members[peer].start_s);
    }
    communicator_barrier(comm);
    memcpy(memory_contents(call->receive), result, received_bytes(comm, call));
    return start_s + expansion_s(comm, call) + collective_s(comm, call->pattern, call->bytes);
}

bool enqueue_collective(communicator *comm, const collective_call *call)
{
    bool rooted = call->pattern == BROADCAST || call->pattern == SCATTER;
    uint64_t sent_bytes = call->bytes * (sends_slices(call->pattern) ? (uint64_t)comm->size : 1);
    if (call->root < 0 || call->root >= comm->size ||
        ((!rooted || comm->rank == call->root) && !memory_holds(call->send, sent_bytes)) ||
        !memory_holds(call->receive, received_bytes(comm, call))) {
        return false;
    }
    collective_job job = {.comm = comm, .call = *call};
    comm->has_traffic = true;
    if (call->bytes > 0) {
        host_spend(planted_enqueue_s());
        stream_enqueue(run_collective, &job, sizeof job);
    }
    return true;
}

/* A lone message has the link's whole bandwidth. Several sends at once cost what an all-to-all
 * does. */
static double message_s(const message_job *job, const message *sent)
{
    const member *members = job->comm->meeting->members;
    if (job->count > 2) {
        return collective_s(job->comm, ALL_TO_ALL, sent->bytes);
    }
    planted_link link = planted_tier(
        tier_between(&members[job->comm->rank].location, &members[sent->peer].location));
    double rate = link.bandwidth_bytes_ps * (job->count == 1 ? 1 : link.efficiency);
    return planted_static_s() + link.latency_s + (double)sent->bytes / rate;
}

static void post(const message_job *job, const message *sent, double start_s)
{
    channel *out = &job->comm->meeting->channels[job->comm->rank][sent->peer];
    hang_unless_cabled(job->comm, sent->peer);
    out->offset = memory_offset(sent->buffer);
    out->bytes = sent->bytes;
    out->start_s = start_s;
    out->cost_s = planted_ai_cpu_s() + message_s(job, sent);
    sem_post(&out->posted);
}

static double take(const communicator *comm, const message *awaited, double start_s)
{
    channel *in = &comm->meeting->channels[awaited->peer][comm->rank];
    TEMP_FAILURE_RETRY(sem_wait(&in->posted));
    if (in->bytes != awaited->bytes) {
        g_error("double: a send and its receive differ in size");
    }
    communicator_pull(comm, awaited->peer, in->offset, memory_contents(awaited->buffer), in->bytes);
    double end_s = fmax(start_s, in->start_s) + in->cost_s;
    in->end_s = end_s;
    sem_post(&in->taken);
    return end_s;
}

/* As on the real links, a send ends only when its receive has. */
static double await_taken(const communicator *comm, const message *sent)
{
    channel *out = &comm->meeting->channels[comm->rank][sent->peer];
    TEMP_FAILURE_RETRY(sem_wait(&out->taken));
    return out->end_s;
}

static double run_messages(void *arguments, double start_s)
{
    const message_job *job = arguments;
    const message *end = job->messages + job->count;
    double end_s = start_s;
    for (const message *each = job->messages; each < end; each++) {
        if (each->sends) {
            post(job, each, start_s);
        }
    }
    for (const message *each = job->messages; each < end; each++) {
        end_s = each->sends ? end_s : fmax(end_s, take(job->comm, each, start_s));
    }
    for (const message *each = job->messages; each < end; each++) {
        end_s = each->sends ? fmax(end_s, await_taken(job->comm, each)) : end_s;
    }
    return end_s;
}

bool enqueue_messages(communicator *comm, const message *messages, int count)
{
    message_job job = {.comm = comm, .count = count};
    if (count > (int)G_N_ELEMENTS(job.messages)) {
        return false;
    }
    for (int i = 0; i < count; i++) {
        if (messages[i].peer < 0 || messages[i].peer >= comm->size ||
            !memory_holds(messages[i].buffer, messages[i].bytes)) {
            return false;
        }
        job.messages[i] = messages[i];
    }
    /* The real libraries block the host while a first message sets its links up. */
    if (!comm->has_sent) {
        g_usleep((gulong)(planted_number("DOUBLE_CONNECT_S", 0) * G_USEC_PER_SEC));
        comm->has_sent = true;
    }
    comm->has_traffic = true;
    host_spend(planted_enqueue_s());
    stream_enqueue(run_messages, &job, sizeof job);
    return true;
}
