#include "sim/serving/cluster.h"

#include <math.h>

typedef struct {
    lf_engine **engines;
    int count;
    double *ends_s;       /* of each engine's work; NaN where something has happened to it since */
    double *ports_free_s; /* for each rank of the pool: when its ports can take another cache */
    int ports;
} pool;

typedef struct {
    lf_request *request;
    double arrival_s;
} transfer;

typedef struct {
    const lf_cluster *cluster;
    GArray *requests;
    pool prefill;
    pool decode;
    guint sent; /* these three count requests */
    guint received;
    guint answered;
    GQueue transfers; /* in order of arrival */
    GPtrArray *done;
    double now_s;
} run;

static pool open_pool(const lf_engine_pool *spec, lf_engine_log *log)
{
    pool opened = {.count = spec->replicas, .ports = spec->replicas * spec->engine.ranks};
    opened.engines = g_new(lf_engine *, (gsize)opened.count);
    opened.ends_s = g_new(double, (gsize)opened.count);
    opened.ports_free_s = g_new0(double, (gsize)opened.ports);
    for (int i = 0; i < opened.count; i++) {
        opened.engines[i] = lf_engine_new(&spec->engine, log);
        opened.ends_s[i] = INFINITY;
    }
    return opened;
}

static void close_pool(pool *engines)
{
    for (int i = 0; i < engines->count; i++) {
        lf_engine_free(engines->engines[i]);
    }
    g_free(engines->engines);
    g_free(engines->ends_s);
    g_free(engines->ports_free_s);
}

/* To the replica that has fewest requests. */
static void route(const pool *engines, lf_request *request, bool prefilled, double now_s)
{
    g_assert(engines->count > 0);
    int emptiest = 0;
    int fewest = G_MAXINT;
    for (int i = 0; i < engines->count; i++) {
        int requests = lf_engine_requests(engines->engines[i]);
        if (requests < fewest) {
            emptiest = i;
            fewest = requests;
        }
    }
    lf_engine_submit(engines->engines[emptiest], request, prefilled, now_s);
    engines->ends_s[emptiest] = NAN;
}

static lf_request *request_at(const run *state, guint index)
{
    return &g_array_index(state->requests, lf_request, index);
}

/* These three give INFINITY where nothing is pending. */
static double next_send_s(const run *state)
{
    guint limit = (guint)state->cluster->max_concurrency;
    bool has_client = limit == 0 || state->sent - state->answered < limit;
    return has_client && state->sent < state->requests->len
               ? request_at(state, state->sent)->arrival_s
               : INFINITY;
}

static double next_receipt_s(const run *state)
{
    return state->received < state->sent
               ? request_at(state, state->received)->sent_s + state->cluster->request_latency_s
               : INFINITY;
}

static double next_transfer_s(const run *state)
{
    const GList *first = state->transfers.head;
    return first ? ((const transfer *)first->data)->arrival_s : INFINITY;
}

static void deliver_requests(run *state)
{
    while (next_send_s(state) <= state->now_s) {
        request_at(state, state->sent++)->sent_s = state->now_s;
    }
    while (next_receipt_s(state) <= state->now_s) {
        route(state->prefill.count ? &state->prefill : &state->decode,
              request_at(state, state->received++), false, state->now_s);
    }
    while (next_transfer_s(state) <= state->now_s) {
        g_autofree transfer *arrived = g_queue_pop_head(&state->transfers);
        route(&state->decode, arrived->request, true, state->now_s);
    }
}

/* Takes the ports that are free first, and gives the time at which they are free again. */
static double occupy_ports(pool *engines, double now_s, double seconds)
{
    double *soonest = &engines->ports_free_s[0];
    for (int i = 1; i < engines->ports; i++) {
        soonest = engines->ports_free_s[i] < *soonest ? &engines->ports_free_s[i] : soonest;
    }
    *soonest = fmax(*soonest, now_s) + seconds;
    return *soonest;
}

static void hand_over(run *state, lf_request *request)
{
    const lf_cluster *cluster = state->cluster;
    lf_handover time = cluster->time_handover(cluster->context, request->input_tokens);
    transfer *moving = g_new(transfer, 1);
    *moving = (transfer){request, fmax(occupy_ports(&state->prefill, state->now_s, time.send_s),
                                       occupy_ports(&state->decode, state->now_s, time.receive_s))};
    GList *before = state->transfers.tail;
    while (before && ((const transfer *)before->data)->arrival_s > moving->arrival_s) {
        before = before->prev;
    }
    g_queue_insert_after(&state->transfers, before, moving);
}

/* Leaves the requests that the pool is done with in `state->done`. */
static void finish_steps(run *state, const pool *engines)
{
    g_ptr_array_set_size(state->done, 0);
    for (int i = 0; i < engines->count; i++) {
        if (engines->ends_s[i] <= state->now_s) {
            lf_engine_finish(engines->engines[i], state->done);
            engines->ends_s[i] = NAN;
        }
    }
}

/* Gives the time at which the first of them ends. */
static double start_steps(const pool *engines, double now_s)
{
    double first_end_s = INFINITY;
    for (int i = 0; i < engines->count; i++) {
        if (isnan(engines->ends_s[i])) {
            lf_engine_start(engines->engines[i], now_s);
            engines->ends_s[i] = lf_engine_busy_until(engines->engines[i]);
        }
        first_end_s = MIN(first_end_s, engines->ends_s[i]);
    }
    return first_end_s;
}

/* Does all that is due now, and gives the time of the next event. */
static double handle_events(run *state)
{
    finish_steps(state, &state->prefill);
    for (guint i = 0; i < state->done->len; i++) {
        hand_over(state, state->done->pdata[i]);
    }
    finish_steps(state, &state->decode);
    state->answered += state->done->len;
    deliver_requests(state);
    double step_end_s =
        fmin(start_steps(&state->prefill, state->now_s), start_steps(&state->decode, state->now_s));
    return fmin(fmin(next_send_s(state), next_receipt_s(state)),
                fmin(next_transfer_s(state), step_end_s));
}

lf_engine_log lf_cluster_serve(const lf_cluster *cluster, GArray *requests)
{
    lf_engine_log log = {.gaps = g_array_new(FALSE, FALSE, sizeof(lf_token_gap))};
    g_autoptr(GPtrArray) done = g_ptr_array_new();
    run state = {.cluster = cluster,
                 .requests = requests,
                 .prefill = open_pool(&cluster->prefill, &log),
                 .decode = open_pool(&cluster->decode, &log),
                 .done = done};
    while (isfinite(state.now_s)) {
        state.now_s = handle_events(&state);
    }
    close_pool(&state.prefill);
    close_pool(&state.decode);
    return log;
}
