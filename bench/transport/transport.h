/* The ops table that MPI, HCCL, NCCL and verbs sit behind, so that one sweep and one timing loop
 * serve them all. A transport is one file, bench/transport/NAME_transport.c, that defines
 * `const lf_transport lf_transport_NAME`; the build lists those files.
 *
 * The bench calls, in this order:
 *
 *     probe, open, inspect, device_id, link_to, reach, check, free_bytes, reserve, describe,
 *     { join, visit..., leave }..., close
 *
 * where a visit is one of
 *
 *     upload, { hold, start, enqueue or exchange, finish }..., download
 *     check_kernel, { hold, time_kernel }...
 *
 * Ranks here are MPI's own; the grid is the bench's business. A transport never prints or exits.
 * Its errors give the cause and the cure, and the bench adds rank, peer, operation and size. The
 * bench also ends the job when any call outlasts the deadline, so a call that cannot be given a
 * time limit may block. A function marked optional may be NULL. */
#ifndef LINKFIT_BENCH_TRANSPORT_TRANSPORT_H
#define LINKFIT_BENCH_TRANSPORT_TRANSPORT_H

#include "bench/facts.h"
#include "core/options/options.h"
#include "profiles/profile.h"
#include "runs/kernel_case.h"

#include <mpi.h>

/* A rank's view of the job. It outlives the session. */
typedef struct lf_job {
    MPI_Comm world; /* for the transport's own set-up messages */
    int rank;
    int ranks;
    int local_rank; /* among the ranks of this host */
    int local_ranks;
    const char *host;  /* its name, with "#2" and so on where hosts share one */
    int host_id;       /* the lowest rank on this host */
    bool checking;     /* --check: what is only worth a warning before a sweep is an error */
    int device_id;     /* the physical device that --rank-table gives this rank, or -1 */
    double deadline_s; /* the longest that any one wait may last */
    const lf_profile *profile; /* the base, or under --grid one of links alone */
    const lf_arguments *arguments;
    /* lf_kernel_probe: those of a deployment, in a launch of kernels alone, and else NULL. */
    const GArray *kernels;
    bool verbose;
    /* Prints a line, with the rank before it, to standard error. */
    void (*print)(const struct lf_job *job, const char *line);
    GPtrArray *warnings; /* for lf_note; shown with the rank before the sweep and after it */
} lf_job;

typedef enum {
    LF_TRANSPORT_READY,
    LF_TRANSPORT_ABSENT, /* no such hardware here: a reason to skip */
    LF_TRANSPORT_BROKEN, /* the hardware is here but cannot be used: an error */
} lf_readiness;

enum { LF_REASON_BYTES = 1024 };

/* Whether a transport can run on this host. */
typedef struct {
    lf_readiness readiness;
    bool accelerator;             /* this host has the transport's accelerator, usable or not */
    char reason[LF_REASON_BYTES]; /* what was found, or what is missing and the cure */
} lf_availability;

typedef enum {
    LF_LINK_UNKNOWN,
    LF_LINK_ON_BOARD,       /* SIO */
    LF_LINK_BETWEEN_BOARDS, /* HCCS, NVLink, PCIe */
} lf_link_type;

/* One way to time one operation. An isolated collective is timed singly from an agreed start.
 * All else is timed in batches: isolated, each operation ends before the next begins. */
typedef struct {
    lf_op op;
    lf_method method;
    const char *variant; /* NULL, or a name for the run file, such as a completion mode */
    bool round_trip;     /* one operation goes there and back, and half its time is recorded */
    lf_mode mode; /* a batch of LF_MODE_GRAPH is held until the host has enqueued all of it */
} lf_pattern_offer;

/* Memory of the transport's kind, which the host may be unable to address. */
typedef struct {
    char *send;
    char *receive;
    uint64_t bytes; /* of each */
} lf_buffers;

