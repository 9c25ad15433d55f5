#include "bench/measure/visit.h"

#include "bench/algorithms.h"
#include "bench/job/agree.h"
#include "bench/job/clock.h"
#include "bench/measure/payload.h"
#include "bench/plan/plan.h"

#include <math.h>
#include <string.h>

static const double GRACE_S = 2;
/* A hold shrinks slowly until it is too short once, so one stall of the host has no lasting cost.
 */
static const double HOLD_DECAY = 0.97;
/* The first is for a host that takes a tenth of a unit to enqueue an operation. Beyond the second,
 * the host is not slow but waiting for the device. */
static const double FIRST_HOLD_UNITS = 0.125;
enum { MOST_HOLD_UNITS = 256, OPERATIONS_AROUND_A_BATCH = 3 };

typedef struct {
    const lf_rig *rig;
    lf_crew *crew;
    lf_call call;
    GArray *moves;                 /* lf_move, or NULL for the library's algorithm */
    const lf_kernel_probe *kernel; /* in place of those two */
    bool held;
} operation;

double lf_visit_limit(const lf_rig *rig)
{
    return rig->job.deadline_s + GRACE_S;
}

static lf_op op_of(const lf_rig *rig, const lf_visit *visit)
{
    return visit->of_kernel ? g_array_index(rig->kernels, lf_kernel_probe, visit->index).kernel.op
                            : g_array_index(rig->offers, lf_pattern_offer, visit->index).op;
}

char *lf_visit_describe(const lf_rig *rig, const lf_visit *visit)
{
    if (visit->of_kernel && !g_array_index(rig->kernels, lf_kernel_probe, visit->index).general) {
        g_autofree char *label = lf_kernel_case_label(
            &g_array_index(rig->kernels, lf_kernel_probe, visit->index).kernel);
        return g_strconcat("in ", label, NULL);
    }
    bool own = visit->algorithm != LF_ALGORITHM_LIBRARY;
    return g_strdup_printf("in %s%s%s of %s", own ? lf_algorithm_names[visit->algorithm] : "",
                           own ? " " : "", lf_op_names[op_of(rig, visit)],
                           lf_format_bytes((double)visit->bytes).text);
}

