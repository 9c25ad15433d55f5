#include "bench/measure/rows.h"

#include "core/stats.h"

#include <math.h>

/* A start is late if it adds this share to a batch, and more than a spinning rank can help. */
static const double LATE_SHARE = 0.05;
static const double PUNCTUAL_S = 1e-6;
/* Below a clock's tick. The run file holds no time of zero. */
static const double SHORTEST_S = 1e-12;

static lf_sample row_of(const lf_size_cell *cell)
{
    const lf_plan_series *series = cell->series;
    return (lf_sample){.group = lf_group_set_group(series->group_set, 0),
                       .variant = series->offer.variant,
                       .shape = series->shape,
                       .mode = series->offer.mode,
                       .bytes = cell->bytes,
                       .flops = series->flops,
                       .concurrent = (int)series->group_set->groups->len,
                       .op = series->offer.op,
                       .method = series->offer.method,
                       .algorithm = series->algorithm,
                       .phase = series->phase};
}

/* No clock resolves more than seven digits, and the rest would double the file's size. */
static double rounded(double seconds)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    return g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.6e", seconds), NULL);
}

static double slowest_team_s(const double *times, int teams, int batch)
{
    double slowest_s = 0;
    for (int team = 0; team < teams; team++) {
        slowest_s = fmax(slowest_s, times[lf_times_of_team(team) + (size_t)batch]);
    }
    return slowest_s;
}

static bool started_late(const double *times, int teams, int batch)
{
    return times[LF_TIMES_LATE + batch] >
           fmax(PUNCTUAL_S, LATE_SHARE * slowest_team_s(times, teams, batch));
}

/* One slow port must not speak for all. In a sweep the first group stands for those beside it, with
 * the slowest's time, since a model waits for that. */
static bool has_row_for_each_pair(const lf_sample *row)
{
    return row->phase == LF_PHASE_SCAN || row->phase == LF_PHASE_CONTENTION;
}

static void add_batch(GArray *rows, const lf_size_cell *cell, lf_sample row, const double *times,
                      int batch)
{
    bool each_team = has_row_for_each_pair(&row);
    double operations = row.iterations * (cell->series->offer.round_trip ? 2 : 1);
    for (int team = 0; team < (each_team ? row.concurrent : 1); team++) {
        double batch_s = each_team ? times[lf_times_of_team(team) + (size_t)batch]
                                   : slowest_team_s(times, row.concurrent, batch);
        row.group = lf_group_set_group(cell->series->group_set, (guint)team);
        row.seconds = rounded(fmax(batch_s / operations, SHORTEST_S));
        g_array_append_val(rows, row);
    }
}

static void count_visit(lf_size_cell *cell, const lf_sample *rows, guint count)
{
    g_autofree double *seconds = g_new(double, count);
    for (guint i = 0; i < count; i++) {
        seconds[i] = rows[i].seconds;
    }
    double median = lf_median(seconds, count);
    g_array_append_val(cell->medians, median);
}

GArray *lf_rows_of_visit(const lf_bench_plan *plan, lf_size_cell *cell, const lf_visit *visit,
                         const double *times, lf_late_starts *late)
{
    lf_sample row = row_of(cell);
    row.iterations = visit->iterations;
    row.mode = times[LF_TIMES_EAGER] > 0 ? LF_MODE_EAGER : row.mode;
    row.round = (int)cell->medians->len;
    if (row.phase == LF_PHASE_SCAN) {
        /* Equal rounds say which pairs ran at the same time. */
        row.round = row.round * (int)plan->group_sets->len + cell->series->group_set->id;
    }
    int late_batches = 0;
    for (int batch = 0; batch < visit->repeats; batch++) {
        late_batches += started_late(times, row.concurrent, batch);
    }
    bool keep_all = late_batches == visit->repeats;
    *(keep_all ? &late->kept : &late->dropped) += (size_t)late_batches;

    GArray *rows = g_array_new(false, false, sizeof(lf_sample));
    for (int batch = 0; batch < visit->repeats; batch++) {
        if (keep_all || !started_late(times, row.concurrent, batch)) {
            add_batch(rows, cell, row, times, batch);
        }
    }
    count_visit(cell, &g_array_index(rows, lf_sample, 0), rows->len);
    return rows;
}

static char *cell_key(const lf_sample *row)
{
    g_autofree char *group = lf_group_format(row->group);
    return g_strdup_printf("%d %d %d %d %d %d %" G_GUINT64_FORMAT " %s %s %s", row->op, row->method,
                           row->mode, row->algorithm, row->phase, MAX(row->concurrent, 1),
                           row->bytes, group, row->variant ? row->variant : "",
                           row->shape ? row->shape : "");
}

/* The rows of one visit stand together, and the first is that of the group set's first group. */
static bool same_visit(const lf_sample *a, const lf_sample *b)
{
    return a->op == b->op && a->method == b->method && a->algorithm == b->algorithm &&
           a->phase == b->phase && a->concurrent == b->concurrent && a->bytes == b->bytes &&
           a->variant == b->variant && a->shape == b->shape && a->mode == b->mode &&
           a->round == b->round && (a->group == b->group || has_row_for_each_pair(a));
}

void lf_rows_recall(const lf_bench_plan *plan, const lf_run *earlier)
{
    g_autoptr(GPtrArray) cells = lf_group_sets_cells(plan->group_sets);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < cells->len; i++) {
        lf_sample row = row_of(cells->pdata[i]);
        g_hash_table_insert(by_key, cell_key(&row), cells->pdata[i]);
    }
    for (guint first = 0, count = 0; first < earlier->samples->len; first += count) {
        const lf_sample *rows = lf_run_sample(earlier, first);
        count = 1;
        while (first + count < earlier->samples->len && same_visit(rows, rows + count)) {
            count++;
        }
        g_autofree char *key = cell_key(rows);
        lf_size_cell *cell = g_hash_table_lookup(by_key, key);
        if (cell != NULL) {
            count_visit(cell, rows, count);
        }
    }
}
