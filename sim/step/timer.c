#include "sim/step/timer.h"

#include "core/stats.h"
#include "sim/kernels/exchange.h"
#include "sim/kernels/model.h"

#include <math.h>

/* A step's time is spread over four or more kernels, whose errors are independent. */
static const double STEP_MISFIT_SHARE = 0.5;

/* A pass asks for the same exchange in each of its blocks, and a search in many of its passes. So
 * answers are kept, each until another lands in its slot. */
enum { ANSWER_BITS = 12 };

typedef struct {
    const lf_group *group; /* NULL in an empty slot */
    double bytes;
    lf_op op;
    lf_algorithm algorithm;
    lf_mode mode;
    int concurrent;
    int launch;
    lf_prediction prediction;
} answer;

typedef struct {
    lf_ranks ranks; /* first, so that a pointer to them is a key */
    lf_group *group;
    lf_shape shape;
    lf_group_memo memo;
} placed_group;

struct lf_timer {
    const lf_profile *profile;
    lf_kernel_model kernels;
    bool has_curve[LF_OP_COUNT][LF_MAX_DIMENSIONS];
    bool has_any_curve;
    GHashTable *groups; /* placed_group */
    answer *answers;
    GError *fault;

    lf_mode mode;
    int launch;
    bool leans_on_measured; /* otherwise the launches stand for the spread of measured links */
    int slowed_tier;
    double slowdown;
};

static guint hash_ranks(gconstpointer key)
{
    const lf_ranks *ranks = key;
    return ((guint)ranks->first * 31 + (guint)ranks->size) * 8191 + (guint)ranks->stride;
}

static gboolean equal_ranks(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, sizeof(lf_ranks)) == 0;
}

static void free_placed_group(gpointer data)
{
    placed_group *placed = data;
    lf_group_memo_clear(&placed->memo);
    g_free(placed->group);
    g_free(placed);
}

lf_timer *lf_timer_new(const lf_profile *profile, GError **error)
{
    if (!lf_profile_has_compute(profile)) {
        lf_refuse(error,
                  "%s is a profile of links alone: a model needs a device's compute and memory "
                  "figures too. Fit with --device in place of --grid",
                  profile->name);
        return NULL;
    }
    lf_timer *timer = g_new(lf_timer, 1);
    *timer = (lf_timer){
        .profile = profile,
        .kernels = lf_kernel_model_of(profile),
        .groups = g_hash_table_new_full(hash_ranks, equal_ranks, free_placed_group, NULL),
        .answers = g_new0(answer, 1 << ANSWER_BITS),
        .launch = LF_ALL_LAUNCHES,
        .slowdown = 1,
    };
    for (size_t i = 0; profile->calibration && i < profile->calibration->curves->len; i++) {
        const lf_curve *curve = lf_calibration_curve(profile->calibration, i);
        timer->has_curve[curve->op][curve->shape.tier] = true;
        timer->has_any_curve = true;
    }
    return timer;
}

void lf_timer_free(lf_timer *timer)
{
    if (timer) {
        lf_kernel_model_clear(&timer->kernels);
        g_hash_table_unref(timer->groups);
        g_free(timer->answers);
        g_clear_error(&timer->fault);
        g_free(timer);
    }
}

const lf_profile *lf_timer_profile(const lf_timer *timer)
{
    return timer->profile;
}

void lf_timer_set_mode(lf_timer *timer, lf_mode mode)
{
    timer->mode = mode;
}

void lf_timer_slow_tier(lf_timer *timer, int tier, double factor)
{
    timer->slowed_tier = tier;
    timer->slowdown = factor;
}

bool lf_timer_check(lf_timer *timer, GError **error)
{
    if (timer->fault) {
        g_propagate_error(error, g_steal_pointer(&timer->fault));
        return false;
    }
    return true;
}

static GError **first_fault(lf_timer *timer)
{
    return timer->fault ? NULL : &timer->fault;
}

static placed_group *place(lf_timer *timer, lf_ranks ranks)
{
    placed_group *placed = g_hash_table_lookup(timer->groups, &ranks);
    if (placed) {
        return placed;
    }
    placed = g_new0(placed_group, 1);
    placed->ranks = ranks;
    placed->group = lf_ranks_group(ranks);
    if (!lf_group_shape(placed->group, &timer->profile->grid, &placed->shape, first_fault(timer))) {
        free_placed_group(placed);
        return NULL;
    }
    g_hash_table_add(timer->groups, placed);
    return placed;
}

