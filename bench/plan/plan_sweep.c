/* The default plan: sampled pairs and groups, contention on the network, and compute. */
#include "bench/algorithms.h"
#include "bench/plan/groups.h"
#include "bench/plan/plan.h"

/* Streams that compete: large enough that bandwidth decides, yet cheap with every pair running. */
static const uint64_t LEAST_CONTENDED_BYTES = UINT64_C(128) << 10;
static const uint64_t MOST_CONTENDED_BYTES = UINT64_C(2) << 20;
enum { CONTENDED_WINDOW = 8 };
/* Beside a collective's claim on the budget. A tier's bandwidth rests on its transfers, and when
 * time is short it is better that one pair reaches large sizes than that none does. */
static const double FIRST_PAIR_WEIGHT = 8;
static const double PAIR_WEIGHT = 3;

typedef struct {
    const lf_plan_inputs *inputs;
    lf_bench_plan *plan;
} planner;

static bool same_groups(const lf_group_set *group_set, lf_group *const *groups, guint count)
{
    for (guint i = 0; i < count && group_set->groups->len == count; i++) {
        if (!lf_group_equal(group_set->groups->pdata[i], groups[i])) {
            return false;
        }
    }
    return group_set->groups->len == count;
}

/* Series on the same groups share a group set, and so a communicator. */
static void add_series(const planner *planning, lf_group *const *groups, guint count,
                       const lf_plan_series *series, const GArray *sizes)
{
    if (sizes->len == 0) {
        return;
    }
    GPtrArray *group_sets = planning->plan->group_sets;
    guint i = 0;
    while (i < group_sets->len && !same_groups(group_sets->pdata[i], groups, count)) {
        i++;
    }
    lf_group_set_add_series(i < group_sets->len
                                ? group_sets->pdata[i]
                                : lf_plan_add_group_set(planning->plan, groups, count),
                            series, sizes);
}

static lf_plan_series series_of(const planner *planning, int offer)
{
    return (lf_plan_series){.offer =
                                g_array_index(planning->inputs->offers, lf_pattern_offer, offer),
                            .index = offer,
                            .weight = 1};
}

static uint64_t size_unit(lf_op op, int ranks)
{
    bool sliced = op == LF_OP_ALL_REDUCE || lf_ops[op].sliced;
    return sizeof(float) * (uint64_t)(sliced ? ranks : 1);
}

/* The bench's own algorithms keep scratch space behind the result. */
static bool fits(const lf_plan_series *series, int ranks, uint64_t bytes, uint64_t buffer_bytes)
{
    return series->algorithm == LF_ALGORITHM_LIBRARY ||
           lf_algorithm_receive_bytes(series->offer.op, ranks, bytes) <= buffer_bytes;
}

static GArray *sizes_for(const planner *planning, const lf_plan_series *series, int ranks,
                         lf_size_detail finest)
{
    const lf_plan_inputs *inputs = planning->inputs;
    uint64_t unit = size_unit(series->offer.op, ranks);
    uint64_t most = inputs->buffer_bytes;
    if (series->offer.op == LF_OP_ALL_GATHER) {
        most /= (uint64_t)ranks;
    }
    while (most >= unit && !fits(series, ranks, most / unit * unit, inputs->buffer_bytes)) {
        most /= 2;
    }
    if (inputs->settings->sizes->len > 0) {
        return lf_listed_sizes(inputs->settings->sizes, most, unit);
    }
    g_autoptr(GArray) sampled = lf_sample_sizes(inputs->settings->min_bytes, most, unit, finest);
    return inputs->on_device ? lf_aligned_sizes(sampled, most, unit) : g_steal_pointer(&sampled);
}

static void add_transfers(const planner *planning, lf_group *pair, double weight)
{
    const lf_plan_inputs *inputs = planning->inputs;
    for (guint offer = 0; offer < inputs->offers->len; offer++) {
        lf_plan_series series = series_of(planning, (int)offer);
        if (lf_op_is_point_to_point(series.offer.op) && inputs->settings->ops[series.offer.op]) {
            series.weight = weight;
            g_autoptr(GArray) sizes =
                sizes_for(planning, &series, 2, inputs->simulated ? LF_SIZE_FINE : LF_SIZE_EDGE);
            add_series(planning, &pair, 1, &series, sizes);
        }
    }
}