static void watch_visit(const lf_rig *rig, const lf_crew *crew, const lf_visit *visit)
{
    const lf_team *team = &crew->team;
    g_autofree char *what = lf_visit_describe(rig, visit);
    double limit_s = visit->of_kernel ? lf_rig_setup_limit(rig) + GRACE_S : lf_visit_limit(rig);
    if (team->size == 1) {
        lf_watch(rig->watchdog, limit_s, "%s", what);
        return;
    }
    g_autofree int *peers = g_memdup2(team->ranks, (size_t)team->size * sizeof *peers);
    memmove(peers + team->index, peers + team->index + 1,
            (size_t)(team->size - team->index - 1) * sizeof *peers);
    g_autofree char *names = lf_name_ranks(peers, team->size - 1);
    lf_watch(rig->watchdog, limit_s, "%s with %s%s", what, names,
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
    if (timed->kernel != NULL) {
        return rig->transport->time_kernel(rig->session, team, timed->kernel, count, seconds,
                                           error);
    }
    return rig->transport->start(rig->session, team, error) && enqueue(timed, count, error) &&
           rig->transport->finish(rig->session, team, seconds, error);
}

/* In a replayed graph no operation waits for the host. Nor does one in a batch that stays behind
 * other work until it is all enqueued, and that work is doubled until it lasts long enough on every
 * rank. The time is infinite where it never does. */
static bool run_held_batch(const operation *timed, int count, double *seconds, GError **error)
{
    const lf_rig *rig = timed->rig;
    lf_crew *crew = timed->crew;
    double operations = count + OPERATIONS_AROUND_A_BATCH;
    double each = crew->hold_units > 0 ? crew->hold_units : FIRST_HOLD_UNITS;
    for (int units = (int)fmin(ceil(each * operations), MOST_HOLD_UNITS);
         units < 2 * MOST_HOLD_UNITS; units *= 2) {
        if (!rig->transport->hold(rig->session, units, error) ||
            !run_batch(timed, count, seconds, error)) {
            return false;
        }
        int overtaken = isinf(*seconds) != 0;
        MPI_Allreduce(MPI_IN_PLACE, &overtaken, 1, MPI_INT, MPI_LOR, crew->comm);
        if (!overtaken) {
            crew->hold_units = HOLD_DECAY * each;
            return true;
        }
        each = 2 * units / operations;
    }
    *seconds = INFINITY;
    return true;
}

/* Its batches are timed eagerly from now on, and their rows say so. */
static void give_up_holding(operation *timed, const lf_visit *visit)
{
    lf_op op = op_of(timed->rig, visit);
    timed->held = false;
    if (timed->kernel == NULL) {
        timed->crew->blocks_from[op] = visit->bytes + 1;
    }
    if (timed->crew->index == 0) {
        lf_note(timed->rig->job.warnings,
                "the host cannot enqueue %s ahead of the device, so it %s; blocking launches and "
                "debug logs have this effect",
                lf_op_names[op], timed->kernel ? "is left out" : "is timed only eagerly");
    }
}

static bool time_batches(operation *timed, const lf_visit *visit, double *times, GError **error)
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
    for (int i = 0; i < visit->repeats;) {
        lf_watch_again(timed->rig->watchdog);
        times[LF_TIMES_LATE + i] = lf_start_together(&starter);
        double began = lf_now();
        if (!(timed->held ? run_held_batch : run_batch)(timed, visit->iterations, &seconds[i],
                                                        error)) {
            return false;
        }
        times[LF_TIMES_BATCH] = fmin(times[LF_TIMES_BATCH], lf_now() - began);
        if (isinf(seconds[i++])) {
            give_up_holding(timed, visit);
            i = 0;
        }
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

static bool visit_links(const lf_rig *rig, lf_crew *crew, const lf_visit *visit,
                        uint64_t *filled_bytes, double *times, GError **error)
{
    lf_call call = {&g_array_index(rig->offers, lf_pattern_offer, visit->index), visit->bytes};
    operation timed = {.rig = rig, .crew = crew, .call = call};
    g_autoptr(GArray) moves = moves_of(&timed, visit->algorithm);
    timed.moves = moves;
    uint64_t blocks_from = crew->blocks_from[call.offer->op];
    timed.held =
        call.offer->mode == LF_MODE_GRAPH && (blocks_from == 0 || call.bytes + 1 < blocks_from);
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
    times[LF_TIMES_EAGER] = call.offer->mode == LF_MODE_GRAPH && !timed.held;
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

static bool visit_kernel(const lf_rig *rig, lf_crew *crew, const lf_visit *visit, double *times,
                         GError **error)
{
    operation timed = {.rig = rig,
                       .crew = crew,
                       .kernel = &g_array_index(rig->kernels, lf_kernel_probe, visit->index),
                       .held = true};
    double began = lf_now();
    if (!rig->transport->check_kernel(rig->session, &crew->team, timed.kernel, error) ||
        !time_batches(&timed, visit, times, error)) {
        return false;
    }
    times[LF_TIMES_EAGER] = !timed.held;
    times[LF_TIMES_VISIT] = lf_now() - began;
    MPI_Allreduce(MPI_IN_PLACE, times, (int)lf_times_of_team(crew->teams), MPI_DOUBLE, MPI_MAX,
                  crew->comm);
    return true;
}

bool lf_visit_run(const lf_rig *rig, lf_crew *crew, const lf_visit *visit, uint64_t *filled_bytes,
                  double *times, GError **error)
{
    watch_visit(rig, crew, visit);
    memset(times, 0, lf_times_of_team(crew->teams) * sizeof *times);
    return visit->of_kernel ? visit_kernel(rig, crew, visit, times, error)
                            : visit_links(rig, crew, visit, filled_bytes, times, error);
}
