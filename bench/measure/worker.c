#include "bench/measure/worker.h"

#include "bench/job/agree.h"
#include "bench/job/clock.h"

#include <sched.h>

struct lf_worker {
    const lf_rig *rig;
    GHashTable *crews; /* by group set */
    uint64_t filled_bytes;
    cpu_set_t cores; /* that the launcher allowed */
};

double lf_order_limit(const lf_rig *rig)
{
    return lf_rig_setup_limit(rig) + lf_visit_limit(rig);
}

static void free_crew(gpointer element)
{
    lf_crew *crew = element;
    g_free(crew->ranks);
    g_free(crew->positions);
    g_free(crew);
}

lf_worker *lf_worker_new(const lf_rig *rig)
{
    lf_worker *worker = g_new0(lf_worker, 1);
    worker->rig = rig;
    worker->crews = g_hash_table_new_full(NULL, NULL, NULL, free_crew);
    sched_getaffinity(0, sizeof worker->cores, &worker->cores);
    return worker;
}

void lf_worker_free(lf_worker *worker)
{
    g_hash_table_unref(worker->crews);
    g_free(worker);
}

static lf_crew *crew_new(const lf_rig *rig, const lf_order *order, const int *roster)
{
    int members = order->teams * order->team_size;
    int index = 0;
    while (roster[index] != rig->job.rank) {
        index++;
    }
    const int *team = roster + index - index % order->team_size;
    lf_crew *crew = g_new(lf_crew, 1);
    *crew = (lf_crew){.index = index,
                      .teams = order->teams,
                      .one_host = order->one_host,
                      .ranks = lf_group_new(team, order->team_size),
                      .positions = lf_group_new(team + members, order->team_size)};
    crew->team = (lf_team){
        .size = order->team_size, .index = index % order->team_size, .ranks = crew->ranks->ranks};
    return crew;
}

static void watch_crew(const lf_rig *rig, const lf_crew *crew, const char *verb)
{
    g_autofree char *names = lf_name_ranks(crew->team.ranks, crew->team.size);
    lf_watch(rig->watchdog, MAX(lf_rig_setup_limit(rig), lf_visit_limit(rig)), "while %s %s", verb,
             names);
}

static bool join(lf_worker *worker, const lf_order *order, const int *roster, GError **error)
{
    const lf_rig *rig = worker->rig;
    lf_crew *crew = crew_new(rig, order, roster);
    g_hash_table_insert(worker->crews, GINT_TO_POINTER(order->group_set), crew);
    watch_crew(rig, crew, "connecting");
    crew->comm = lf_rig_comm_of(rig, roster, order->teams * order->team_size);
    MPI_Comm_split(crew->comm, crew->index / order->team_size, crew->index, &crew->team.comm);
    if (rig->transport->join != NULL && crew->team.size > 1 &&
        !rig->transport->join(rig->session, &crew->team, error)) {
        return false;
    }
    MPI_Barrier(crew->comm);
    return true;
}

static void leave(lf_worker *worker, lf_crew *crew)
{
    const lf_rig *rig = worker->rig;
    watch_crew(rig, crew, "disconnecting");
    if (rig->transport->leave != NULL && crew->team.size > 1) {
        rig->transport->leave(rig->session, &crew->team);
    }
    MPI_Barrier(crew->comm);
    MPI_Comm_free(&crew->team.comm);
    MPI_Comm_free(&crew->comm);
}

/* With more ranks than cores the launcher binds none, and two that wake together often land on
 * one core while another is idle. */
static void take_a_core(const lf_worker *worker, int index)
{
    int skip = index % MAX(CPU_COUNT(&worker->cores), 1);
    for (size_t core = 0; core < CPU_SETSIZE; core++) {
        if (CPU_ISSET(core, &worker->cores) && skip-- == 0) {
            cpu_set_t one;
            CPU_ZERO(&one);
            CPU_SET(core, &one);
            sched_setaffinity(0, sizeof one, &one);
            return;
        }
    }
}

static bool measure(lf_worker *worker, lf_crew *crew, const lf_order *order, double *times,
                    GError **error)
{
    bool crowded = lf_rig_is_crowded(worker->rig);
    if (crowded) {
        take_a_core(worker, crew->index);
    }
    bool measured = true;
    for (int i = 0; i < order->count && measured; i++) {
        measured = lf_visit_run(worker->rig, crew, &order->visits[i], &worker->filled_bytes,
                                times + (size_t)i * lf_times_of_team(crew->teams), error);
    }
    if (crowded) {
        sched_setaffinity(0, sizeof worker->cores, &worker->cores);
    }
    return measured;
}

static lf_crew *crew_of(const lf_worker *worker, const lf_order *order)
{
    return g_hash_table_lookup(worker->crews, GINT_TO_POINTER(order->group_set));
}

bool lf_worker_obey(lf_worker *worker, const lf_order *order, const int *roster, double *answer,
                    GError **error)
{
    if (order->kind == LF_ORDER_JOIN && !join(worker, order, roster, error)) {
        return false;
    }
    lf_crew *crew = crew_of(worker, order);
    if (order->kind == LF_ORDER_MEASURE && !measure(worker, crew, order, answer, error)) {
        return false;
    }
    if (order->kind == LF_ORDER_LEAVE) {
        leave(worker, crew);
    }
    if (crew->index == 0 && worker->rig->job.rank != 0) {
        MPI_Send(answer, (int)lf_order_answer_length(order), MPI_DOUBLE, 0, LF_ANSWER_TAG,
                 worker->rig->control);
    }
    if (order->kind == LF_ORDER_LEAVE) {
        g_hash_table_remove(worker->crews, GINT_TO_POINTER(order->group_set));
    }
    return true;
}

static lf_order await_order(const lf_rig *rig)
{
    /* Longer than any order, so that the ranks at work, which know more, speak first. */
    lf_watch(rig->watchdog, 2 * lf_order_limit(rig), "while waiting for rank 0");
    lf_order order = {0};
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(&order, sizeof order, MPI_BYTE, 0, LF_ORDER_TAG, rig->control, &request);
    lf_sleep_until_done(1, &request);
    return order;
}

bool lf_worker_serve(lf_worker *worker, GError **error)
{
    const lf_rig *rig = worker->rig;
    for (lf_order order = await_order(rig); order.kind != LF_ORDER_END; order = await_order(rig)) {
        if (order.kind == LF_ORDER_WAIT) {
            continue;
        }
        int roster_length = 2 * order.teams * order.team_size;
        g_autofree int *roster = g_new0(int, (size_t)roster_length);
        g_autofree double *answer = g_new0(double, lf_order_answer_length(&order));
        if (order.kind == LF_ORDER_JOIN) {
            MPI_Recv(roster, roster_length, MPI_INT, 0, LF_ROSTER_TAG, rig->control,
                     MPI_STATUS_IGNORE);
        }
        if (!lf_worker_obey(worker, &order, roster, answer, error)) {
            return false;
        }
    }
    return true;
}