static bool can_run(const lf_plan_inputs *inputs, lf_op op, lf_algorithm algorithm)
{
    bool reduces = op == LF_OP_ALL_REDUCE || op == LF_OP_REDUCE_SCATTER;
    return algorithm == LF_ALGORITHM_LIBRARY ||
           (inputs->can_exchange && lf_ops[op].in_models && (inputs->can_add || !reduces));
}

static void add_collectives(const planner *planning, lf_group *const *groups, guint count,
                            lf_size_detail finest)
{
    const lf_plan_inputs *inputs = planning->inputs;
    for (guint offer = 0; offer < inputs->offers->len; offer++) {
        lf_plan_series series = series_of(planning, (int)offer);
        lf_op op = series.offer.op;
        for (int algorithm = 0; algorithm < LF_ALGORITHM_COUNT; algorithm++) {
            series.algorithm = (lf_algorithm)algorithm;
            if (lf_op_is_collective(op) && inputs->settings->ops[op] &&
                inputs->settings->algorithms[algorithm] && can_run(inputs, op, series.algorithm)) {
                g_autoptr(GArray) sizes = sizes_for(planning, &series, groups[0]->size, finest);
                add_series(planning, groups, count, &series, sizes);
            }
        }
    }
}

/* One pair alone, then all at once; and the latency of the one. */
static void add_contention(const planner *planning, const GPtrArray *pairs)
{
    const lf_plan_inputs *inputs = planning->inputs;
    lf_group *const *groups = (lf_group *const *)pairs->pdata;
    int stream = lf_find_offer(inputs->offers, LF_OP_STREAM);
    if (stream < 0 || !inputs->settings->ops[LF_OP_STREAM] || pairs->len < 2) {
        return;
    }
    uint64_t most = MIN(MOST_CONTENDED_BYTES, inputs->buffer_bytes);
    g_autoptr(GArray) sizes =
        lf_sample_sizes(MIN(LEAST_CONTENDED_BYTES, most / 4), most, sizeof(float), LF_SIZE_COARSE);
    lf_plan_series series = series_of(planning, stream);
    series.phase = LF_PHASE_CONTENTION;
    series.window = CONTENDED_WINDOW;
    series.weight = PAIR_WEIGHT;
    add_series(planning, groups, 1, &series, sizes);
    add_series(planning, groups, pairs->len, &series, sizes);

    int pingpong = lf_find_offer(inputs->offers, LF_OP_PINGPONG);
    if (pingpong >= 0 && inputs->settings->ops[LF_OP_PINGPONG]) {
        series = series_of(planning, pingpong);
        series.phase = LF_PHASE_CONTENTION;
        g_autoptr(GArray) smallest = sizes_for(planning, &series, 2, LF_SIZE_COARSE);
        g_array_set_size(smallest, MIN(smallest->len, 1));
        add_series(planning, groups, 1, &series, smallest);
    }
}

static void add_network_load(const planner *planning, int tier)
{
    const lf_plan_inputs *inputs = planning->inputs;
    g_autoptr(GPtrArray) same_rail = lf_crossing_pairs(inputs->placement, tier, false);
    g_autoptr(GPtrArray) cross_rail = lf_crossing_pairs(inputs->placement, tier, true);
    add_contention(planning, same_rail);
    add_contention(planning, cross_rail);
    guint groups = MIN(same_rail->len, (guint)inputs->settings->max_group / 2);
    if (groups >= 2) {
        add_collectives(planning, (lf_group *const *)same_rail->pdata, groups, LF_SIZE_COARSE);
    }
}

static void add_kernels(const planner *planning)
{
    const lf_plan_inputs *inputs = planning->inputs;
    g_autofree lf_group *alone = lf_group_new(&inputs->placement->position[0], 1);
    for (guint i = 0; i < inputs->kernels->len; i++) {
        const lf_kernel *kernel = &g_array_index(inputs->kernels, lf_kernel, i);
        lf_plan_series series = {
            .offer = {kernel->op, LF_METHOD_BACK_TO_BACK, kernel->variant, false},
            .index = (int)i,
            .flops = kernel->flops,
            .weight = 1};
        g_autoptr(GArray) sizes = g_array_new(false, true, sizeof(lf_size));
        g_array_append_vals(sizes, &(lf_size){kernel->bytes, LF_SIZE_COARSE}, 1);
        if (inputs->settings->ops[kernel->op]) {
            add_series(planning, &alone, 1, &series, sizes);
        }
    }
}

