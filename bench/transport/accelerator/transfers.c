/* Communicators, and timing work on them with the device's own clock. */
#include "bench/transport/accelerator/session.h"

#include <math.h>

enum { NOBODY = -1 };

void lf_accelerator_offers(G_GNUC_UNUSED void *session, GArray *offers)
{
    /* Back to back is how a model's collectives follow each other on a stream, and how hccl_test
     * and nccl-tests time them. */
    lf_offer_message_passing(offers, LF_METHOD_BACK_TO_BACK, LF_MODE_GRAPH);
    lf_offer_message_passing(offers, LF_METHOD_BACK_TO_BACK, LF_MODE_EAGER);
}

bool lf_accelerator_drain(lf_accelerator *accelerator, const lf_team *team, GError **error)
{
    const lf_vendor *vendor = accelerator->vendor;
    double deadline_s = accelerator->job->deadline_s;
    bool drained = false;
    bool waited = vendor->runtime->wait(accelerator->state, deadline_s, &drained, error);

    accelerator->stuck = !waited || !drained;
    if (!waited) {
        return false;
    }
    const char *late = team ? vendor->collectives->late_error(accelerator->state, team) : NULL;
    if (late) {
        accelerator->stuck = true;
        return lf_fail(error, LF_RUN_FAILED, "%s reports \"%s\": %s", vendor->library, late,
                       vendor->stall_advice);
    }
    if (!drained) {
        return lf_fail(error, LF_RUN_FAILED, "the stream of device %d hung for %s: %s",
                       accelerator->physical_id, lf_format_seconds(deadline_s).text,
                       team ? vendor->stall_advice : "check the device's health");
    }
    return true;
}

/* No member's stream passes this point before all have reached it. */
static bool line_up(lf_accelerator *accelerator, const lf_team *team, GError **error)
{
    lf_vendor_call barrier = {.op = LF_OP_ALL_REDUCE,
                              .send = accelerator->token,
                              .receive = accelerator->token,
                              .floats = 1};
    return accelerator->vendor->collectives->collective(accelerator->state, team, &barrier, error);
}

bool lf_accelerator_join(void *session, lf_team *team, GError **error)
{
    const lf_accelerator *accelerator = session;
    const lf_collective_binding *collectives = accelerator->vendor->collectives;
    g_autofree void *ticket = g_malloc0(collectives->ticket_bytes);

    int made = team->index != 0 || collectives->make_ticket(accelerator->state, ticket, error);
    MPI_Bcast(&made, 1, MPI_INT, 0, team->comm);
    if (!made) {
        return team->index != 0 &&
               lf_fail(error, LF_RUN_FAILED, "rank %d could not start a communicator",
                       team->ranks[0]);
    }
    MPI_Bcast(ticket, (int)collectives->ticket_bytes, MPI_BYTE, 0, team->comm);
    /* The first operation makes the connections, so a peer out of reach shows here. But the
     * communicator of dispatch and combine may carry nothing else. */
    return collectives->join(accelerator->state, ticket, team, error) &&
           (accelerator->job->kernels != NULL ||
            (line_up(session, team, error) && lf_accelerator_drain(session, team, error)));
}

void lf_accelerator_leave(void *session, lf_team *team)
{
    const lf_accelerator *accelerator = session;
    if (team->state && !accelerator->stuck) {
        accelerator->vendor->collectives->leave(accelerator->state, team);
    }
    team->state = NULL;
}

/* Work that ends by itself cannot deadlock on a call that blocks the host, as an event would. */
bool lf_accelerator_hold(void *session, int units, GError **error)
{
    lf_accelerator *accelerator = session;
    accelerator->held = true;
    bool enqueued = true;
    for (int i = 0; i < units && enqueued; i++) {
        enqueued =
            lf_accelerator_copy(session, accelerator->ballast,
                                accelerator->ballast + LF_BALLAST_BYTES, LF_BALLAST_BYTES, error);
    }
    return enqueued;
}

bool lf_accelerator_start(void *session, lf_team *team, GError **error)
{
    lf_accelerator *accelerator = session;
    accelerator->stuck = true; /* until it is seen to drain */
    return line_up(accelerator, team, error) &&
           accelerator->vendor->runtime->mark(accelerator->state, LF_MARK_START, error);
}

