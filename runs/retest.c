#include "runs/retest.h"

#include "core/stats.h"

#include <math.h>

/* A pair stands out when it is this much slower than its tier, and beyond the tier's scatter. */
#define LEAST_EXCESS 0.04
#define LEAST_DEVIATIONS 3.0
/* One timing this far above the pair's own median may be a link that is slow now and then. */
#define LATE_FACTOR 1.25

enum {
    /* With two peers each way, a slow port is the one thing that its slow controls share. */
    CONTROLS_PER_PORT = 2,
    /* A slow port is known from a few of its pairs, and must not crowd out other suspects. */
    MOST_SUSPECTS_AT_A_PORT = 8,
};

typedef struct {
    lf_scanned_pair pair;
    double excess;
    bool chosen;
} candidate;

static int by_falling_excess(const void *a, const void *b)
{
    return LF_ORDER(((const candidate *)b)->excess, ((const candidate *)a)->excess);
}

static void choose(candidate *one, GArray *chosen)
{
    if (!one->chosen) {
        one->chosen = true;
        g_array_append_val(chosen, one->pair);
    }
}

/* The worst first, and at most one for each rank of the grid. */
static void choose_above(GArray *tier, double least, int ranks, GArray *chosen)
{
    g_autofree int *at_port = g_new0(int, (gsize)ranks);
    guint most = chosen->len + (guint)ranks;
    g_array_sort(tier, by_falling_excess);
    for (guint i = 0; i < tier->len && chosen->len < most; i++) {
        candidate *one = &g_array_index(tier, candidate, i);
        int *from = &at_port[one->pair.from];
        int *to = &at_port[one->pair.to];
        if (one->excess > least && MAX(*from, *to) < MOST_SUSPECTS_AT_A_PORT) {
            choose(one, chosen);
            ++*from;
            ++*to;
        }
    }
}

static void choose_slow(GArray *tier, int ranks, GArray *chosen)
{
    g_autofree double *logs = g_new(double, tier->len);
    for (guint i = 0; i < tier->len; i++) {
        candidate *one = &g_array_index(tier, candidate, i);
        logs[i] = one->excess = log(one->pair.median_s);
    }
    double margin = fmax(LEAST_EXCESS, LEAST_DEVIATIONS * lf_robust_deviation(logs, tier->len));
    choose_above(tier, lf_median(logs, tier->len) + margin, ranks, chosen);
}

static void choose_late(GArray *tier, int ranks, GArray *chosen)
{
    for (guint i = 0; i < tier->len; i++) {
        candidate *one = &g_array_index(tier, candidate, i);
        one->excess = one->pair.slowest_s / one->pair.median_s;
    }
    choose_above(tier, LATE_FACTOR, ranks, chosen);
}

/* Controls must not depend on their times or on the scan's schedule, so they are drawn at random;
 * the seed is fixed, so that a scan can be repeated. */
static void shuffle(GArray *tier)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (guint i = 0; i < tier->len; i++) {
        g_array_index(tier, candidate, i).excess = g_rand_double(random);
    }
    g_array_sort(tier, by_falling_excess);
}

static void choose_controls(GArray *tier, int ranks, GArray *chosen)
{
    g_autofree int *sent = g_new0(int, (gsize)ranks);
    g_autofree int *received = g_new0(int, (gsize)ranks);
    shuffle(tier);
    /* First the pairs that serve two ports at once, then whatever a port still lacks. */
    for (int served = 2; served >= 1; served--) {
        for (guint i = 0; i < tier->len; i++) {
            candidate *one = &g_array_index(tier, candidate, i);
            int *from = &sent[one->pair.from];
            int *to = &received[one->pair.to];
            if (!one->chosen && (*from < CONTROLS_PER_PORT) + (*to < CONTROLS_PER_PORT) >= served) {
                choose(one, chosen);
                ++*from;
                ++*to;
            }
        }
    }
}

GArray *lf_choose_retests(const lf_grid *grid, const lf_scanned_pair *pairs, size_t count)
{
    GArray *chosen = g_array_new(FALSE, FALSE, sizeof(lf_scanned_pair));
    g_autoptr(GArray) controls = g_array_new(FALSE, FALSE, sizeof(lf_scanned_pair));
    int ranks = lf_grid_ranks(grid);
    for (int dimension = 0; dimension < grid->dimensions; dimension++) {
        g_autoptr(GArray) tier = g_array_new(FALSE, FALSE, sizeof(candidate));
        for (size_t i = 0; i < count; i++) {
            if (pairs[i].median_s > 0 &&
                lf_grid_tier(grid, pairs[i].from, pairs[i].to) == dimension) {
                candidate one = {.pair = pairs[i]};
                g_array_append_val(tier, one);
            }
        }
        if (tier->len > 0) {
            choose_slow(tier, ranks, chosen);
            choose_late(tier, ranks, chosen);
            choose_controls(tier, ranks, controls);
        }
    }
    return g_array_append_vals(chosen, controls->data, controls->len);
}