static void add_everything(const planner *planning)
{
    const lf_plan_inputs *inputs = planning->inputs;
    const lf_grid *grid = &inputs->placement->grid;
    for (int tier = grid->dimensions - 1; tier >= 0; tier--) {
        g_autoptr(GPtrArray) pairs = lf_sample_pairs(inputs->placement, tier);
        for (guint i = 0; i < pairs->len; i++) {
            add_transfers(planning, pairs->pdata[i], i == 0 ? FIRST_PAIR_WEIGHT : PAIR_WEIGHT);
        }
    }
    g_autoptr(GPtrArray) groups = lf_sample_groups(inputs->placement, inputs->settings->max_group);
    for (guint i = 0; i < groups->len; i++) {
        add_collectives(planning, (lf_group *const *)&groups->pdata[i], 1,
                        inputs->simulated ? LF_SIZE_DRAWN : LF_SIZE_FINE);
    }
    for (int tier = 0; inputs->settings->contention && tier < grid->network_dimensions; tier++) {
        add_network_load(planning, tier);
    }
    add_kernels(planning);
}

static bool is_offered(const lf_plan_inputs *inputs, lf_op op)
{
    for (guint i = 0; i < inputs->kernels->len; i++) {
        if (g_array_index(inputs->kernels, lf_kernel, i).op == op) {
            return true;
        }
    }
    return lf_find_offer(inputs->offers, op) >= 0;
}

static bool check_ops(const lf_plan_inputs *inputs, GError **error)
{
    g_autoptr(GString) offered = g_string_new(NULL);
    const char *missing = NULL;
    for (int op = 0; op < LF_OP_COUNT; op++) {
        if (is_offered(inputs, (lf_op)op)) {
            g_string_append_printf(offered, "%s%s", offered->len ? ", " : "", lf_op_names[op]);
        } else if (inputs->settings->ops[op] && inputs->settings->ops_named) {
            missing = lf_op_names[op];
        }
    }
    return missing == NULL ||
           lf_refuse(error, "this transport cannot time %s; it has %s", missing, offered->str);
}

static bool check_algorithms(const lf_plan_inputs *inputs, GError **error)
{
    for (int algorithm = LF_ALGORITHM_RING; algorithm < LF_ALGORITHM_COUNT; algorithm++) {
        if (inputs->settings->algorithms[algorithm] && !inputs->can_exchange) {
            return lf_refuse(error, "this transport cannot run --algorithm %s",
                             lf_algorithm_names[algorithm]);
        }
    }
    return true;
}

static void warn_of_unplanned_ops(const planner *planning, GPtrArray *warnings)
{
    const lf_plan_inputs *inputs = planning->inputs;
    bool planned[LF_OP_COUNT] = {false};
    g_autoptr(GPtrArray) cells = lf_group_sets_cells(planning->plan->group_sets);
    for (guint i = 0; i < cells->len; i++) {
        planned[((const lf_size_cell *)cells->pdata[i])->series->offer.op] = true;
    }
    for (int op = 0; op < LF_OP_COUNT; op++) {
        if (inputs->settings->ops[op] && is_offered(inputs, (lf_op)op) && !planned[op]) {
            lf_note(warnings, "%s is left out: no group, size and algorithm here allows it",
                    lf_op_names[op]);
        }
    }
}

lf_bench_plan *lf_plan_sweep(const lf_plan_inputs *inputs, GPtrArray *warnings, GError **error)
{
    if (!check_ops(inputs, error) || !check_algorithms(inputs, error)) {
        return NULL;
    }
    g_autoptr(lf_bench_plan) plan = lf_bench_plan_new(inputs->settings->rounds);
    plan->trimmed = inputs->settings->sizes->len == 0;
    planner planning = {inputs, plan};
    add_everything(&planning);
    if (plan->group_sets->len == 0) {
        lf_refuse(error, "there is nothing to measure: %s",
                  inputs->placement->ranks < 2
                      ? "a link needs two ranks; start the bench with mpirun -np 2 or more"
                      : "no connected ranks can run these operations at these sizes");
        return NULL;
    }
    warn_of_unplanned_ops(&planning, warnings);
    return g_steal_pointer(&plan);
}