bool lf_accelerator_exchange(void *session, lf_team *team, const lf_send_receive *step,
                             GError **error)
{
    const lf_accelerator *accelerator = session;
    /* The libraries differ on empty messages; both ends know the size, and leave them out. */
    lf_send_receive needed = *step;
    needed.to = step->send_bytes > 0 ? step->to : NOBODY;
    needed.from = step->receive_bytes > 0 ? step->from : NOBODY;
    if (needed.to == NOBODY && needed.from == NOBODY) {
        return true;
    }
    return accelerator->vendor->collectives->exchange(accelerator->state, team, &needed, error);
}

static bool shift(lf_accelerator *accelerator, lf_team *team, int to, int from, uint64_t bytes,
                  GError **error)
{
    lf_send_receive step = {
        .to = to,
        .send = accelerator->buffers.send,
        .send_bytes = bytes,
        .from = from,
        .receive = accelerator->buffers.receive,
        .receive_bytes = bytes,
    };
    return lf_accelerator_exchange(accelerator, team, &step, error);
}

/* One message within a pair. */
static bool pass(lf_accelerator *accelerator, lf_team *pair, int sender, uint64_t bytes,
                 GError **error)
{
    return pair->index == sender ? shift(accelerator, pair, 1 - sender, NOBODY, bytes, error)
                                 : shift(accelerator, pair, NOBODY, sender, bytes, error);
}

static bool collective(lf_accelerator *accelerator, const lf_team *team, lf_op op, uint64_t bytes,
                       GError **error)
{
    bool sliced = lf_ops[op].sliced;
    lf_vendor_call call = {
        .op = op,
        .send = accelerator->buffers.send,
        .receive = accelerator->buffers.receive,
        .floats = bytes / sizeof(float) / (sliced ? (uint64_t)team->size : 1),
    };
    return accelerator->vendor->collectives->collective(accelerator->state, team, &call, error);
}

static bool enqueue_one(lf_accelerator *accelerator, lf_team *team, const lf_call *call,
                        GError **error)
{
    switch (call->offer->op) {
    case LF_OP_PINGPONG:
        return pass(accelerator, team, 0, call->bytes, error) &&
               pass(accelerator, team, 1, call->bytes, error);
    case LF_OP_STREAM:
        return pass(accelerator, team, 0, call->bytes, error);
    case LF_OP_SENDRECV:
        return shift(accelerator, team, (team->index + 1) % team->size,
                     (team->index + team->size - 1) % team->size, call->bytes, error);
    default:
        return collective(accelerator, team, call->offer->op, call->bytes, error);
    }
}

bool lf_accelerator_enqueue(void *session, lf_team *team, const lf_call *call, int count,
                            GError **error)
{
    for (int i = 0; i < count; i++) {
        if (!enqueue_one(session, team, call, error)) {
            return false;
        }
    }
    return true;
}

bool lf_accelerator_copy(void *session, void *to, const void *from, uint64_t bytes, GError **error)
{
    const lf_accelerator *accelerator = session;
    return bytes == 0 ||
           accelerator->vendor->runtime->copy(accelerator->state, to, from, bytes, error);
}

bool lf_accelerator_read_marks(lf_accelerator *accelerator, const lf_team *team, double *seconds,
                               GError **error)
{
    const lf_runtime_binding *runtime = accelerator->vendor->runtime;
    bool overtaken = false;
    bool read = (!accelerator->held ||
                 runtime->has_reached(accelerator->state, LF_MARK_START, &overtaken, error)) &&
                lf_accelerator_drain(accelerator, team, error) &&
                runtime->between_marks(accelerator->state, seconds, error);
    accelerator->held = false;
    *seconds = overtaken ? INFINITY : *seconds;
    return read;
}

bool lf_accelerator_finish(void *session, lf_team *team, double *seconds, GError **error)
{
    lf_accelerator *accelerator = session;
    return accelerator->vendor->runtime->mark(accelerator->state, LF_MARK_END, error) &&
           lf_accelerator_read_marks(accelerator, team, seconds, error);
}
