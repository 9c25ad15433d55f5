/* The default plan: sampled pairs and groups, contention on the network, and kernels. */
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
    uint64_t unit = lf_size_unit(series->offer.op, ranks);
    uint64_t most = lf_most_bytes(series->offer.op, ranks, inputs->buffer_bytes);
    while (most >= unit && !fits(series, ranks, most / unit * unit, inputs->buffer_bytes)) {
        most /= 2;
    }
    if (inputs->settings->sizes->len > 0) {
        return lf_listed_sizes(inputs->settings->sizes, most, unit);
    }
    if (series->offer.mode == LF_MODE_EAGER && inputs->settings->modes[LF_MODE_GRAPH] &&
        series->algorithm == LF_ALGORITHM_LIBRARY) {
        finest =
            MIN(finest, LF_SIZE_DRAWN); /* beside graph timings, these add only the host's cost */
    }
    g_autoptr(GArray) sampled = lf_sample_sizes(inputs->settings->min_bytes, most, unit, finest);
    return inputs->on_device ? lf_aligned_sizes(sampled, most, unit) : g_steal_pointer(&sampled);
}

static void add_transfers(const planner *planning, lf_group *pair, double weight)
{
    const lf_plan_inputs *inputs = planning->inputs;
    for (guint offer = 0; offer < inputs->offers->len; offer++) {
        lf_plan_series series = lf_series_of_offer(inputs->offers, (int)offer);
        if (lf_op_is_point_to_point(series.offer.op) && inputs->settings->ops[series.offer.op]) {
            series.weight = weight;
            g_autoptr(GArray) sizes =
                sizes_for(planning, &series, 2, inputs->simulated ? LF_SIZE_FINE : LF_SIZE_EDGE);
            lf_plan_add_series(planning->plan, &pair, 1, &series, sizes);
        }
    }
}

/* The bench's own algorithms enqueue more steps than a held stream has room for. */
static bool can_run(const lf_plan_inputs *inputs, const lf_plan_series *series)
{
    lf_op op = series->offer.op;
    bool reduces = op == LF_OP_ALL_REDUCE || op == LF_OP_REDUCE_SCATTER;
    return series->algorithm == LF_ALGORITHM_LIBRARY ||
           (inputs->can_exchange && lf_ops[op].in_models && (inputs->can_add || !reduces) &&
            series->offer.mode != LF_MODE_GRAPH);
}

static void add_collectives(const planner *planning, lf_group *const *groups, guint count,
                            lf_size_detail finest)
{
    const lf_plan_inputs *inputs = planning->inputs;
    for (guint offer = 0; offer < inputs->offers->len; offer++) {
        lf_plan_series series = lf_series_of_offer(inputs->offers, (int)offer);
        lf_op op = series.offer.op;
        for (int algorithm = 0; algorithm < LF_ALGORITHM_COUNT; algorithm++) {
            series.algorithm = (lf_algorithm)algorithm;
            if (lf_op_is_collective(op) && inputs->settings->ops[op] &&
                inputs->settings->algorithms[algorithm] && can_run(inputs, &series)) {
                g_autoptr(GArray) sizes = sizes_for(planning, &series, groups[0]->size, finest);
                lf_plan_add_series(planning->plan, groups, count, &series, sizes);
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
    lf_plan_series series = lf_series_of_offer(inputs->offers, stream);
    series.phase = LF_PHASE_CONTENTION;
    series.window = CONTENDED_WINDOW;
    series.weight = PAIR_WEIGHT;
    lf_plan_add_series(planning->plan, groups, 1, &series, sizes);
    lf_plan_add_series(planning->plan, groups, pairs->len, &series, sizes);

    int pingpong = lf_find_offer(inputs->offers, LF_OP_PINGPONG);
    if (pingpong >= 0 && inputs->settings->ops[LF_OP_PINGPONG]) {
        series = lf_series_of_offer(inputs->offers, pingpong);
        series.phase = LF_PHASE_CONTENTION;
        g_autoptr(GArray) smallest = sizes_for(planning, &series, 2, LF_SIZE_COARSE);
        g_array_set_size(smallest, MIN(smallest->len, 1));
        lf_plan_add_series(planning->plan, groups, 1, &series, smallest);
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

static void add_links(const planner *planning)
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
}

static bool is_offered(const lf_plan_inputs *inputs, lf_op op)
{
    for (guint i = 0; i < inputs->kernels->len; i++) {
        const lf_kernel_probe *probe = &g_array_index(inputs->kernels, lf_kernel_probe, i);
        if (probe->kernel.op == op && probe->runs) {
            return true;
        }
    }
    return lf_find_offer(inputs->offers, op) >= 0;
}

static bool check_ops(const lf_plan_inputs *inputs, GError **error)
{
    g_autoptr(GString) offered = g_string_new(NULL);
    int missing = -1;
    for (int op = 0; op < LF_OP_COUNT; op++) {
        if (is_offered(inputs, (lf_op)op)) {
            g_string_append_printf(offered, "%s%s", offered->len ? ", " : "", lf_op_names[op]);
        } else if (inputs->settings->ops[op] && inputs->settings->ops_named &&
                   (lf_settings_times(inputs->settings, (lf_op)op) || !inputs->has_kernels)) {
            missing = op;
        }
    }
    if (missing >= 0 && inputs->has_kernels && inputs->wanted == NULL &&
        (missing == LF_OP_EXPERTS || lf_ops[missing].fused)) {
        return lf_refuse(error,
                         "%s is timed at a model's shapes: run 'linkfit calibrate --model MODEL'",
                         lf_op_names[missing]);
    }
    return missing < 0 || lf_refuse(error, "this transport cannot time %s; it has %s",
                                    lf_op_names[missing], offered->str);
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
        if (lf_settings_times(inputs->settings, (lf_op)op) && is_offered(inputs, (lf_op)op) &&
            !planned[op]) {
            lf_note(warnings, "%s is left out: no group, size and algorithm here allows it",
                    lf_op_names[op]);
        }
    }
}

/* One part of a calibration may, where the other has something to measure. */
static bool may_be_empty(const lf_plan_inputs *inputs)
{
    const lf_settings *settings = inputs->settings;
    return (settings->part == LF_PART_KERNELS && (inputs->has_kernels || settings->check)) ||
           (settings->part == LF_PART_LINKS && inputs->has_kernels &&
            lf_settings_has_kernel_ops(settings) &&
            (settings->ops_named || inputs->placement->ranks < 2));
}

lf_bench_plan *lf_plan_sweep(const lf_plan_inputs *inputs, GPtrArray *warnings, GError **error)
{
    if (!check_ops(inputs, error) || !check_algorithms(inputs, error)) {
        return NULL;
    }
    g_autoptr(lf_bench_plan) plan = lf_bench_plan_new(inputs->settings->rounds);
    plan->trimmed = inputs->settings->sizes->len == 0;
    planner planning = {inputs, plan};
    if (inputs->settings->part != LF_PART_KERNELS) {
        add_links(&planning);
    }
    lf_plan_add_kernels(plan, inputs);
    if (plan->group_sets->len == 0 && !may_be_empty(inputs)) {
        lf_refuse(error, "there is nothing to measure: %s",
                  inputs->placement->ranks < 2
                      ? "a link needs two ranks; start the bench with mpirun -np 2 or more"
                      : "no connected ranks can run these operations at these sizes");
        return NULL;
    }
    warn_of_unplanned_ops(&planning, warnings);
    return g_steal_pointer(&plan);
}
