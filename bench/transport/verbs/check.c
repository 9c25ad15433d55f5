#include "bench/transport/verbs/check.h"

#include "bench/transport/verbs/trial.h"

enum {
    BUFFER_BYTES = 2 << 20, /* two of them make a region of 4 MiB */
    SIGNAL_VALUE = 37,
    CANARY_BEFORE = 0x13572468,
    CANARY_AFTER = 0x24681357,
    STAR_RANKS = 4,
};

#define SIXTEEN .offset = LF_VERBS_MARGIN_BYTES, .bytes = 1024, .stride = 1024, .count = 16

/* Each is run as a write, as a read, and as a write with a signal. */
static const lf_verbs_trial one_sided_trials[] = {
    {"1 KiB", {.offset = LF_VERBS_MARGIN_BYTES, .bytes = 1024, .count = 1}},
    {"63 bytes at offset 17", {.offset = 17, .bytes = 63, .count = 1}},
    {"16 requests, waiting for each", {SIXTEEN, .completion = LF_VERBS_WAIT_EACH}},
    {"16 requests, waiting for the last", {SIXTEEN, .completion = LF_VERBS_WAIT_LAST}},
    {"16 requests, with test, wait, test", {SIXTEEN, .completion = LF_VERBS_TEST_WAIT_TEST}},
    {"more requests than the queue holds",
     {.offset = LF_VERBS_MARGIN_BYTES,
      .bytes = 8,
      .stride = 8,
      .count = 2 * LF_VERBS_SEND_DEPTH,
      .completion = LF_VERBS_WAIT_LAST}},
    {"a region of 4 MiB",
     {.offset = LF_VERBS_MARGIN_BYTES,
      .bytes = BUFFER_BYTES - 2 * LF_VERBS_MARGIN_BYTES,
      .count = 1}},
};
static const lf_verbs_trial messages = {
    "more messages than the queue holds",
    {.op = LF_OP_STREAM, .bytes = 300, .count = LF_VERBS_RECEIVE_DEPTH + LF_VERBS_SEND_DEPTH}};
static const lf_verbs_trial notice = {"signal value 37 between canaries",
                                      {.op = LF_OP_WRITE_NOTIFY, .bytes = 1024, .count = 1}};
static const lf_verbs_trial greeting = {"a first write",
                                        {.op = LF_OP_WRITE, .bytes = 8, .count = 1}};
static const lf_verbs_trial second_life = {"after connecting again", {.op = LF_OP_WRITE, SIXTEEN}};
static const lf_verbs_trial star_write = {"one rank to several", {.op = LF_OP_WRITE, SIXTEEN}};

static bool verify_mailbox(const lf_verbs_connection *connection, GError **error)
{
    const lf_verbs_mailbox *mailbox = lf_verbs_mailbox_of(connection);
    uint32_t signal = atomic_load(&mailbox->signal);
    if (mailbox->canary_before == CANARY_BEFORE && signal == SIGNAL_VALUE &&
        mailbox->canary_after == CANARY_AFTER) {
        return true;
    }
    return lf_fail(error, LF_RUN_FAILED,
                   "%s: the signal is %u between 0x%08x and 0x%08x, not %d between 0x%08x and "
                   "0x%08x. The adapter or its driver corrupts small writes",
                   connection->path, signal, mailbox->canary_before, mailbox->canary_after,
                   SIGNAL_VALUE, CANARY_BEFORE, CANARY_AFTER);
}

/* On a connection that has not yet signalled. */
static bool check_signal(lf_verbs_connection *connection, GError **error)
{
    lf_verbs_mailbox *mailbox = lf_verbs_mailbox_of(connection);
    mailbox->canary_before = CANARY_BEFORE;
    mailbox->canary_after = CANARY_AFTER;
    connection->signals_sent = connection->signals_expected = SIGNAL_VALUE - 1;
    return lf_verbs_run_trial(connection, &notice, error) &&
           lf_verbs_agree(connection->peer, verify_mailbox(connection, error), error);
}

static bool check_one_sided(lf_verbs_connection *connection, lf_op op, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(one_sided_trials); i++) {
        lf_verbs_trial trial = one_sided_trials[i];
        trial.pattern.op = op;
        if (!lf_verbs_run_trial(connection, &trial, error)) {
            return false;
        }
    }
    return true;
}

