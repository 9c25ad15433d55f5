#include "health/links/probe.h"

#include "core/stats.h"

#include <gsl/gsl_sort_double.h>
#include <math.h>

enum {
    /* Sizes within this factor of the largest or the smallest join its probe. */
    SIZE_WINDOW = 4,
    /* Below this a transfer takes the link's latency, whatever its bandwidth. */
    LATENCY_BOUND_BYTES = 4096,
};

typedef struct {
    const lf_sample *sample;
    double value;
} row;

static int by_pair(const void *a, const void *b)
{
    const int *left = ((const row *)a)->sample->group->ranks;
    const int *right = ((const row *)b)->sample->group->ranks;
    return left[0] != right[0] ? left[0] - right[0] : left[1] - right[1];
}

static bool is_retest(const row *one)
{
    return one->sample->phase == LF_PHASE_RETEST;
}

static int by_pair_and_phase(const void *a, const void *b)
{
    int order = by_pair(a, b);
    return order != 0 ? order : is_retest(a) - is_retest(b);
}

/* A sweep under load is another measurement. A scan's load is what its retest is held against. */
static int load_of(const lf_sample *sample)
{
    return sample->phase == LF_PHASE_SWEEP ? MAX(sample->concurrent, 1) : 1;
}

/* A cell holds rows that should all take the same time. */
static int by_cell(const void *a, const void *b)
{
    const lf_sample *left = ((const row *)a)->sample;
    const lf_sample *right = ((const row *)b)->sample;
    const int orders[] = {LF_ORDER(left->bytes, right->bytes),
                          LF_ORDER(left->method, right->method), load_of(left) - load_of(right),
                          g_strcmp0(left->variant, right->variant),
                          g_strcmp0(left->transport, right->transport)};
    for (size_t i = 0; i < G_N_ELEMENTS(orders); i++) {
        if (orders[i] != 0) {
            return orders[i];
        }
    }
    return 0;
}

static int by_cell_and_pair(const void *a, const void *b)
{
    int order = by_cell(a, b);
    return order != 0 ? order : by_pair_and_phase(a, b);
}

static size_t run_length(const row *rows, size_t count, GCompareFunc order)
{
    size_t length = 1;
    while (length < count && order(&rows[0], &rows[length]) == 0) {
        length++;
    }
    return length;
}

/* The median over pairs of their median log time. Retests favour slow pairs, and are left out. */
static double typical_of_cell(const row *rows, size_t count)
{
    g_autofree double *medians = g_new(double, count);
    g_autofree double *values = g_new(double, count);
    size_t pairs = 0;
    for (size_t at = 0, length; at < count; at += length) {
        length = run_length(rows + at, count - at, by_pair_and_phase);
        for (size_t i = 0; i < length; i++) {
            values[i] = rows[at + i].value;
        }
        if (!is_retest(&rows[at])) {
            medians[pairs++] = lf_median(values, length);
        }
    }
    return lf_median(medians, pairs);
}

static void subtract_typical(lf_probe *probe, GArray *rows)
{
    g_array_sort(rows, by_cell_and_pair);
    row *all = &g_array_index(rows, row, 0);
    guint kept = 0;
    for (size_t at = 0, length; at < rows->len; at += length) {
        length = run_length(all + at, rows->len - at, by_cell);
        double typical = typical_of_cell(all + at, length);
        if (all[at].sample->bytes == probe->bytes) {
            probe->typical_s = exp(typical);
        }
        /* A size that only one pair has would make that pair typical by definition. */
        bool shared = by_pair(&all[at], &all[at + length - 1]) != 0 || length == rows->len;
        for (size_t i = 0; shared && !isnan(typical) && i < length; i++) {
            all[kept++] = (row){all[at + i].sample, all[at + i].value - typical};
        }
    }
    g_array_set_size(rows, kept);
}

/* From the steps between repeats, which a slow pair's own level does not enter. */
static double repeat_noise(const GArray *rows)
{
    g_autofree double *steps = g_new(double, rows->len);
    size_t count = 0;
    for (guint i = 1; i < rows->len; i++) {
        const row *one = &g_array_index(rows, row, i);
        if (by_pair_and_phase(one - 1, one) == 0) {
            steps[count++] = one->value - one[-1].value;
        }
    }
    return count > 0 ? lf_robust_deviation(steps, count) / G_SQRT2 : 0;
}

static lf_pair make_pair(const row *rows, size_t count, double *storage)
{
    lf_pair pair = {.from = rows->sample->group->ranks[0], .to = rows->sample->group->ranks[1]};
    for (size_t i = 0; i < count; i++) {
        storage[i] = rows[i].value;
        pair.alone.count += is_retest(&rows[i]);
    }
    pair.scan = (lf_timings){storage, (int)count - pair.alone.count};
    pair.alone.values = storage + pair.scan.count;
    gsl_sort(pair.scan.values, 1, (size_t)pair.scan.count);
    gsl_sort(pair.alone.values, 1, (size_t)pair.alone.count);
    pair.excess = fmin(lf_timings_quantile(&pair.scan, 0.5), lf_timings_quantile(&pair.alone, 0.5));
    return pair;
}

static int by_ends(const void *a, const void *b)
{
    const lf_pair *left = a;
    const lf_pair *right = b;
    return left->from != right->from ? left->from - right->from : left->to - right->to;
}

