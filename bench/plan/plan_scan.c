/* The plans of --all-pairs, whose rows `linkfit links` reads. */
#include "bench/plan/plan.h"
#include "core/stats.h"
#include "runs/retest.h"

/* Bandwidth decides at this size, and a scan of thousands of pairs still takes seconds. */
static const uint64_t SCAN_BYTES = UINT64_C(1) << 20;
static const uint64_t LATENCY_BYTES = 8;
/* A link that is slow now and then shows only in many short batches, spread over time. */
enum { WINDOW = 4, PASSES = 3, SCAN_ROWS_PER_PASS = 4, RETEST_ROWS_PER_PASS = 8 };

static void add_series(lf_group_set *group_set, const lf_plan_inputs *inputs, lf_op op,
                       lf_phase phase)
{
    int offer = lf_find_offer(inputs->offers, op);
    if (offer < 0) {
        return;
    }
    bool stream = op == LF_OP_STREAM;
    lf_plan_series series = {
        .offer = g_array_index(inputs->offers, lf_pattern_offer, offer),
        .index = offer,
        .phase = phase,
        .weight = 1,
        .window = stream ? WINDOW : 0,
        .repeats = phase == LF_PHASE_SCAN ? SCAN_ROWS_PER_PASS : RETEST_ROWS_PER_PASS,
    };
    uint64_t bytes = MIN(stream ? SCAN_BYTES : LATENCY_BYTES, inputs->buffer_bytes);
    g_autoptr(GArray) sizes = g_array_new(false, false, sizeof(lf_size));
    g_array_append_vals(sizes, &(lf_size){bytes - bytes % sizeof(float), LF_SIZE_COARSE}, 1);
    lf_group_set_add_series(group_set, &series, sizes);
}

static void add_step(lf_bench_plan *plan, const lf_plan_inputs *inputs, const lf_group *all,
                     int step, bool upwards)
{
    g_autoptr(GPtrArray) pairs = g_ptr_array_new_with_free_func(g_free);
    for (int player = 0; player < all->size; player++) {
        int partner = lf_tournament_partner(all->size, step, player);
        if (partner == LF_VACANT || (player < partner) != upwards) {
            continue;
        }
        const int pair[] = {all->ranks[player], all->ranks[partner]};
        if (lf_placement_connects(inputs->placement, pair[0], pair[1])) {
            g_ptr_array_add(pairs, lf_group_new(pair, 2));
        }
    }
    if (pairs->len == 0) {
        return;
    }
    lf_group_set *group_set =
        lf_plan_add_group_set(plan, (lf_group *const *)pairs->pdata, pairs->len);
    add_series(group_set, inputs, LF_OP_STREAM, LF_PHASE_SCAN);
    if (upwards) {
        add_series(group_set, inputs, LF_OP_PINGPONG, LF_PHASE_SCAN);
    }
}

lf_bench_plan *lf_plan_scan(const lf_plan_inputs *inputs, GError **error)
{
    if (lf_find_offer(inputs->offers, LF_OP_STREAM) < 0) {
        lf_refuse(error, "--all-pairs times streams, which this transport does not have");
        return NULL;
    }
    g_autoptr(lf_bench_plan) plan = lf_bench_plan_new(inputs->simulated ? 1 : PASSES);
    g_autofree lf_group *all = lf_placement_positions(inputs->placement, LF_UNKNOWN);
    for (int step = 0; step < lf_tournament_steps(all->size); step++) {
        add_step(plan, inputs, all, step, true);
        add_step(plan, inputs, all, step, false);
    }
    if (plan->group_sets->len == 0) {
        lf_refuse(error, "--all-pairs needs two connected ranks; start it with mpirun -np N");
        return NULL;
    }
    return g_steal_pointer(&plan);
}

static int compare_pairs(gconstpointer left, gconstpointer right)
{
    const lf_group *a = left;
    const lf_group *b = right;
    return a->ranks[0] != b->ranks[0] ? a->ranks[0] - b->ranks[0] : a->ranks[1] - b->ranks[1];
}

static gboolean summarise_pair(gpointer key, gpointer value, gpointer pairs)
{
    const lf_group *group = key;
    GArray *times = value;
    double *seconds = &g_array_index(times, double, 0);
    lf_scanned_pair pair = {group->ranks[0], group->ranks[1], lf_median(seconds, times->len),
                            lf_quantile(seconds, times->len, 1)};
    g_array_append_val(pairs, pair);
    g_array_unref(times);
    return false;
}

static GArray *summarise_scan(const lf_run *scanned)
{
    g_autoptr(GTree) times_by_pair = g_tree_new(compare_pairs);
    for (guint i = 0; i < scanned->samples->len; i++) {
        const lf_sample *sample = lf_run_sample(scanned, i);
        if (sample->phase != LF_PHASE_SCAN || sample->op != LF_OP_STREAM) {
            continue;
        }
        GArray *times = g_tree_lookup(times_by_pair, sample->group);
        if (times == NULL) {
            times = g_array_new(false, false, sizeof(double));
            g_tree_insert(times_by_pair, (gpointer)sample->group, times);
        }
        g_array_append_val(times, sample->seconds);
    }
    GArray *pairs = g_array_new(false, false, sizeof(lf_scanned_pair));
    g_tree_foreach(times_by_pair, summarise_pair, pairs);
    return pairs;
}

lf_bench_plan *lf_plan_retest(const lf_plan_inputs *inputs, const lf_run *scanned)
{
    g_autoptr(GArray) pairs = summarise_scan(scanned);
    g_autoptr(GArray) chosen =
        lf_choose_retests(&inputs->placement->grid, (const void *)pairs->data, pairs->len);
    lf_bench_plan *plan = lf_bench_plan_new(PASSES);
    for (guint i = 0; i < chosen->len; i++) {
        const lf_scanned_pair *pair = &g_array_index(chosen, lf_scanned_pair, i);
        g_autofree lf_group *group = lf_group_new((const int[]){pair->from, pair->to}, 2);
        if (lf_placement_connects(inputs->placement, pair->from, pair->to)) {
            add_series(lf_plan_add_group_set(plan, &group, 1), inputs, LF_OP_STREAM,
                       LF_PHASE_RETEST);
        }
    }
    return plan;
}
