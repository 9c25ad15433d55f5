#include "tests/doubles/communicator.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

/* A real device runs out of streams and notifies. */
enum { MOST_COMMUNICATORS = 16 };

static communicator communicators[MOST_COMMUNICATORS];
static int ticket_file = -1;

static meeting *map_meeting(int file)
{
    void *mapped = mmap(NULL, sizeof(meeting), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    return mapped == MAP_FAILED ? NULL : mapped;
}

static void name_file(char *path, int file)
{
    g_snprintf(path, TICKET_BYTES, "/proc/%d/fd/%d", getpid(), file);
}

void make_ticket(char *ticket)
{
    ticket_file = memfd_create("communicator", MFD_CLOEXEC);
    if (ticket_file < 0 || ftruncate(ticket_file, sizeof(meeting)) != 0) {
        g_error("double: cannot make a communicator");
    }
    meeting *shared = map_meeting(ticket_file);
    for (int from = 0; from < MOST_MEMBERS; from++) {
        sem_init(&shared->members[from].released, 1, 0);
        for (int to = 0; to < MOST_MEMBERS; to++) {
            sem_init(&shared->channels[from][to].posted, 1, 0);
            sem_init(&shared->channels[from][to].taken, 1, 0);
        }
    }
    munmap(shared, sizeof *shared);
    name_file(ticket, ticket_file);
}

void communicator_barrier(const communicator *comm)
{
    meeting *shared = comm->meeting;
    if (++shared->arrived == comm->size) {
        shared->arrived = 0;
        for (int rank = 0; rank < comm->size; rank++) {
            sem_post(&shared->members[rank].released);
        }
    }
    TEMP_FAILURE_RETRY(sem_wait(&shared->members[comm->rank].released));
}

static join_result judge_members(const communicator *comm)
{
    const member *members = comm->meeting->members;
    for (int a = 0; a < comm->size; a++) {
        for (int b = 0; b < a; b++) {
            if (tier_between(&members[a].location, &members[b].location) == TIER_SIO &&
                members[a].location.physical_id == members[b].location.physical_id) {
                return SAME_DEVICE_TWICE;
            }
            if (members[a].location.tls != members[b].location.tls) {
                return UNEQUAL_TLS;
            }
        }
    }
    return JOINED;
}

static void meet(communicator *comm, location own)
{
    member *members = comm->meeting->members;
    members[comm->rank].location = own;
    name_file(members[comm->rank].memory_path, memory_file());
    communicator_barrier(comm);
    for (int rank = 0; rank < comm->size; rank++) {
        comm->memory_files[rank] = open(members[rank].memory_path, O_RDONLY | O_CLOEXEC);
    }
    if (ticket_file >= 0) {
        close(ticket_file);
        ticket_file = -1;
    }
}

join_result communicator_join(const char *ticket, const communicator *wanted, location own,
                              void **handle)
{
    if (wanted->rank < 0 || wanted->rank >= wanted->size || wanted->size > MOST_MEMBERS ||
        !g_str_has_prefix(ticket, "/proc/")) {
        return BAD_ARGUMENT;
    }
    communicator *comm = communicators;
    while (comm < communicators + MOST_COMMUNICATORS && comm->meeting) {
        comm++;
    }
    if (comm == communicators + MOST_COMMUNICATORS || !memory_account(wanted->buffer_bytes)) {
        return NO_ROOM;
    }
    int file = open(ticket, O_RDWR | O_CLOEXEC);
    *comm = *wanted;
    comm->meeting = map_meeting(file);
    if (!comm->meeting) {
        g_error("double: cannot open %s", ticket);
    }
    close(file);
    meet(comm, own);
    join_result result = judge_members(comm);
    if (result != JOINED) {
        communicator_leave(comm);
        return result;
    }
    *handle = comm;
    return JOINED;
}

bool is_communicator(const void *handle)
{
    for (int i = 0; i < MOST_COMMUNICATORS; i++) {
        if (handle == &communicators[i]) {
            return communicators[i].meeting != NULL;
        }
    }
    return false;
}

void communicator_leave(communicator *comm)
{
    stream_wait(-1);
    for (int rank = 0; rank < comm->size; rank++) {
        close(comm->memory_files[rank]);
    }
    munmap(g_steal_pointer(&comm->meeting), sizeof(meeting));
    memory_account(-comm->buffer_bytes);
}

tier communicator_tier(const communicator *comm)
{
    const member *members = comm->meeting->members;
    tier furthest = TIER_SIO;
    for (int rank = 1; rank < comm->size; rank++) {
        furthest = MAX(furthest, tier_between(&members[0].location, &members[rank].location));
    }
    return furthest;
}

bool communicator_spans_pods(const communicator *comm)
{
    const member *members = comm->meeting->members;
    return !in_one_pod(&members[0].location, &members[comm->size - 1].location);
}

int communicators_in_use(void)
{
    int count = 0;
    for (int i = 0; i < MOST_COMMUNICATORS; i++) {
        count += communicators[i].meeting != NULL;
    }
    return count;
}

communicator *communicator_named(const char *name)
{
    for (int i = 0; i < MOST_COMMUNICATORS; i++) {
        g_autofree char *own = g_strdup_printf("%p", (void *)&communicators[i]);
        if (communicators[i].meeting && g_str_equal(name, own)) {
            return &communicators[i];
        }
    }
    return NULL;
}

void communicator_read(const communicator *comm, int peer, uint64_t offset, void *to,
                       uint64_t bytes)
{
    if (pread(comm->memory_files[peer], to, bytes, (off_t)offset) != (ssize_t)bytes) {
        g_error("double: cannot read the memory of member %d", peer);
    }
}