static bool has_a_reverse(const lf_probe *probe)
{
    for (guint i = 0; i < probe->pairs->len; i++) {
        lf_pair reverse = {.from = lf_probe_pair(probe, i)->to,
                           .to = lf_probe_pair(probe, i)->from};
        if (bsearch(&reverse, probe->pairs->data, probe->pairs->len, sizeof reverse, by_ends)) {
            return true;
        }
    }
    return false;
}

static void free_probe(gpointer data)
{
    lf_probe *probe = data;
    g_array_unref(probe->pairs);
    g_free(probe->storage);
    g_free(probe);
}

static void add_probe(GPtrArray *probes, const GPtrArray *samples, lf_probe kind, uint64_t least,
                      uint64_t most)
{
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(row));
    for (guint i = 0; i < samples->len; i++) {
        const lf_sample *sample = samples->pdata[i];
        if (sample->bytes >= least && sample->bytes <= most) {
            row one = {sample, log(sample->seconds)};
            g_array_append_val(rows, one);
        }
    }
    subtract_typical(&kind, rows);
    if (rows->len == 0) {
        return;
    }
    g_array_sort(rows, by_pair_and_phase);

    lf_probe *probe = g_memdup2(&kind, sizeof kind);
    probe->latency_bound = probe->bytes <= LATENCY_BOUND_BYTES;
    probe->repeat_noise = repeat_noise(rows);
    probe->pairs = g_array_new(FALSE, FALSE, sizeof(lf_pair));
    probe->storage = g_new(double, rows->len);
    for (size_t at = 0, length; at < rows->len; at += length) {
        const row *first = &g_array_index(rows, row, at);
        length = run_length(first, rows->len - at, by_pair);
        lf_pair pair = make_pair(first, length, probe->storage + at);
        probe->retested = probe->retested || pair.alone.count > 0;
        g_array_append_val(probe->pairs, pair);
    }
    probe->directed =
        (lf_op_is_point_to_point(probe->op) && probe->op != LF_OP_PINGPONG) || has_a_reverse(probe);
    g_ptr_array_add(probes, probe);
}

static void add_probes(GPtrArray *probes, const GPtrArray *samples, int tier, lf_op op)
{
    uint64_t least = UINT64_MAX;
    uint64_t most = 0;
    for (guint i = 0; i < samples->len; i++) {
        const lf_sample *sample = samples->pdata[i];
        least = MIN(least, sample->bytes);
        most = MAX(most, sample->bytes);
    }
    add_probe(probes, samples, (lf_probe){.tier = tier, .op = op, .bytes = most},
              most / SIZE_WINDOW, most);
    if (least * SIZE_WINDOW < most / SIZE_WINDOW) {
        add_probe(probes, samples, (lf_probe){.tier = tier, .op = op, .bytes = least}, least,
                  least * SIZE_WINDOW);
    }
}

static int by_tier_and_worth(const void *a, const void *b)
{
    const lf_probe *left = *(lf_probe *const *)a;
    const lf_probe *right = *(lf_probe *const *)b;
    if (left->tier != right->tier) {
        return left->tier - right->tier;
    }
    if (left->latency_bound != right->latency_bound) {
        return left->latency_bound - right->latency_bound;
    }
    /* Pairs count by direction, so a stream comes before a ping-pong of the same links. */
    int order = LF_ORDER(right->pairs->len, left->pairs->len);
    return order != 0 ? order : LF_ORDER(right->bytes, left->bytes);
}

GPtrArray *lf_collect_probes(const lf_run *run, const lf_grid *grid)
{
    lf_phase wanted = LF_PHASE_SWEEP;
    for (guint i = 0; i < run->samples->len; i++) {
        wanted = lf_run_sample(run, i)->phase == LF_PHASE_SCAN ? LF_PHASE_SCAN : wanted;
    }
    GPtrArray *samples[LF_MAX_DIMENSIONS][LF_OP_COUNT] = {{NULL}};
    for (guint i = 0; i < run->samples->len; i++) {
        lf_sample *sample = lf_run_sample(run, i);
        /* A sweep's collectives are no test of a link, but a scan may be made of them. */
        if ((lf_op_is_point_to_point(sample->op) || sample->phase == LF_PHASE_SCAN) &&
            sample->group->size == 2 &&
            (sample->phase == wanted || sample->phase == LF_PHASE_RETEST)) {
            int tier = lf_grid_tier(grid, sample->group->ranks[0], sample->group->ranks[1]);
            GPtrArray **list = &samples[tier][sample->op];
            *list = *list ? *list : g_ptr_array_new();
            g_ptr_array_add(*list, sample);
        }
    }
    GPtrArray *probes = g_ptr_array_new_with_free_func(free_probe);
    for (int tier = 0; tier < grid->dimensions; tier++) {
        for (lf_op op = 0; op < LF_OP_COUNT; op++) {
            if (samples[tier][op]) {
                add_probes(probes, samples[tier][op], tier, op);
                g_ptr_array_unref(samples[tier][op]);
            }
        }
    }
    g_ptr_array_sort(probes, by_tier_and_worth);
    return probes;
}

double lf_timings_quantile(const lf_timings *timings, double fraction)
{
    return timings->count > 0 ? timings->values[(int)(fraction * (timings->count - 1))]
                              : (double)NAN;
}

int lf_timings_above(const lf_timings *timings, double level)
{
    int above = 0;
    while (above < timings->count && timings->values[timings->count - 1 - above] > level) {
        above++;
    }
    return above;
}

const lf_timings *lf_pair_best_timings(const lf_pair *pair)
{
    return pair->alone.count > 0 ? &pair->alone : &pair->scan;
}
