#include "bench/measure/visit.h"

#include "bench/algorithms.h"
#include "bench/job/agree.h"
#include "bench/job/clock.h"
#include "bench/measure/payload.h"
#include "bench/plan/plan.h"

#include <math.h>
#include <string.h>

static const double GRACE_S = 2;

typedef struct {
    const lf_rig *rig;
    lf_crew *crew;
    lf_call call;
    GArray *moves; /* lf_move, or NULL for the library's algorithm */
} operation;

double lf_visit_limit(const lf_rig *rig)
{
    return rig->job.deadline_s + GRACE_S;
}

char *lf_visit_describe(const lf_rig *rig, const lf_visit *visit, int team_size)
{
    lf_op op = team_size == 1 ? g_array_index(rig->kernels, lf_kernel, visit->index).op
                              : g_array_index(rig->offers, lf_pattern_offer, visit->index).op;
    bool own = visit->algorithm != LF_ALGORITHM_LIBRARY;
    return g_strdup_printf("in %s%s%s of %s", own ? lf_algorithm_names[visit->algorithm] : "",
                           own ? " " : "", lf_op_names[op],
                           lf_format_bytes((double)visit->bytes).text);
}

static void watch_visit(const lf_rig *rig, const lf_crew *crew, const lf_visit *visit)
{
    const lf_team *team = &crew->team;
    g_autofree char *what = lf_visit_describe(rig, visit, team->size);
    if (team->size == 1) {
        lf_watch(rig->watchdog, lf_rig_setup_limit(rig) + GRACE_S, "%s", what);
        return;
    }
    g_autofree int *peers = g_memdup2(team->ranks, (size_t)team->size * sizeof *peers);
    memmove(peers + team->index, peers + team->index + 1,
            (size_t)(team->size - team->index - 1) * sizeof *peers);
    g_autofree char *names = lf_name_ranks(peers, team->size - 1);
    lf_watch(rig->watchdog, lf_visit_limit(rig), "%s with %s%s", what, names,
             crew->teams > 1 ? ", beside other groups" : "");
}

static char *address_of(const lf_rig *rig, const lf_stretch *stretch)
{
    return (stretch->in_send ? rig->buffers.send : rig->buffers.receive) + stretch->offset;
}

static bool enqueue_move(const operation *timed, const lf_move *move, GError **error)
{
    const lf_rig *rig = timed->rig;
    char *source = address_of(rig, &move->source);
    char *target = address_of(rig, &move->target);
    if (move->kind == LF_MOVE_COPY) {
        return rig->transport->copy(rig->session, target, source, move->source.bytes, error);
    }
    if (move->kind == LF_MOVE_ADD) {
        return rig->transport->add(rig->session, target, source, move->source.bytes / sizeof(float),
                                   error);
    }
    lf_send_receive exchange = {move->to,   source, move->source.bytes,
                                move->from, target, move->target.bytes};
    return rig->transport->exchange(rig->session, &timed->crew->team, &exchange, error);
}

static bool enqueue(const operation *timed, int count, GError **error)
{
    const lf_rig *rig = timed->rig;
    if (timed->moves == NULL) {
        return rig->transport->enqueue(rig->session, &timed->crew->team, &timed->call, count,
                                       error);
    }
    for (int i = 0; i < count; i++) {
        for (guint j = 0; j < timed->moves->len; j++) {
            if (!enqueue_move(timed, &g_array_index(timed->moves, lf_move, j), error)) {
                return false;
            }
        }
    }
    return true;
}

static bool run_batch(const operation *timed, int count, double *seconds, GError **error)
{
    const lf_rig *rig = timed->rig;
    lf_team *team = &timed->crew->team;
    return rig->transport->start(rig->session, team, error) && enqueue(timed, count, error) &&
           rig->transport->finish(rig->session, team, seconds, error);
}