bool lf_timer_has_curve(lf_timer *timer, lf_op op, lf_ranks ranks)
{
    const placed_group *placed =
        timer->has_any_curve && ranks.size > 1 ? place(timer, ranks) : NULL;
    return placed && timer->has_curve[op][placed->shape.tier];
}

void lf_time_parts(lf_timer *timer, const lf_kernel_call *kernel, lf_timing *timings)
{
    if (!lf_time_kernel(&timer->kernels, kernel, timer->mode, timings, first_fault(timer))) {
        memset(timings, 0, (size_t)kernel->part_count * sizeof *timings);
    }
}

lf_timing lf_time_step_overhead(const lf_timer *timer)
{
    const lf_parameter *overhead = &timer->profile->step_overhead_s;
    double seconds = lf_leaning_seconds(overhead->estimate, timer->kernels.lean);
    return (lf_timing){.seconds = seconds,
                       .nominal_s = lf_rests_on_measurement(overhead->source) ? 0 : seconds,
                       .bound = LF_BOUND_LAUNCH};
}

/* A group that crosses a slowed inner tier is held back only once that is its slowest link. */
static double slowdown_of(const lf_timer *timer, const lf_shape *shape)
{
    if (shape->tier == timer->slowed_tier) {
        return timer->slowdown;
    }
    if (timer->slowdown <= 1 || shape->span[timer->slowed_tier] < 2) {
        return 1;
    }
    const lf_tier *tiers = timer->profile->tiers;
    return fmax(1, timer->slowdown * tiers[shape->tier].bandwidth_bytes_ps.estimate.value /
                       tiers[timer->slowed_tier].bandwidth_bytes_ps.estimate.value);
}

static lf_transfer transfer_of(const lf_timer *timer, const lf_exchange *exchange,
                               placed_group *placed, lf_algorithm algorithm)
{
    lf_transfer transfer = {.op = exchange->op,
                            .group = placed->group,
                            .shape = placed->shape,
                            .bytes = exchange->bytes,
                            .algorithm = algorithm,
                            .mode = timer->mode,
                            .concurrent = exchange->concurrent,
                            .memo = &placed->memo};
    int tier = placed->shape.tier;
    if (exchange->op == LF_OP_PINGPONG && !timer->has_curve[LF_OP_PINGPONG][tier]) {
        /* Where none was timed, a transfer gets the collectives' efficiency, as in msmodeling.
         * But what a collective gains from several links, one message does not. */
        transfer.bytes /= MIN(timer->profile->tiers[tier].comm_efficiency.estimate.value, 1);
    }
    if (exchange->op == LF_OP_PINGPONG) {
        transfer.algorithm = LF_ALGORITHM_LIBRARY;
    }
    return transfer;
}

static answer *slot_of(const lf_timer *timer, const lf_transfer *transfer)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15; /* of 2^64, for Fibonacci hashing */
    uint64_t hash;
    memcpy(&hash, &transfer->bytes, sizeof hash);
    hash = (hash ^ (hash >> 32) ^ (uintptr_t)transfer->group) * golden_ratio;
    hash = (hash + (uint64_t)transfer->concurrent * LF_OP_COUNT + transfer->op) * golden_ratio;
    return &timer->answers[hash >> (64 - ANSWER_BITS)];
}

static const lf_prediction *predict(lf_timer *timer, const lf_transfer *transfer)
{
    answer *kept = slot_of(timer, transfer);
    if (kept->group == transfer->group && kept->bytes == transfer->bytes &&
        kept->op == transfer->op && kept->algorithm == transfer->algorithm &&
        kept->mode == transfer->mode && kept->concurrent == transfer->concurrent &&
        kept->launch == timer->launch) {
        return &kept->prediction;
    }
    lf_prediction prediction;
    if (!lf_predict(timer->profile, transfer, timer->launch, &prediction, first_fault(timer))) {
        return NULL;
    }
    *kept = (answer){transfer->group, transfer->bytes,      transfer->op,  transfer->algorithm,
                     transfer->mode,  transfer->concurrent, timer->launch, prediction};
    return &kept->prediction;
}

/* A prediction calls all that is unmeasured nominal; a step tells what was set by hand apart. */
static lf_source source_of(const lf_profile *profile, const lf_prediction *wire)
{
    const lf_tier *tier = &profile->tiers[wire->tier];
    bool assumed = lf_tier_source(tier) == LF_SOURCE_ASSUMED ||
                   tier->oversubscription.source == LF_SOURCE_ASSUMED;
    return wire->source == LF_SOURCE_NOMINAL && assumed ? LF_SOURCE_ASSUMED : wire->source;
}