static bool check_first_life(const lf_verbs_adapter *adapter, lf_verbs_peer peer, GError **error)
{
    g_autoptr(lf_verbs_memory) memory = lf_verbs_trial_memory(adapter, BUFFER_BYTES, error);
    g_autoptr(lf_verbs_connection) connection =
        lf_verbs_connect(adapter, memory, peer, adapter->job.deadline_s, error);
    return connection && check_one_sided(connection, LF_OP_WRITE, error) &&
           check_one_sided(connection, LF_OP_READ, error) && check_signal(connection, error) &&
           check_one_sided(connection, LF_OP_WRITE_NOTIFY, error) &&
           lf_verbs_run_trial(connection, &messages, error);
}

static bool try_on_new_connection(const lf_verbs_adapter *adapter, lf_verbs_peer peer,
                                  const lf_verbs_trial *trial, double deadline_s, GError **error)
{
    g_autoptr(lf_verbs_memory) memory =
        lf_verbs_trial_memory(adapter, lf_verbs_trial_bytes(trial), error);
    g_autoptr(lf_verbs_connection) connection =
        lf_verbs_connect(adapter, memory, peer, deadline_s, error);
    return connection && lf_verbs_run_trial(connection, trial, error);
}

bool lf_verbs_reach(const lf_verbs_adapter *adapter, lf_verbs_peer peer, double deadline_s,
                    GError **error)
{
    return try_on_new_connection(adapter, peer, &greeting, deadline_s, error);
}

static bool check_pair(const lf_verbs_adapter *adapter, int partner, GError **error)
{
    lf_verbs_peer peer = {adapter->job.world, partner};
    return check_first_life(adapter, peer, error) &&
           try_on_new_connection(adapter, peer, &second_life, adapter->job.deadline_s, error);
}

/* Keeps the first error that is more than an echo of the peer's, and clears `error`. */
static void keep_cause(GError **cause, GError **error)
{
    if (*error && !*cause && !lf_verbs_is_echo(*error)) {
        *cause = g_steal_pointer(error);
    }
    g_clear_error(error);
}

/* Rank 0 holds connections to the next three ranks at once, over one region, as far as it reaches
 * them. It goes on after a failure, since the others are waiting for their turn. */
static void check_star(const lf_verbs_adapter *adapter, GError **cause)
{
    const lf_job *job = &adapter->job;
    double reach_deadline_s = lf_argument_number(job->arguments, "reach-deadline");
    GError *error = NULL;
    g_autoptr(lf_verbs_memory) memory =
        lf_verbs_trial_memory(adapter, lf_verbs_trial_bytes(&star_write), &error);
    keep_cause(cause, &error);

    g_autoptr(GPtrArray) connections =
        g_ptr_array_new_with_free_func((GDestroyNotify)lf_verbs_disconnect);
    for (int rank = 0; rank < MIN(job->ranks, STAR_RANKS); rank++) {
        lf_verbs_peer peer = {job->world, rank};
        bool on_a_ray = (rank == 0) != (job->rank == 0);
        if (on_a_ray && lf_verbs_reach(adapter, peer, reach_deadline_s, NULL)) {
            g_ptr_array_add(connections,
                            lf_verbs_connect(adapter, memory, peer, job->deadline_s, &error));
            keep_cause(cause, &error);
        }
    }
    for (guint i = 0; i < connections->len; i++) {
        lf_verbs_connection *connection = g_ptr_array_index(connections, i);
        if (connection && !lf_verbs_run_trial(connection, &star_write, &error)) {
            keep_cause(cause, &error);
        }
    }
}

bool lf_verbs_check(const lf_verbs_adapter *adapter, int partner, GError **error)
{
    const lf_job *job = &adapter->job;
    GError *cause = NULL;
    GError *pair_error = NULL;
    int passed = partner < 0 || check_pair(adapter, partner, &pair_error);
    keep_cause(&cause, &pair_error);

    MPI_Allreduce(MPI_IN_PLACE, &passed, 1, MPI_INT, MPI_LAND, job->world);
    if (passed && job->ranks > 2 && job->rank < STAR_RANKS) {
        check_star(adapter, &cause);
    }
    if (cause) {
        g_propagate_error(error, cause);
    }
    return !cause;
}
