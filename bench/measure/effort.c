#include "bench/measure/effort.h"

#include "core/stats.h"

#include <math.h>

/* A batch on the host is long beside the clock's cost and short beside a scheduler's time slice.
 * One on a device must also outweigh the wait for its first operation. */
static const double HOST_BATCH_S = 150e-6;
static const double DEVICE_BATCH_S = 2e-3;
static const double CLOCK_READINGS_PER_BATCH = 200;
/* A stream ends with an answer, whose share of the batch should be small. */
static const double STREAM_BATCH_FACTOR = 3;
/* Beyond the first, a visit is one batch. Beyond the second, cold caches no longer show. */
static const double LONG_BATCH_S = 1e-3;
static const double LONG_OPERATION_S = 10e-3;
/* Buffers that fit the caches take several operations to settle there: after only one, a 4 MiB
 * ping-pong still reads a tenth slow. Longer operations outgrow the caches, and get fewer. */
static const double SETTLING_S = 6e-3;
/* Each level of detail is admitted up to this much less cost than the one before. */
static const double DETAIL_FACTOR = 3;

enum {
    MOST_ITERATIONS = 10000,
    LEAST_PIPELINED = 4,
    SIMULATED_PIPELINED = 8,
    BATCHES = 3,
    SETTLING_OPERATIONS = 5,
    SINGLE_OPERATIONS = 5,
    KERNEL_ITERATIONS = 16,
    TOP_FACTOR = 4,
};

lf_effort lf_effort_for(const lf_transport *transport, bool simulated, double clock_cost_s)
{
    double batch_s = transport->host_memory ? HOST_BATCH_S : DEVICE_BATCH_S;
    return (lf_effort){
        .batch_s = simulated ? 0 : fmax(batch_s, clock_cost_s * CLOCK_READINGS_PER_BATCH),
        .most_iterations = transport->most_count > 0 ? transport->most_count : MOST_ITERATIONS,
        .connects_late = transport->connects_late,
    };
}

static bool is_timed_singly(const lf_pattern_offer *offer)
{
    return lf_op_is_collective(offer->op) && offer->method == LF_METHOD_ISOLATED;
}

static int iterations_for(const lf_effort *effort, const lf_size_cell *cell)
{
    const lf_plan_series *series = cell->series;
    bool pipelined = series->offer.method == LF_METHOD_BACK_TO_BACK;
    if (series->window > 0) {
        return series->window;
    }
    if (is_timed_singly(&series->offer)) {
        return 1;
    }
    if (effort->batch_s == 0) {
        return pipelined ? SIMULATED_PIPELINED : 1;
    }
    int least = !pipelined ? 1 : cell->operation_s > LONG_OPERATION_S ? 2 : LEAST_PIPELINED;
    if (lf_op_is_compute(series->offer.op)) {
        least = KERNEL_ITERATIONS;
    }
    double batch_s = effort->batch_s * (pipelined ? STREAM_BATCH_FACTOR : 1);
    double wanted = cell->operation_s > 0 ? ceil(batch_s / cell->operation_s) : least;
    return (int)fmin(fmax(wanted, least), effort->most_iterations);
}

lf_visit lf_effort_visit(const lf_effort *effort, const lf_size_cell *cell)
{
    const lf_plan_series *series = cell->series;
    lf_visit visit = {.bytes = cell->bytes,
                      .index = series->index,
                      .algorithm = series->algorithm,
                      .iterations = iterations_for(effort, cell),
                      .repeats = 1,
                      .of_kernel = lf_op_needs_kernel(series->offer.op)};
    bool noisy = effort->batch_s > 0 && !visit.of_kernel;
    if (noisy && cell->operation_s < LONG_OPERATION_S) {
        double settling = fmin(SETTLING_OPERATIONS, ceil(SETTLING_S / cell->operation_s));
        visit.warm_up = MAX((visit.iterations + 1) / 2, (int)settling);
    }
    if (noisy && cell->operation_s * visit.iterations < LONG_BATCH_S) {
        visit.repeats = is_timed_singly(&series->offer) ? SINGLE_OPERATIONS : BATCHES;
    }
    if (series->repeats > 0) {
        visit.repeats = series->repeats;
    }
    return visit;
}

static int operations_of(const lf_visit *visit)
{
    return visit->warm_up + visit->iterations * visit->repeats;
}

double lf_effort_cost(const lf_effort *effort, const lf_size_cell *cell)
{
    lf_visit visit = lf_effort_visit(effort, cell);
    return cell->overhead_s + operations_of(&visit) * cell->operation_s;
}

