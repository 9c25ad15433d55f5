#include "bench/plan/plan.h"

static void free_cell(gpointer element)
{
    lf_size_cell *cell = element;
    g_array_unref(cell->medians);
    g_free(cell);
}

static void free_series(gpointer element)
{
    lf_plan_series *series = element;
    g_ptr_array_unref(series->cells);
    g_free(series->shape);
    g_free(series);
}

static void free_group_set(gpointer element)
{
    lf_group_set *group_set = element;
    g_ptr_array_unref(group_set->groups);
    g_ptr_array_unref(group_set->series);
    g_free(group_set);
}

lf_bench_plan *lf_bench_plan_new(int rounds)
{
    lf_bench_plan *plan = g_new(lf_bench_plan, 1);
    *plan = (lf_bench_plan){.group_sets = g_ptr_array_new_with_free_func(free_group_set),
                            .rounds = rounds};
    return plan;
}

void lf_bench_plan_free(lf_bench_plan *plan)
{
    g_ptr_array_unref(plan->group_sets);
    g_free(plan);
}

lf_group_set *lf_plan_add_group_set(lf_bench_plan *plan, lf_group *const *groups, guint count)
{
    lf_group_set *group_set = g_new(lf_group_set, 1);
    *group_set = (lf_group_set){.id = (int)plan->group_sets->len,
                                .groups = g_ptr_array_new_with_free_func(g_free),
                                .series = g_ptr_array_new_with_free_func(free_series)};
    for (guint i = 0; i < count; i++) {
        g_ptr_array_add(group_set->groups, lf_group_new(groups[i]->ranks, groups[i]->size));
    }
    g_ptr_array_add(plan->group_sets, group_set);
    return group_set;
}

void lf_group_set_add_series(lf_group_set *group_set, const lf_plan_series *series,
                             const GArray *sizes)
{
    if (sizes->len == 0) {
        return;
    }
    lf_plan_series *copy = g_memdup2(series, sizeof *series);
    copy->shape = g_strdup(series->shape);
    copy->group_set = group_set;
    copy->cells = g_ptr_array_new_with_free_func(free_cell);
    for (guint i = 0; i < sizes->len; i++) {
        const lf_size *size = &g_array_index(sizes, lf_size, i);
        lf_size_cell *cell = g_new(lf_size_cell, 1);
        *cell = (lf_size_cell){.series = copy,
                               .bytes = size->bytes,
                               .detail = size->detail,
                               .admitted = true,
                               .medians = g_array_new(false, false, sizeof(double))};
        g_ptr_array_add(copy->cells, cell);
    }
    g_ptr_array_add(group_set->series, copy);
}

static bool same_groups(const lf_group_set *group_set, lf_group *const *groups, guint count)
{
    for (guint i = 0; i < count && group_set->groups->len == count; i++) {
        if (!lf_group_equal(group_set->groups->pdata[i], groups[i])) {
            return false;
        }
    }
    return group_set->groups->len == count;
}

void lf_plan_add_series(lf_bench_plan *plan, lf_group *const *groups, guint count,
                        const lf_plan_series *series, const GArray *sizes)
{
    if (sizes->len == 0) {
        return;
    }
    GPtrArray *group_sets = plan->group_sets;
    guint i = 0;
    while (i < group_sets->len && !same_groups(group_sets->pdata[i], groups, count)) {
        i++;
    }
    lf_group_set_add_series(i < group_sets->len ? group_sets->pdata[i]
                                                : lf_plan_add_group_set(plan, groups, count),
                            series, sizes);
}

lf_plan_series lf_series_of_offer(const GArray *offers, int offer)
{
    return (lf_plan_series){
        .offer = g_array_index(offers, lf_pattern_offer, offer), .index = offer, .weight = 1};
}

uint64_t lf_size_unit(lf_op op, int ranks)
{
    bool sliced = op == LF_OP_ALL_REDUCE || lf_ops[op].sliced;
    return sizeof(float) * (uint64_t)(sliced ? ranks : 1);
}

uint64_t lf_most_bytes(lf_op op, int ranks, uint64_t buffer_bytes)
{
    return buffer_bytes / (uint64_t)(op == LF_OP_ALL_GATHER ? ranks : 1);
}

GPtrArray *lf_group_sets_cells(const GPtrArray *group_sets)
{
    GPtrArray *cells = g_ptr_array_new();
    for (guint i = 0; i < group_sets->len; i++) {
        const lf_group_set *group_set = group_sets->pdata[i];
        for (guint j = 0; j < group_set->series->len; j++) {
            const lf_plan_series *series = group_set->series->pdata[j];
            g_ptr_array_extend(cells, series->cells, NULL, NULL);
        }
    }
    return cells;
}

int lf_find_offer(const GArray *offers, lf_op op)
{
    int found = -1;
    for (guint i = 0; i < offers->len; i++) {
        const lf_pattern_offer *offer = &g_array_index(offers, lf_pattern_offer, i);
        if (offer->op == op && offer->method == LF_METHOD_BACK_TO_BACK) {
            return (int)i;
        }
        if (offer->op == op && found < 0) {
            found = (int)i;
        }
    }
    return found;
}

uint64_t lf_received_bytes(lf_op op, int ranks, uint64_t bytes)
{
    if (op == LF_OP_ALL_GATHER) {
        return bytes * (uint64_t)ranks;
    }
    return op == LF_OP_REDUCE_SCATTER || op == LF_OP_SCATTER ? bytes / (uint64_t)ranks : bytes;
}
