#include "tests/support/noisy_fabric.h"

#include "core/stats.h"
#include "fit/fit.h"
#include "profiles/registry.h"
#include "runs/retest.h"

#include <gsl/gsl_cdf.h>

static const double LATENCY_S[] = {5.5e-6, 0.5e-6, 0.2e-6};
static const double BANDWIDTH_BYTES_PS[] = {24.5e9, 196e9, 224e9};

enum { TIERS = 3, SCAN_BYTES = 1 << 20, RETEST_REPEATS = 24, MOST_SCAN_REPEATS = 64 };

double draw_noise(GRand *random, double deviation)
{
    return exp(deviation * gsl_cdf_ugaussian_Pinv(g_rand_double_range(random, 1e-12, 1)));
}

noisy_sweep usual_sweep(void)
{
    return (noisy_sweep){.launches = 5,
                         .repeats = 5,
                         .size_step = 2,
                         .most_bytes = 64 << 20,
                         .between = 0.01,
                         .within = 0.03};
}

static double true_seconds(const noisy_sweep *sweep, int tier, const lf_sample *cell)
{
    double ranks = cell->group->size;
    double steps = cell->op == LF_OP_ALL_REDUCE ? 2 * (ranks - 1) : 1;
    double share = lf_op_is_collective(cell->op) ? MIN(steps, 2) * (ranks - 1) / ranks / 0.7 : 1;
    double transfer_s = share * (double)cell->bytes / BANDWIDTH_BYTES_PS[tier];
    bool slow = tier == sweep->slow_tier;
    transfer_s *= slow && sweep->transfer_slowdown > 0 ? sweep->transfer_slowdown : 1;
    if (slow && sweep->largest_slowdown > 0 && cell->bytes == sweep->most_bytes) {
        transfer_s *= sweep->largest_slowdown;
    }
    return (steps * LATENCY_S[tier] + transfer_s) *
           (slow && sweep->slowdown > 0 ? sweep->slowdown : 1);
}

static void add_tier(lf_run *run, const noisy_sweep *sweep, int launch, int tier, double factor,
                     GRand *random)
{
    static const lf_op ops[] = {LF_OP_PINGPONG, LF_OP_STREAM, LF_OP_ALL_REDUCE, LF_OP_ALL_TO_ALL};
    static const int strides[] = {16, 2, 1};
    g_autofree lf_group *pair = lf_group_strided(0, 2, strides[tier]);
    g_autofree lf_group *all = lf_group_strided(0, tier == 0 ? 32 : strides[tier - 1], 1);
    for (size_t i = 0; i < (sweep->only_pingpong ? 1 : G_N_ELEMENTS(ops)); i++) {
        lf_sample cell = {
            .op = ops[i], .group = lf_op_is_collective(ops[i]) ? all : pair, .launch = launch};
        for (cell.bytes = 8; cell.bytes <= sweep->most_bytes;
             cell.bytes *= (uint64_t)sweep->size_step) {
            double seconds =
                true_seconds(sweep, tier, &cell) *
                (sweep->kind == NOISE_BY_CELL ? draw_noise(random, sweep->between) : factor);
            for (int repeat = 0; repeat < sweep->repeats; repeat++) {
                cell.seconds = seconds * draw_noise(random, sweep->within);
                lf_run_add(run, &cell);
            }
        }
    }
}

lf_run *make_sweep(const noisy_sweep *sweep, GRand *random)
{
    lf_run *run = lf_run_new();
    for (int launch = 0; launch < sweep->launches; launch++) {
        double common = draw_noise(random, sweep->between);
        for (int tier = 0; tier < TIERS; tier++) {
            double factor =
                sweep->kind == NOISE_BY_TIER ? draw_noise(random, sweep->between) : common;
            add_tier(run, sweep, launch, tier, factor, random);
        }
    }
    return run;
}

lf_profile *fit_sweep(lf_run *run)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(lf_profile) base = lf_profile_open_base(LF_DEFAULT_PROFILE, &error);
    const lf_fit_settings settings = {.allow_fast = true};
    lf_profile *profile = base ? lf_fit(run, base, &settings, &error) : NULL;
    if (!profile) {
        g_error("%s", error->message);
    }
    return profile;
}

lf_drift *drift_between(const noisy_sweep *baseline, const noisy_sweep *current, GRand *random)
{
    g_autoptr(lf_run) first = make_sweep(baseline, random);
    g_autoptr(lf_run) second = make_sweep(current, random);
    g_autoptr(lf_profile) before = fit_sweep(first);
    g_autoptr(lf_profile) after = fit_sweep(second);
    return lf_drift_compare(before, after, &LF_DRIFT_DEFAULTS);
}

two_runs measure_twice(noisy_sweep sweep)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    lf_run *baseline = make_sweep(&sweep, random);
    return (two_runs){baseline, make_sweep(&sweep, random)};
}

lf_drift *compare_with(two_runs runs, lf_drift_settings settings)
{
    g_autoptr(lf_profile) before = fit_sweep(runs.baseline);
    g_autoptr(lf_profile) after = fit_sweep(runs.current);
    lf_run_free(runs.baseline);
    lf_run_free(runs.current);
    return lf_drift_compare(before, after, &settings);
}

