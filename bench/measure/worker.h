/* Rank 0 decides what is measured next and sends orders to just the ranks concerned. All other
 * ranks do as they are told, and sleep in between. */
#ifndef LINKFIT_BENCH_MEASURE_WORKER_H
#define LINKFIT_BENCH_MEASURE_WORKER_H

#include "bench/measure/visit.h"

typedef enum {
    LF_ORDER_JOIN, /* followed by the roster: the group set's ranks, and then their positions */
    LF_ORDER_MEASURE,
    LF_ORDER_LEAVE,
    LF_ORDER_WAIT, /* tells an idle rank that rank 0 is alive */
    LF_ORDER_END,
} lf_order_kind;

enum { LF_MOST_VISITS = 16, LF_ORDER_TAG = 10, LF_ROSTER_TAG, LF_ANSWER_TAG };

/* The group set's first rank answers the first three kinds, and a measurement with the times of its
 * visits, one after the other. */
typedef struct {
    lf_order_kind kind;
    int group_set;
    int teams;
    int team_size;
    int one_host;
    int count;
    lf_visit visits[LF_MOST_VISITS];
} lf_order;

/* The doubles in the answer to an order. */
static inline size_t lf_order_answer_length(const lf_order *order)
{
    return order->kind == LF_ORDER_MEASURE ? (size_t)order->count * lf_times_of_team(order->teams)
                                           : 1;
}

/* The longest that the ranks may take over an order before one of them raises the alarm. */
double lf_order_limit(const lf_rig *rig);

typedef struct lf_worker lf_worker;
lf_worker *lf_worker_new(const lf_rig *rig);
void lf_worker_free(lf_worker *worker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lf_worker, lf_worker_free)

/* After a failure of either, other ranks are left waiting and the job must be aborted. */
bool lf_worker_obey(lf_worker *worker, const lf_order *order, const int *roster, double *answer,
                    GError **error);
/* Obeys rank 0 until it ends the work. */
bool lf_worker_serve(lf_worker *worker, GError **error);

#endif