static bool time_batches(const operation *timed, const lf_visit *visit, double *times,
                         GError **error)
{
    const lf_crew *crew = timed->crew;
    double *seconds = times + lf_times_of_team(crew->index / crew->team.size);
    /* It is also a barrier: no rank may send before the last has erased its buffer. */
    lf_starter starter = lf_starter_new(crew->comm, crew->one_host);
    double unused = 0;
    if (visit->warm_up > 0 && !run_batch(timed, visit->warm_up, &unused, error)) {
        return false;
    }
    times[LF_TIMES_BATCH] = INFINITY;
    for (int i = 0; i < visit->repeats; i++) {
        lf_watch_again(timed->rig->watchdog);
        times[LF_TIMES_LATE + i] = lf_start_together(&starter);
        double began = lf_now();
        if (!run_batch(timed, visit->iterations, &seconds[i], error)) {
            return false;
        }
        times[LF_TIMES_BATCH] = fmin(times[LF_TIMES_BATCH], lf_now() - began);
    }
    return true;
}

static GArray *moves_of(const operation *timed, lf_algorithm algorithm)
{
    if (algorithm == LF_ALGORITHM_LIBRARY) {
        return NULL;
    }
    lf_collective collective = {timed->call.offer->op, algorithm, &timed->rig->job.profile->grid,
                                timed->crew->positions, timed->call.bytes};
    return lf_algorithm_moves(&collective, timed->crew->team.index);
}

/* The first touch of a page costs far more than any later one, so it is no part of a visit. */
static bool prepare_buffers(const lf_rig *rig, uint64_t bytes, uint64_t *filled_bytes,
                            GError **error)
{
    if (bytes <= *filled_bytes) {
        return true;
    }
    uint64_t from_bytes = *filled_bytes;
    *filled_bytes = bytes;
    return lf_payload_fill(rig, from_bytes, bytes, error) && lf_payload_erase(rig, bytes, error);
}

static bool visit_together(const lf_rig *rig, lf_crew *crew, const lf_visit *visit,
                           uint64_t *filled_bytes, double *times, GError **error)
{
    lf_call call = {&g_array_index(rig->offers, lf_pattern_offer, visit->index), visit->bytes};
    operation timed = {.rig = rig, .crew = crew, .call = call};
    g_autoptr(GArray) moves = moves_of(&timed, visit->algorithm);
    timed.moves = moves;
    if (!prepare_buffers(rig, call.bytes, filled_bytes, error)) {
        return false;
    }
    MPI_Barrier(crew->comm);

    double began = lf_now();
    uint64_t received_bytes = lf_received_bytes(call.offer->op, crew->team.size, call.bytes);
    if (!lf_payload_erase(rig, received_bytes, error) ||
        !time_batches(&timed, visit, times, error)) {
        return false;
    }
    /* After this, even a one-sided write has arrived. */
    MPI_Allreduce(MPI_IN_PLACE, times, (int)lf_times_of_team(crew->teams), MPI_DOUBLE, MPI_MAX,
                  crew->comm);
    if (!lf_payload_check(rig, &crew->team, &call, error)) {
        return false;
    }
    /* No time is reported before every rank has found its payload right. */
    MPI_Barrier(crew->comm);
    times[LF_TIMES_VISIT] = lf_now() - began;
    return true;
}

static bool visit_alone(const lf_rig *rig, const lf_visit *visit, double *times, GError **error)
{
    const lf_kernel *kernel = &g_array_index(rig->kernels, lf_kernel, visit->index);
    double *seconds = times + lf_times_of_team(0);
    double began = lf_now();
    times[LF_TIMES_BATCH] = INFINITY;
    for (int i = 0; i < visit->repeats; i++) {
        if (!rig->transport->time_kernel(rig->session, kernel, visit->iterations, &seconds[i],
                                         error)) {
            return false;
        }
        times[LF_TIMES_BATCH] = fmin(times[LF_TIMES_BATCH], seconds[i]);
    }
    times[LF_TIMES_VISIT] = lf_now() - began;
    return true;
}

bool lf_visit_run(const lf_rig *rig, lf_crew *crew, const lf_visit *visit, uint64_t *filled_bytes,
                  double *times, GError **error)
{
    watch_visit(rig, crew, visit);
    memset(times, 0, lf_times_of_team(crew->teams) * sizeof *times);
    return crew->team.size == 1 ? visit_alone(rig, visit, times, error)
                                : visit_together(rig, crew, visit, filled_bytes, times, error);
}
