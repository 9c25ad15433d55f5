/* Rank 0's side of the orders. Each call returns when the group set's ranks have done the work. */
#ifndef LINKFIT_BENCH_MEASURE_CONDUCTOR_H
#define LINKFIT_BENCH_MEASURE_CONDUCTOR_H

#include "bench/measure/worker.h"
#include "bench/plan/plan.h"

typedef struct lf_conductor lf_conductor;

/* `hosts` gives each rank's host name. */
lf_conductor *lf_conductor_new(const lf_rig *rig, const lf_placement *placement,
                               const char *const *hosts);
void lf_conductor_free(lf_conductor *conductor);

bool lf_conduct_join(lf_conductor *conductor, const lf_group_set *group_set, GError **error);
/* Gives the times of up to LF_MOST_VISITS visits, one after the other. Free with g_free. */
double *lf_conduct_visits(lf_conductor *conductor, const lf_group_set *group_set,
                          const lf_visit *visits, int count, GError **error);
/* Leaves every group set that was joined. */
void lf_conduct_leave(lf_conductor *conductor);
/* Sends the other ranks on. False where a failure has left some waiting, beyond help. */
bool lf_conduct_end(lf_conductor *conductor);

#endif
