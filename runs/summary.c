#include "runs/summary.h"

static guint hash_sweep(gconstpointer key)
{
    const lf_sample *sample = key;
    return (guint)sample->group->size * LF_OP_COUNT + (guint)sample->op;
}

static gboolean same_sweep(gconstpointer left, gconstpointer right)
{
    const lf_sample *a = left;
    const lf_sample *b = right;
    return a->op == b->op && a->group->size == b->group->size && a->nodes == b->nodes &&
           a->method == b->method && a->mode == b->mode && a->variant == b->variant;
}

GPtrArray *lf_summarise_sweeps(const lf_run *run)
{
    GPtrArray *sweeps = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) known = g_hash_table_new(hash_sweep, same_sweep);
    for (size_t i = 0; i < run->samples->len; i++) {
        lf_sample *sample = lf_run_sample(run, i);
        lf_sweep_summary *sweep = g_hash_table_lookup(known, sample);
        if (!sweep) {
            sweep = g_new(lf_sweep_summary, 1);
            *sweep = (lf_sweep_summary){.first = sample, .least_bytes = sample->bytes};
            g_hash_table_insert(known, sample, sweep);
            g_ptr_array_add(sweeps, sweep);
        }
        sweep->rows++;
        sweep->least_bytes = MIN(sweep->least_bytes, sample->bytes);
        sweep->most_bytes = MAX(sweep->most_bytes, sample->bytes);
    }
    return sweeps;
}
