/* The parts of a plan that come from --first: a deployment's exchanges, and the kernels. */
#include "bench/plan/plan.h"

/* Enough for the median of each cell to have an interval. */
enum { WANTED_ROUNDS = 8, ROUTINGS_PER_VISIT = 5 };

/* A deployment numbers its devices from the job's first. NULL where the job lacks the group. */
static lf_group *place_group(const lf_plan_inputs *inputs, const lf_group *wanted)
{
    g_autofree lf_group *all = lf_placement_positions(inputs->placement, LF_UNKNOWN);
    g_autofree lf_group *group = lf_group_new(wanted->ranks, wanted->size);
    for (int i = 0; i < group->size; i++) {
        group->ranks[i] += all->ranks[0];
        if (group->ranks[i] >= lf_grid_ranks(&inputs->placement->grid)) {
            return NULL;
        }
    }
    bool usable = group->size >= 2 && group->size <= inputs->settings->max_group &&
                  lf_placement_connects_all(inputs->placement, group);
    return usable ? g_steal_pointer(&group) : NULL;
}

static bool is_same_series(const lf_sample *a, const lf_sample *b)
{
    return a->op == b->op && a->group == b->group;
}

/* The sizes of the rows like `row`, within the user's limits. None unless it is the first such. */
static GArray *sizes_of(const lf_plan_inputs *inputs, const lf_sample *row)
{
    uint64_t unit = lf_size_unit(row->op, row->group->size);
    uint64_t most = lf_most_bytes(row->op, row->group->size, inputs->buffer_bytes) / unit * unit;
    g_autoptr(GArray) listed = g_array_new(false, false, sizeof(uint64_t));
    for (guint i = 0; i < inputs->wanted->samples->len; i++) {
        const lf_sample *other = lf_run_sample(inputs->wanted, i);
        uint64_t bytes = MIN(MAX(other->bytes, MAX(inputs->settings->min_bytes, 1)), most);
        if (is_same_series(other, row) && other < row) {
            break;
        }
        if (is_same_series(other, row) && bytes > 0) {
            g_array_append_val(listed, bytes);
        }
    }
    return lf_listed_sizes(listed, most, unit);
}

static void add_exchange(lf_bench_plan *plan, const lf_plan_inputs *inputs, const lf_sample *row)
{
    g_autoptr(GArray) sizes = sizes_of(inputs, row);
    g_autofree lf_group *group = sizes->len > 0 ? place_group(inputs, row->group) : NULL;
    for (guint offer = 0; group != NULL && offer < inputs->offers->len; offer++) {
        lf_plan_series series = lf_series_of_offer(inputs->offers, (int)offer);
        if (series.offer.op == row->op) {
            lf_plan_add_series(plan, &group, 1, &series, sizes);
        }
    }
}

lf_bench_plan *lf_plan_wanted(const lf_plan_inputs *inputs)
{
    const lf_settings *settings = inputs->settings;
    lf_bench_plan *plan = lf_bench_plan_new(MIN(settings->rounds, WANTED_ROUNDS));
    bool applies = inputs->wanted != NULL && !settings->all_pairs && settings->sizes->len == 0 &&
                   settings->algorithms[LF_ALGORITHM_LIBRARY];
    for (guint i = 0; applies && i < inputs->wanted->samples->len; i++) {
        const lf_sample *row = lf_run_sample(inputs->wanted, i);
        if (lf_settings_times(settings, row->op) && !lf_op_needs_kernel(row->op)) {
            add_exchange(plan, inputs, row);
        }
    }
    return plan;
}

static void add_kernel(lf_bench_plan *plan, const lf_kernel_probe *probe, int index,
                       lf_group *group)
{
    bool routes = group->size > 1;
    g_autofree char *shape = probe->general ? NULL : lf_kernel_shape_format(&probe->kernel.shape);
    lf_plan_series series = {
        .offer = {.op = probe->kernel.op,
                  .method = routes ? LF_METHOD_ISOLATED : LF_METHOD_BACK_TO_BACK,
                  .variant = *probe->kernel.variant ? probe->kernel.variant : NULL,
                  .mode = LF_MODE_GRAPH},
        .index = index,
        .shape = shape,
        .flops = probe->flops,
        .weight = 1,
        .repeats = routes ? ROUTINGS_PER_VISIT : 0};
    g_autoptr(GArray) sizes = g_array_new(false, true, sizeof(lf_size));
    g_array_append_vals(sizes, &(lf_size){probe->bytes, LF_SIZE_COARSE}, 1);
    lf_plan_add_series(plan, &group, 1, &series, sizes);
}

/* Those of rank 0 alone come first, so that a team's failure cannot cost them. */
void lf_plan_add_kernels(lf_bench_plan *plan, const lf_plan_inputs *inputs)
{
    for (int routes = 0; routes <= 1; routes++) {
        for (guint i = 0; i < inputs->kernels->len; i++) {
            const lf_kernel_probe *probe = &g_array_index(inputs->kernels, lf_kernel_probe, i);
            if (!probe->runs || lf_op_is_collective(probe->kernel.op) != routes) {
                continue;
            }
            g_autofree lf_group *group =
                routes
                    ? place_group(inputs, lf_run_sample(inputs->wanted, (size_t)probe->row)->group)
                    : lf_group_new(&inputs->placement->position[0], 1);
            if (group != NULL) {
                add_kernel(plan, probe, (int)i, group);
            }
        }
    }
}