noisy_scan usual_scan(void)
{
    return (noisy_scan){.grid = "2x8x2",
                        .op = LF_OP_STREAM,
                        .repeats = 12,
                        .retest = true,
                        .within = 0.03,
                        .of_link = 0.01};
}

planted_fault slow_port(int rank, int tier, double slowdown)
{
    return (planted_fault){rank, rank, 0, ANY_RANK, tier, LF_BOTH_WAYS, slowdown, 0, false};
}

planted_fault slow_link(int rank, int peer, double slowdown)
{
    return (planted_fault){rank, rank, peer, peer, -1, LF_BOTH_WAYS, slowdown, 0, false};
}

typedef struct {
    const noisy_scan *scan;
    lf_grid grid;
    lf_run *run;
    GRand *random;
    double *factors; /* [rank * ranks + peer], the same both ways */
} scanner;

static bool leads(const planted_fault *fault, int from, int to)
{
    return from >= fault->first && from <= fault->last && to >= fault->peer_first &&
           to <= fault->peer_last;
}

static double time_once(const scanner *bed, int from, int to, lf_phase phase)
{
    int tier = lf_grid_tier(&bed->grid, from, to);
    double seconds = SCAN_BYTES / BANDWIDTH_BYTES_PS[MIN(tier, TIERS - 1)] *
                     bed->factors[from * lf_grid_ranks(&bed->grid) + to] *
                     draw_noise(bed->random, bed->scan->within);
    for (const planted_fault *fault = bed->scan->faults; fault->slowdown > 0; fault++) {
        bool on_path = (fault->direction != LF_RECEIVING && leads(fault, from, to)) ||
                       (fault->direction != LF_SENDING && leads(fault, to, from));
        bool now = (fault->share == 0 || g_rand_double(bed->random) < fault->share) &&
                   !(fault->only_together && phase == LF_PHASE_RETEST);
        if (on_path && now && (fault->tier < 0 || fault->tier == tier)) {
            seconds *= fault->slowdown;
        }
    }
    bool stray = g_rand_double(bed->random) < bed->scan->outliers;
    return stray ? seconds * g_rand_double_range(bed->random, 2, 10) : seconds;
}

static lf_scanned_pair time_pair(const scanner *bed, int from, int to, lf_phase phase, int repeats)
{
    g_autofree lf_group *pair = lf_group_new((const int[]){from, to}, 2);
    lf_sample sample = {.op = bed->scan->op, .group = pair, .bytes = SCAN_BYTES, .phase = phase};
    double times[MOST_SCAN_REPEATS];
    for (int i = 0; i < repeats; i++) {
        times[i] = sample.seconds = time_once(bed, from, to, phase);
        lf_run_add(bed->run, &sample);
    }
    return (lf_scanned_pair){from, to, lf_median(times, (size_t)repeats),
                             lf_quantile(times, (size_t)repeats, 1)};
}

static double *draw_factors(const noisy_scan *scan, int ranks, GRand *random)
{
    double *factors = g_new(double, (gsize)(ranks * ranks));
    for (int rank = 0; rank < ranks; rank++) {
        double *port = &factors[rank * ranks + rank];
        *port = draw_noise(random, scan->of_port);
        for (int peer = 0; peer < rank; peer++) {
            factors[rank * ranks + peer] = factors[peer * ranks + rank] =
                *port * factors[peer * ranks + peer] * draw_noise(random, scan->of_link);
        }
    }
    return factors;
}

lf_links *judge_scan(const noisy_scan *scan, GRand *random)
{
    g_autoptr(lf_run) run = lf_run_new();
    scanner bed = {.scan = scan, .run = run, .random = random};
    if (!lf_grid_parse(scan->grid, &bed.grid, NULL) || scan->repeats > MOST_SCAN_REPEATS) {
        g_error("no such scan");
    }
    int ranks = lf_grid_ranks(&bed.grid);
    g_autofree double *factors = draw_factors(scan, ranks, random);
    bed.factors = factors;
    g_autoptr(GArray) pairs = g_array_new(FALSE, FALSE, sizeof(lf_scanned_pair));
    for (int from = 0; from < ranks; from++) {
        for (int to = scan->op == LF_OP_PINGPONG ? from : 0; to < ranks; to++) {
            if (to != from) {
                lf_scanned_pair timed = time_pair(
                    &bed, from, to, scan->retest ? LF_PHASE_SCAN : LF_PHASE_SWEEP, scan->repeats);
                g_array_append_val(pairs, timed);
            }
        }
    }
    g_autoptr(GArray) again = lf_choose_retests(
        &bed.grid, &g_array_index(pairs, lf_scanned_pair, 0), scan->retest ? pairs->len : 0);
    for (guint i = 0; i < again->len; i++) {
        const lf_scanned_pair *pair = &g_array_index(again, lf_scanned_pair, i);
        time_pair(&bed, pair->from, pair->to, LF_PHASE_RETEST, RETEST_REPEATS);
    }
    return lf_links_judge(run, &bed.grid, LF_LINKS_THRESHOLD, NULL);
}