/* Disturbances only ever add time, so the least seen is the best guess. */
void lf_effort_learn(lf_size_cell *cell, const lf_visit *visit, const double *times)
{
    double operation_s = times[LF_TIMES_BATCH] / visit->iterations;
    double overhead_s = fmax(times[LF_TIMES_VISIT] - operations_of(visit) * operation_s, 0);
    cell->operation_s = cell->cost_is_measured ? fmin(cell->operation_s, operation_s) : operation_s;
    cell->overhead_s = cell->cost_is_measured ? fmin(cell->overhead_s, overhead_s) : overhead_s;
    cell->cost_is_measured = true;
}

static const lf_size_cell *next_measured(const GPtrArray *cells, guint from)
{
    for (guint i = from; i < cells->len; i++) {
        if (((const lf_size_cell *)cells->pdata[i])->cost_is_measured) {
            return cells->pdata[i];
        }
    }
    return NULL;
}

void lf_effort_fill_costs(const lf_plan_series *series)
{
    const lf_size_cell *below = NULL;
    for (guint i = 0; i < series->cells->len; i++) {
        lf_size_cell *cell = series->cells->pdata[i];
        const lf_size_cell *above = next_measured(series->cells, i);
        if (above == cell) {
            below = cell;
        } else if (below != NULL && above != NULL) {
            double part =
                (double)(cell->bytes - below->bytes) / (double)(above->bytes - below->bytes);
            cell->operation_s = (1 - part) * below->operation_s + part * above->operation_s;
            cell->overhead_s = (1 - part) * below->overhead_s + part * above->overhead_s;
        } else if (below != NULL) {
            double ratio = (double)cell->bytes / (double)below->bytes;
            cell->operation_s = ratio * below->operation_s;
            cell->overhead_s = ratio * below->overhead_s;
            cell->admitted = ratio <= 2 || cell->medians->len > 0;
        }
    }
}

typedef struct {
    lf_size_cell *cell;
    double cost_s;
    double order; /* the lowest is admitted first */
} candidate;

static int compare_candidates(gconstpointer left, gconstpointer right)
{
    const candidate *a = left;
    const candidate *b = right;
    return (a->order > b->order) - (a->order < b->order);
}

/* A bandwidth is read from the slope over the largest transfers, so those stay together. */
static bool must_stay(const lf_size_cell *cell)
{
    const GPtrArray *cells = cell->series->cells;
    const lf_size_cell *top = cells->pdata[0];
    for (guint i = 0; i < cells->len; i++) {
        top = ((const lf_size_cell *)cells->pdata[i])->cost_is_measured ? cells->pdata[i] : top;
    }
    bool near_top = lf_op_is_point_to_point(cell->series->offer.op) && cell->bytes <= top->bytes &&
                    cell->bytes * TOP_FACTOR >= top->bytes && cell->detail <= LF_SIZE_DRAWN;
    return cell == cells->pdata[0] || cell == top || near_top || cell->medians->len > 0;
}

static double cost_of_coarse_cells(const lf_effort *effort, const GPtrArray *cells)
{
    double cost_s = 0;
    for (guint i = 0; i < cells->len; i++) {
        const lf_size_cell *cell = cells->pdata[i];
        cost_s +=
            cell->admitted && cell->detail == LF_SIZE_COARSE ? lf_effort_cost(effort, cell) : 0;
    }
    return cost_s;
}

void lf_effort_admit(const lf_effort *effort, const GPtrArray *cells, double budget_s, int rounds)
{
    /* A whole curve in fewer rounds is worth more than a few points in all of them. */
    double round_s = fmax(budget_s / rounds, fmin(cost_of_coarse_cells(effort, cells), budget_s));
    g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(candidate));
    for (guint i = 0; i < cells->len; i++) {
        lf_size_cell *cell = cells->pdata[i];
        double cost_s = lf_effort_cost(effort, cell);
        if (must_stay(cell)) {
            round_s -= cost_s;
        } else if (cell->admitted) {
            double weighed_s = cost_s * pow(DETAIL_FACTOR, cell->detail);
            candidate optional = {cell, cost_s, weighed_s / cell->series->weight};
            g_array_append_val(candidates, optional);
        }
    }
    g_array_sort(candidates, compare_candidates);
    for (guint i = 0; i < candidates->len; i++) {
        const candidate *optional = &g_array_index(candidates, candidate, i);
        round_s -= optional->cost_s;
        optional->cell->admitted = round_s >= 0;
    }
}

bool lf_size_cell_is_settled(const lf_size_cell *cell, double precision)
{
    size_t count = cell->medians->len;
    if (count < LF_SETTLING_VISITS) {
        return false;
    }
    g_autofree double *medians = g_memdup2(cell->medians->data, count * sizeof *medians);
    double low = 0;
    double high = 0;
    return lf_median_interval(medians, count, &low, &high) &&
           high - low < 2 * precision * lf_median(medians, count);
}