/* The ranks that take part in an operation. It lasts from join to leave. */
typedef struct {
    int size;
    int index;        /* this rank's place in `ranks`, and its rank in `comm` */
    const int *ranks; /* in the job's world */
    MPI_Comm comm;
    void *state; /* the transport's own: a communicator, a queue pair */
} lf_team;

/* Data starts at the head of the two reserved buffers, and `send` is never changed. With n for
 * `bytes` and p members:
 *
 *   pingpong        0's send to 1's receive, then 1's send to 0's receive
 *   stream          0's send to 1's receive, many in flight; done when all have arrived
 *   write           0's send to 1's receive; write_notify adds the signal
 *   read            1's send to 0's receive
 *   all_reduce      sum of floats, n in and n out
 *   all_gather      n in, p n out
 *   reduce_scatter  sum of floats, n in, n / p out
 *   all_to_all      n in, n out, n / p for each peer
 *   broadcast       0's send to every other member's receive
 *   scatter         slice i of 0's send, n / p long, to i's receive
 *   sendrecv        i's send to the receive of (i + 1) mod p
 *
 * n, and n / p where it appears, is a whole number of floats. */
typedef struct {
    const lf_pattern_offer *offer;
    uint64_t bytes;
} lf_call;

/* A send and a receive that proceed together. Peers are indices in the team, or -1 for none. */
typedef struct {
    int to;
    const void *send;
    uint64_t send_bytes;
    int from;
    void *receive;
    uint64_t receive_bytes;
} lf_send_receive;

/* A kernel to time: dispatch or combine on a team, or another on rank 0 alone. A plain value. */
typedef struct {
    lf_kernel_case kernel;
    bool general; /* the transport's own, which a row describes by its bytes and flops */
    uint64_t bytes;
    double flops;
    int row; /* of one that is not general: where it stands in --first */
    bool between_hosts;
    bool runs; /* on rank 0: the transport can time it */
} lf_kernel_probe;

static inline bool lf_op_needs_kernel(lf_op op)
{
    return lf_op_is_compute(op) || lf_ops[op].fused;
}