lf_timing lf_time_exchange(lf_timer *timer, const lf_exchange *exchange, lf_algorithm algorithm)
{
    placed_group *placed = place(timer, exchange->ranks);
    if (!placed) {
        return (lf_timing){0};
    }
    lf_transfer transfer = transfer_of(timer, exchange, placed, algorithm);
    const lf_prediction *wire = predict(timer, &transfer);
    if (!wire) {
        return (lf_timing){0};
    }
    bool measured = wire->source == LF_SOURCE_MEASURED;
    double seconds = lf_leaning_seconds(
        wire->time_s, measured && !timer->leans_on_measured ? LF_LEAN_NONE : timer->kernels.lean);
    double static_s = MIN(timer->profile->comm_op_cost_s.estimate.value, seconds);
    seconds += (slowdown_of(timer, &placed->shape) - 1) * (seconds - static_s);
    /* A measured curve includes the device's memory traffic; a formula does not. */
    if (!(measured && timer->has_any_curve)) {
        seconds = MAX(seconds, static_s + exchange->memory_bytes /
                                              lf_memory_bytes_ps(&timer->kernels.leaning_rates));
    }
    return (lf_timing){.seconds = seconds,
                       .bound = LF_BOUND_COMMUNICATION,
                       .nominal_s = lf_rests_on_measurement(wire->source) ? 0 : seconds,
                       .tier = wire->tier,
                       .source = source_of(timer->profile, wire)};
}

lf_timing lf_time_expert_exchange(lf_timer *timer, const lf_exchange *exchange,
                                  lf_precision precision)
{
    const placed_group *placed = place(timer, exchange->ranks);
    if (!placed || timer->has_curve[exchange->op][placed->shape.tier]) {
        return lf_time_exchange(timer, exchange, LF_ALGORITHM_LIBRARY);
    }
    lf_exchange wire = *exchange;
    wire.op = LF_OP_ALL_TO_ALL;
    wire.bytes *= lf_share_on_wire(timer->profile, placed->shape.tier, exchange->op, precision);
    lf_timing timing = lf_time_exchange(timer, &wire, LF_ALGORITHM_LIBRARY);
    const lf_parameter *cost = lf_expert_exchange_cost(timer->profile, exchange->op);
    double cost_s = lf_leaning_seconds(cost->estimate, timer->kernels.lean);
    timing.seconds += cost_s;
    timing.nominal_s += lf_rests_on_measurement(cost->source) ? 0 : cost_s;
    timing.source = lf_expert_exchange_source(timing.source, cost);
    return timing;
}

/* Half the width of the launches' t interval, on a log scale; 0 below two launches. */
static double launch_spread(lf_timer *timer, double (*seconds)(lf_timer *, const void *),
                            const void *context, GArray *by_launch_s)
{
    const lf_calibration *calibration = timer->profile->calibration;
    guint launches = calibration ? calibration->launches->len : 0;
    g_autofree double *logs = g_new(double, launches);
    for (guint i = 0; i < launches; i++) {
        timer->launch = (int)i;
        double launch_seconds = seconds(timer, context);
        logs[i] = log(launch_seconds);
        if (by_launch_s) {
            g_array_append_val(by_launch_s, launch_seconds);
        }
    }
    timer->launch = LF_ALL_LAUNCHES;
    return fmax(lf_mean_half_width(logs, launches, 0.95), 0);
}

lf_estimate lf_timer_estimate(lf_timer *timer, double (*seconds)(lf_timer *, const void *),
                              const void *context, GArray *by_launch_s)
{
    const double rounding = 1e-12; /* launches that differ by less do not differ */
    double spread = launch_spread(timer, seconds, context, by_launch_s);
    timer->leans_on_measured = spread < rounding;
    if (timer->leans_on_measured) {
        spread = 0;
    }
    lf_estimate estimate = {.value = seconds(timer, context)};
    lf_kernel_model_lean(&timer->kernels, LF_LEAN_FAST, STEP_MISFIT_SHARE);
    estimate.low = seconds(timer, context) * exp(-spread);
    lf_kernel_model_lean(&timer->kernels, LF_LEAN_SLOW, STEP_MISFIT_SHARE);
    estimate.high = seconds(timer, context) * exp(spread);
    lf_kernel_model_lean(&timer->kernels, LF_LEAN_NONE, STEP_MISFIT_SHARE);
    return estimate;
}
