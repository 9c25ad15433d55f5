/* Communicators between the processes of one kernel. Members meet in shared memory, and each
 * reads what it receives straight from the sender's device memory. */
#ifndef LINKFIT_TESTS_DOUBLES_COMMUNICATOR_H
#define LINKFIT_TESTS_DOUBLES_COMMUNICATOR_H

#include "tests/doubles/device.h"

#include <semaphore.h>
#include <stdatomic.h>

enum { MOST_MEMBERS = 32, TICKET_BYTES = 64 };

typedef enum { ALL_REDUCE, ALL_GATHER, REDUCE_SCATTER, ALL_TO_ALL, BROADCAST, SCATTER } pattern;

/* Reductions sum floats. `bytes` is the library's count, in bytes. */
typedef struct {
    pattern pattern;
    const void *send;
    void *receive;
    uint64_t bytes;
    int root;
} collective_call;

typedef struct {
    bool sends;
    const void *buffer;
    uint64_t bytes;
    int peer;
} message;

typedef struct {
    location location;
    char memory_path[TICKET_BYTES];
    sem_t released;
    collective_call call; /* these three are of the collective under way */
    uint64_t send_offset;
    double start_s;
    uint64_t list_offset; /* and these two of dispatch or combine */
    uint64_t list_length;
} member;

typedef struct {
    sem_t posted;
    sem_t taken;
    uint64_t offset;
    uint64_t bytes;
    double start_s;
    double cost_s;
    double end_s;
} channel;

typedef struct {
    atomic_int arrived;
    member members[MOST_MEMBERS];
    channel channels[MOST_MEMBERS][MOST_MEMBERS]; /* [from][to] */
} meeting;

typedef struct {
    meeting *meeting;
    int size;
    int rank;
    int memory_files[MOST_MEMBERS];
    int64_t buffer_bytes;
    bool ai_cpu; /* it does not use the vector cores */
    bool has_sent;
    bool has_traffic; /* other than dispatch and combine */
    bool awaits_combine;
} communicator;

typedef enum { JOINED, BAD_ARGUMENT, SAME_DEVICE_TWICE, UNEQUAL_TLS, NO_ROOM } join_result;

void make_ticket(char *ticket);
/* Takes the size, the rank, buffer_bytes and ai_cpu from `wanted`. */
join_result communicator_join(const char *ticket, const communicator *wanted, location own,
                              void **handle);
bool is_communicator(const void *handle);
int communicators_in_use(void);
/* Its name is its address. NULL where there is none of that name. */
communicator *communicator_named(const char *name);
void communicator_leave(communicator *comm);
void communicator_barrier(const communicator *comm);
/* Of the two members that are furthest apart. */
tier communicator_tier(const communicator *comm);
bool communicator_spans_pods(const communicator *comm);
/* From a member's device memory. */
void communicator_read(const communicator *comm, int peer, uint64_t offset, void *to,
                       uint64_t bytes);

/* traffic.c. These are false where a buffer is not device memory of that size, or a rank is none.
 */
bool enqueue_collective(communicator *comm, const collective_call *call);
/* The messages proceed together. There is at most one to and one from each peer. */
bool enqueue_messages(communicator *comm, const message *messages, int count);
/* As communicator_read, over a link that may have a fault. */
void communicator_pull(const communicator *comm, int peer, uint64_t offset, void *to,
                       uint64_t bytes);
/* Whether the fault "remote" has struck. */
bool link_has_failed(void);

#endif