typedef struct {
    const char *name;
    int priority;             /* --transport auto tries the highest first, and never one of 0 */
    const lf_option *options; /* optional; names must not clash with another transport's */
    int most_count;           /* of operations enqueued in one batch; 0 for no limit */
    double setup_s;           /* allowed to a set-up call even where the deadline is shorter */
    bool connects_late;       /* the first call of each operation and size may set links up */
    bool host_memory;         /* the buffers are plain memory, shared out among a host's ranks */

    /* Looks at this host alone, sends nothing and keeps nothing. */
    void (*probe)(const lf_job *job, lf_availability *availability);
    /* Gives the session that the other functions take, or NULL. Every rank calls it at once. */
    void *(*open)(const lf_job *job, GError **error);
    void (*close)(void *session);
    /* Sets facts: measured_on and stand_in, and any under "version.", "setting." and "env.". The
     * run records rank 0's, and says where other ranks differ. */
    void (*describe)(void *session, GArray *facts);
    /* Optional. Sets, as facts, what must be equal on every rank beside the command line. */
    void (*settings)(void *session, GArray *settings);
    /* Appends lf_pattern_offer values, the same on every rank. Their texts last as long as the
     * session. */
    void (*offers)(void *session, GArray *offers);

    /* Optional. Looks at this rank's port, and compares it with the others'. Every rank calls it at
     * once. It sets, as facts, a few words on each thing that it has looked at. */
    bool (*inspect)(void *session, GArray *findings, GError **error);
    /* Optional. The physical id of this rank's device, or -1. */
    int (*device_id)(void *session);
    /* Optional. The link from this rank's device to another physical device of its host. */
    lf_link_type (*link_to)(void *session, int device_id);
    /* Optional. Both ranks of a pair call it, without join, and give up after `deadline_s`. The
     * pair counts as connected if both say true. The session stays usable either way. */
    bool (*reach)(void *session, const lf_team *pair, double deadline_s, GError **error);
    /* Optional. The self-check, with buffers of its own. Every rank calls it at once, and the
     * bench fails all if one fails. `partner` is a rank that this one reaches and that has this
     * one as its partner, or -1. */
    bool (*check)(void *session, int partner, GError **error);
    /* Optional. What an operator calls this rank's port. */
    char *(*name_port)(void *session);
    /* Optional. Sets, as facts, the present value of each error counter of this rank's port. */
    void (*port_errors)(void *session, GArray *counters);

    /* Optional. How much this rank may reserve in all, with room left for `most_teams` teams.
     * The bench itself watches the host's memory. */
    uint64_t (*free_bytes)(void *session);
    /* Called once, with `bytes` set; sets the two pointers, which last until close. */
    bool (*reserve)(void *session, lf_buffers *buffers, GError **error);
    /* Optional with host_memory. Both have finished when they return. */
    bool (*upload)(void *session, void *to, const void *from, uint64_t bytes, GError **error);
    bool (*download)(void *session, void *to, const void *from, uint64_t bytes, GError **error);

    /* Optional. How many teams a rank may be in at once; the bench takes the least over ranks. */
    int (*most_teams)(void *session);
    /* Optional. All members call each together; other teams may be doing the same. */
    bool (*join)(void *session, lf_team *team, GError **error);
    void (*leave)(void *session, lf_team *team);

    /* Optional, for offers of LF_MODE_GRAPH. Keeps the device busy ahead of the next batch, for
     * `units` of a few tenths of a millisecond each. If the device gets to that batch before the
     * host has enqueued all of it, the batch's time is infinite. */
    bool (*hold)(void *session, int units, GError **error);
    /* Every member calls all three. `start` marks the time on the transport's own clock. `finish`
     * waits for all that was enqueued and gives the time since the mark, or 0 on a rank with no
     * part to play; the bench keeps the slowest member's. */
    bool (*start)(void *session, lf_team *team, GError **error);
    bool (*enqueue)(void *session, lf_team *team, const lf_call *call, int count, GError **error);
    bool (*finish)(void *session, lf_team *team, double *seconds, GError **error);

    /* Optional: the steps of the bench's own algorithms, enqueued in order between start and
     * finish, on any part of the reserved buffers. Without `add` none of them can reduce. */
    bool (*exchange)(void *session, lf_team *team, const lf_send_receive *exchange, GError **error);
    bool (*copy)(void *session, void *to, const void *from, uint64_t bytes, GError **error);
    bool (*add)(void *session, void *to, const void *from, uint64_t floats, GError **error);

    /* Optional, on rank 0. Appends its own lf_kernel_probe values, and then marks those of `ops`
     * that run. Each that does not gets a warning. */
    void (*kernels)(void *session, const bool *ops, GArray *probes);
    /* Sets the kernel up, with memory of its own, runs it once and checks the result. */
    bool (*check_kernel)(void *session, const lf_team *team, const lf_kernel_probe *probe,
                         GError **error);
    /* The time of `count` runs of the kernel last checked. Dispatch and combine are timed singly.
     */
    bool (*time_kernel)(void *session, const lf_team *team, const lf_kernel_probe *probe, int count,
                        double *seconds, GError **error);
} lf_transport;

/* Ends with NULL. */
extern const lf_transport *const lf_transports[];

/* Appends the ping-pong, the stream and each plain collective, the last timed by `method`. */
void lf_offer_message_passing(GArray *offers, lf_method method, lf_mode mode);

/* Shows a stage under --verbose. */
void lf_job_trace(const lf_job *job, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Sets, as facts, the error counters found in a sysfs folder: a network interface's `statistics`,
 * or an RDMA port's `counters` or `hw_counters`. */
void lf_read_error_counters(const char *folder, const char *prefix, GArray *counters);

#endif
