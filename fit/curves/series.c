#include "fit/curves/series.h"

#include <math.h>

/* Beyond these, a profile would outgrow the largest JSON file that is read back. */
enum { MOST_SERIES = 2000, MOST_CELLS = 1500000 };

/* A series while its rows are being collected. */
typedef struct {
    lf_series *series;
    const char *transport;
    GArray *observations;
} collector;

typedef struct {
    const lf_grid *grid;
    int launches;
    GHashTable *shapes;     /* by the group's address */
    GHashTable *collectors; /* by the series' kind */
    GPtrArray *series;
} gathering;

static guint hash_kind(gconstpointer key)
{
    const lf_curve *kind = key;
    guint hash = (guint)kind->op * 31 + (guint)kind->concurrent;
    for (int i = 0; i < LF_MAX_DIMENSIONS; i++) {
        hash = hash * 31 + (guint)kind->shape.span[i];
    }
    return (hash * 31 + (guint)kind->shape.ranks) * 31 + g_direct_hash(kind->variant);
}

static gboolean equal_kinds(gconstpointer a, gconstpointer b)
{
    return lf_curve_same_kind(a, b);
}

static void free_collector(gpointer data)
{
    collector *rows = data;
    g_array_unref(rows->observations);
    g_free(rows);
}

static void free_series(gpointer data)
{
    lf_series *series = data;
    g_free(series->bytes);
    g_free(series->cells);
    g_free(series);
}

static const lf_shape *shape_of(gathering *state, const lf_group *group, GError **error)
{
    lf_shape *known = g_hash_table_lookup(state->shapes, group);
    if (known) {
        return known;
    }
    lf_shape shape;
    if (!lf_group_shape(group, state->grid, &shape, error)) {
        return NULL;
    }
    known = g_memdup2(&shape, sizeof shape);
    g_hash_table_insert(state->shapes, (gpointer)group, known);
    return known;
}

static void collect(gathering *state, const lf_sample *sample, const lf_shape *shape)
{
    const lf_curve kind = {
        .op = sample->op,
        .shape = *shape,
        .method = sample->method,
        .mode = sample->mode,
        .algorithm = lf_op_is_point_to_point(sample->op) ? LF_ALGORITHM_LIBRARY : sample->algorithm,
        .concurrent = MAX(sample->concurrent, 1),
        .variant = (char *)sample->variant,
    };
    collector *rows = g_hash_table_lookup(state->collectors, &kind);
    if (!rows) {
        lf_series *series = g_new(lf_series, 1);
        *series = (lf_series){.kind = kind, .launches = state->launches};
        g_ptr_array_add(state->series, series);
        rows = g_new(collector, 1);
        *rows = (collector){series, sample->transport,
                            g_array_new(FALSE, FALSE, sizeof(lf_observation))};
        g_hash_table_insert(state->collectors, &series->kind, rows);
    }
    rows->series->mixes_transports |= sample->transport != rows->transport;
    lf_observation observation = {(double)sample->bytes, log(sample->seconds), sample->launch};
    g_array_append_val(rows->observations, observation);
}

static int compare_series(gconstpointer left, gconstpointer right)
{
    const lf_curve *a = &(*(lf_series *const *)left)->kind;
    const lf_curve *b = &(*(lf_series *const *)right)->kind;
    int order = (int)a->op - (int)b->op;
    order = order ? order : a->shape.ranks - b->shape.ranks;
    for (int i = 0; i < LF_MAX_DIMENSIONS; i++) {
        order = order ? order : a->shape.span[i] - b->shape.span[i];
    }
    order = order ? order : (int)a->algorithm - (int)b->algorithm;
    order = order ? order : a->concurrent - b->concurrent;
    order = order ? order : (int)a->mode - (int)b->mode;
    order = order ? order : (int)a->method - (int)b->method;
    return order ? order : g_strcmp0(a->variant, b->variant);
}

static bool shapes_a_curve(const lf_sample *sample)
{
    return sample->phase == LF_PHASE_SWEEP && !lf_op_is_compute(sample->op) &&
           sample->group->size > 1;
}

static bool collect_rows(gathering *state, const lf_run *run, GError **error)
{
    for (size_t i = 0; i < run->samples->len; i++) {
        const lf_sample *sample = lf_run_sample(run, i);
        if (!shapes_a_curve(sample)) {
            continue;
        }
        const lf_shape *shape = shape_of(state, sample->group, error);
        if (!shape) {
            return false;
        }
        collect(state, sample, shape);
        if (state->series->len > MOST_SERIES) {
            return lf_refuse(error, "the run has more than %d kinds of operation, group and load",
                             MOST_SERIES);
        }
    }
    return true;
}

static bool reduce_rows(gathering *state, GError **error)
{
    int cells = 0;
    for (guint i = 0; i < state->series->len; i++) {
        lf_series *series = state->series->pdata[i];
        const collector *rows = g_hash_table_lookup(state->collectors, &series->kind);
        lf_reduce_observations(rows->observations, series);
        g_hash_table_remove(state->collectors, &series->kind);
        cells += series->sizes * series->launches;
        if (cells > MOST_CELLS) {
            return lf_refuse(error,
                             "%d launches of so many sizes make more than the %d times that a "
                             "profile keeps: fit fewer launches",
                             state->launches, MOST_CELLS);
        }
    }
    return true;
}

GPtrArray *lf_gather_series(const lf_run *run, const lf_grid *grid, int launches, GError **error)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(free_series);
    g_autoptr(GHashTable) shapes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) collectors =
        g_hash_table_new_full(hash_kind, equal_kinds, NULL, free_collector);
    gathering state = {grid, launches, shapes, collectors, all};
    if (!collect_rows(&state, run, error) || !reduce_rows(&state, error)) {
        return NULL;
    }
    g_ptr_array_sort(all, compare_series);
    return g_steal_pointer(&all);
}
