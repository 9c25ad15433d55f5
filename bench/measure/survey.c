#include "bench/measure/survey.h"

#include <math.h>

/* Below this size latency decides the cost, so the rungs are further apart. */
static const uint64_t FLAT_BYTES = UINT64_C(32) << 10;
static const uint64_t LARGEST_CHECKED_BYTES = UINT64_C(4) << 20;
enum { FLAT_STEP = 64, STEP = 4, MOST_TRIES = 3, CHECKED_ITERATIONS = 2 };

static bool visit_once(lf_conductor *conductor, const lf_effort *effort, lf_size_cell *cell,
                       GError **error)
{
    lf_visit visit = lf_effort_visit(effort, cell);
    visit.repeats = MIN(visit.repeats, 2);
    g_autofree double *times =
        lf_conduct_visits(conductor, cell->series->group_set, &visit, 1, error);
    if (times != NULL) {
        lf_effort_learn(cell, &visit, times);
    }
    return times != NULL;
}

/* The index of the largest cell within a step of this one, or of the very next. */
static guint next_rung(const GPtrArray *cells, guint index)
{
    uint64_t bytes = ((const lf_size_cell *)cells->pdata[index])->bytes;
    uint64_t reach = MAX(MIN(bytes * FLAT_STEP, FLAT_BYTES), bytes * STEP);
    guint next = index + 1;
    for (guint i = next; i < cells->len; i++) {
        const lf_size_cell *cell = cells->pdata[i];
        if (cell->bytes <= reach && cell->detail == LF_SIZE_COARSE) {
            next = i;
        }
    }
    return next;
}

typedef struct {
    lf_conductor *conductor;
    const lf_effort *effort;
    double most_s;
    double cheapest_s; /* of the rungs so far */
    double before_s;   /* the cost of the rung below */
} climb;

/* Only the part of a cost that lies above the cheapest visit's grows with the size. A series whose
 * every visit is slow may still climb until the size begins to tell. */
static bool can_go_on(const climb *so_far, const lf_size_cell *cell)
{
    if (so_far->most_s == 0) {
        return cell->bytes < FLAT_BYTES;
    }
    double growing_s = lf_effort_cost(so_far->effort, cell) - so_far->cheapest_s;
    return cell->bytes < FLAT_BYTES ||
           so_far->cheapest_s + STEP * growing_s <= fmax(so_far->most_s, STEP * so_far->cheapest_s);
}

/* One stall must not cut a series short, so a cost that ends the climb is measured again, unless
 * the rung below has foretold it. */
static bool measure_rung(climb *so_far, lf_size_cell *cell, GError **error)
{
    double cost_s = 0;
    bool suspect = true;
    for (int tries = 0; suspect && tries < MOST_TRIES; tries++) {
        if (!visit_once(so_far->conductor, so_far->effort, cell, error)) {
            return false;
        }
        cost_s = lf_effort_cost(so_far->effort, cell);
        so_far->cheapest_s = fmin(so_far->cheapest_s, cost_s);
        bool foretold = cell->bytes > FLAT_BYTES && cost_s <= (STEP + 1) * so_far->before_s;
        suspect = so_far->most_s > 0 && !can_go_on(so_far, cell) && !foretold;
    }
    so_far->before_s = cost_s;
    return true;
}

bool lf_survey(lf_conductor *conductor, const lf_effort *effort, const lf_plan_series *series,
               double most_s, GError **error)
{
    const GPtrArray *cells = series->cells;
    climb so_far = {conductor, effort, most_s, INFINITY, 0};
    const lf_size_cell *below = NULL;
    /* The smallest cell is never trimmed, so its cost must not hold the connecting. */
    if (effort->connects_late && !visit_once(conductor, effort, cells->pdata[0], error)) {
        return false;
    }
    for (guint index = 0; index < cells->len && (below == NULL || can_go_on(&so_far, below));
         index = next_rung(cells, index)) {
        lf_size_cell *cell = cells->pdata[index];
        if (below != NULL) {
            cell->operation_s =
                below->operation_s * fmin((double)cell->bytes / (double)below->bytes, STEP);
        }
        if (!measure_rung(&so_far, cell, error)) {
            return false;
        }
        below = cell;
    }
    lf_effort_fill_costs(series);
    return true;
}

bool lf_spot_check(lf_conductor *conductor, const lf_plan_series *series, GError **error)
{
    uint64_t checked_bytes = 0;
    for (guint i = 0; i < series->cells->len; i++) {
        const lf_size_cell *cell = series->cells->pdata[i];
        if (i > 0 && (cell->detail != LF_SIZE_DRAWN || cell->bytes > LARGEST_CHECKED_BYTES ||
                      cell->bytes < checked_bytes * FLAT_STEP)) {
            continue;
        }
        checked_bytes = cell->bytes;
        lf_visit visit = {.bytes = cell->bytes,
                          .index = series->index,
                          .algorithm = series->algorithm,
                          .iterations = CHECKED_ITERATIONS,
                          .repeats = 1,
                          .of_kernel = lf_op_needs_kernel(series->offer.op)};
        g_autofree double *times =
            lf_conduct_visits(conductor, series->group_set, &visit, 1, error);
        if (times == NULL) {
            return false;
        }
    }
    return true;
}
