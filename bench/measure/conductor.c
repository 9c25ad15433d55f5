#include "bench/measure/conductor.h"

#include "bench/job/agree.h"
#include "bench/job/clock.h"

#include <string.h>

struct lf_conductor {
    const lf_rig *rig;
    const lf_placement *placement;
    const char *const *hosts;
    lf_worker *worker;
    GPtrArray *joined; /* lf_group_set */
    double all_told_at;
    bool stranded;
};

lf_conductor *lf_conductor_new(const lf_rig *rig, const lf_placement *placement,
                               const char *const *hosts)
{
    lf_conductor *conductor = g_new(lf_conductor, 1);
    *conductor = (lf_conductor){.rig = rig,
                                .placement = placement,
                                .hosts = hosts,
                                .worker = lf_worker_new(rig),
                                .joined = g_ptr_array_new(),
                                .all_told_at = lf_now()};
    return conductor;
}

void lf_conductor_free(lf_conductor *conductor)
{
    lf_worker_free(conductor->worker);
    g_ptr_array_unref(conductor->joined);
    g_free(conductor);
}

static void post(const lf_rig *rig, const void *data, int count, MPI_Datatype type, int rank,
                 int tag, GArray *requests)
{
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Isend(data, count, type, rank, tag, rig->control, &request);
    g_array_append_val(requests, request);
}

static void tell_all(lf_conductor *conductor, lf_order_kind kind)
{
    const lf_rig *rig = conductor->rig;
    lf_order order = {.kind = kind};
    g_autoptr(GArray) requests = g_array_new(false, false, sizeof(MPI_Request));
    for (int rank = 1; rank < rig->job.ranks; rank++) {
        post(rig, &order, sizeof order, MPI_BYTE, rank, LF_ORDER_TAG, requests);
    }
    for (int rank = 1; rank < rig->job.ranks; rank++) {
        lf_watch(rig->watchdog, lf_visit_limit(rig), "while calling on rank %d, which was idle",
                 rank);
        lf_sleep_until_done(1, &g_array_index(requests, MPI_Request, rank - 1));
    }
    conductor->all_told_at = lf_now();
}

/* Completes the order, and gives its roster. */
static int *address_order(const lf_conductor *conductor, const lf_group_set *group_set,
                          lf_order *order)
{
    order->group_set = group_set->id;
    order->teams = (int)group_set->groups->len;
    order->team_size = lf_group_set_group(group_set, 0)->size;
    order->one_host = true;
    int members = order->teams * order->team_size;
    int *roster = g_new0(int, 2 * (size_t)members);
    for (int i = 0; i < members; i++) {
        const lf_group *group = lf_group_set_group(group_set, (guint)(i / order->team_size));
        roster[members + i] = group->ranks[i % order->team_size];
        roster[i] = conductor->placement->rank_at[roster[members + i]];
        if (strcmp(conductor->hosts[roster[i]], conductor->hosts[roster[0]]) != 0) {
            order->one_host = false;
        }
    }
    return roster;
}

static void watch_order(const lf_rig *rig, const lf_order *order, const int *roster)
{
    g_autofree char *names = lf_name_ranks(roster, order->teams * order->team_size);
    g_autofree char *what = order->kind == LF_ORDER_MEASURE
                                ? lf_visit_describe(rig, &order->visits[0])
                                : g_strdup("to connect or disconnect");
    lf_watch(rig->watchdog, lf_order_limit(rig), "while waiting for %s %s%s", names, what,
             order->count > 1 ? " or a cell after it" : "");
}

/* A rank that takes part must not go to work before its orders are out: MPI may move them only
 * while it is called. */
static bool send_order(const lf_rig *rig, const lf_order *order, const int *roster)
{
    int members = order->teams * order->team_size;
    bool takes_part = false;
    g_autoptr(GArray) requests = g_array_new(false, false, sizeof(MPI_Request));
    for (int i = 0; i < members; i++) {
        if (roster[i] == 0) {
            takes_part = true;
            continue;
        }
        post(rig, order, sizeof *order, MPI_BYTE, roster[i], LF_ORDER_TAG, requests);
        if (order->kind == LF_ORDER_JOIN) {
            post(rig, roster, 2 * members, MPI_INT, roster[i], LF_ROSTER_TAG, requests);
        }
    }
    lf_sleep_until_done((int)requests->len, (MPI_Request *)(void *)requests->data);
    return takes_part;
}

static double *give_order(lf_conductor *conductor, const lf_group_set *group_set, lf_order *order,
                          GError **error)
{
    const lf_rig *rig = conductor->rig;
    if (lf_now() - conductor->all_told_at > rig->job.deadline_s / 2) {
        tell_all(conductor, LF_ORDER_WAIT);
    }
    g_autofree int *roster = address_order(conductor, group_set, order);
    g_autofree double *answer = g_new0(double, lf_order_answer_length(order));
    watch_order(rig, order, roster);
    if (send_order(rig, order, roster) &&
        !lf_worker_obey(conductor->worker, order, roster, answer, error)) {
        conductor->stranded = true;
        return NULL;
    }
    if (roster[0] != 0) {
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Irecv(answer, (int)lf_order_answer_length(order), MPI_DOUBLE, roster[0], LF_ANSWER_TAG,
                  rig->control, &request);
        lf_sleep_until_done(1, &request);
    }
    lf_watch(rig->watchdog, lf_order_limit(rig), "while writing the run file");
    return g_steal_pointer(&answer);
}

bool lf_conduct_join(lf_conductor *conductor, const lf_group_set *group_set, GError **error)
{
    g_autofree double *answer =
        give_order(conductor, group_set, &(lf_order){.kind = LF_ORDER_JOIN}, error);
    g_ptr_array_add(conductor->joined, (gpointer)group_set);
    return answer != NULL;
}

double *lf_conduct_visits(lf_conductor *conductor, const lf_group_set *group_set,
                          const lf_visit *visits, int count, GError **error)
{
    lf_order order = {.kind = LF_ORDER_MEASURE, .count = count};
    memcpy(order.visits, visits, (size_t)count * sizeof *visits);
    return give_order(conductor, group_set, &order, error);
}

void lf_conduct_leave(lf_conductor *conductor)
{
    for (guint i = 0; i < conductor->joined->len && !conductor->stranded; i++) {
        g_free(give_order(conductor, conductor->joined->pdata[i],
                          &(lf_order){.kind = LF_ORDER_LEAVE}, NULL));
    }
    g_ptr_array_set_size(conductor->joined, 0);
}

bool lf_conduct_end(lf_conductor *conductor)
{
    if (!conductor->stranded) {
        tell_all(conductor, LF_ORDER_END);
    }
    return !conductor->stranded;
}
