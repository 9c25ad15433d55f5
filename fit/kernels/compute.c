/* The roofline is solved for one figure at a time, each from the rows that it dominates and with
 * the figures before it in place: the launch costs, then memory, then compute. A launch's own
 * value is the geometric mean over its cases, and a case counts by its median. */
#include "fit/kernels/compute.h"

#include "core/stats.h"
#include "profiles/calibration.h"
#include "sim/kernels/kernel.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

static const double CONFIDENCE = 0.95;
/* A term shows in a timing only where it is this many times the other terms. */
static const double DOMINANCE = 2;
/* Less may be served from the L2 cache, which is 192 MiB on an Atlas A3 die. */
static const double LEAST_MEMORY_BYTES = 512.0 * 1024 * 1024;
/* Cases further apart than this are badly described by one efficiency. */
static const double WIDEST_PLAIN_SPREAD = 1.15;
/* A datasheet's peak is rounded, and a device may boost a little past it. */
static const double HIGHEST_PLAIN_EFFICIENCY = 1.02;

enum { MATRIX_LAUNCH, VECTOR_LAUNCH };
static const char *const launch_kinds[] = {"mma", "gp", NULL};

typedef struct {
    const lf_sample *sample;
    int kind;         /* of matmul an lf_dtype, and of launch an index of launch_kinds */
    double log_value; /* of the figure that would make this row come out exactly */
} row;

/* The figure that one row implies, or NaN where it does not show it. */
typedef double solver(const lf_profile *profile, const row *probe);

static bool read_kind(const lf_sample *sample, int *kind, GError **error)
{
    if (sample->op == LF_OP_MEMORY) {
        return true;
    }
    bool is_matmul = sample->op == LF_OP_MATMUL;
    *kind = sample->variant
                ? lf_find_name(is_matmul ? lf_dtype_names : launch_kinds, sample->variant)
                : -1;
    if (*kind >= 0 && (!is_matmul || sample->flops > 0)) {
        return true;
    }
    return lf_refuse_at(error, sample->file ? sample->file : "the run", sample->line, "%s",
                        is_matmul ? "a matmul row needs its flops, and its data type as the "
                                    "variant: fp16, bf16, int8, fp32, fp8 or fp4"
                                  : "a launch row needs the variant mma or gp");
}

static GArray *read_rows(const lf_run *run, GError **error)
{
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(row));
    for (size_t i = 0; i < run->samples->len; i++) {
        row probe = {.sample = lf_run_sample(run, i)};
        if (!lf_op_is_compute(probe.sample->op) || probe.sample->shape) {
            continue;
        }
        if (!read_kind(probe.sample, &probe.kind, error)) {
            return NULL;
        }
        g_array_append_val(rows, probe);
    }
    return g_steal_pointer(&rows);
}

static lf_work_time predict(const lf_profile *profile, const row *probe)
{
    lf_kernel_rates rates = lf_kernel_rates_of(profile, LF_LEAN_NONE);
    lf_work work = {.bytes = (double)probe->sample->bytes};
    if (probe->sample->op == LF_OP_MATMUL) {
        work.matrix_ops = probe->sample->flops;
        work.matrix_dtype = (lf_dtype)probe->kind;
    }
    return lf_roofline_time(&rates, &work);
}

static double solve_launch(const lf_profile *profile, const row *probe, int kind)
{
    if (probe->sample->op != LF_OP_LAUNCH || probe->kind != kind) {
        return NAN;
    }
    double memory_s = predict(profile, probe).memory_s;
    double fixed_s = probe->sample->seconds - memory_s;
    return fixed_s > DOMINANCE * memory_s ? fixed_s : NAN;
}

static double solve_matrix_launch(const lf_profile *profile, const row *probe)
{
    return solve_launch(profile, probe, MATRIX_LAUNCH);
}

static double solve_vector_launch(const lf_profile *profile, const row *probe)
{
    return solve_launch(profile, probe, VECTOR_LAUNCH);
}

static double solve_memory(const lf_profile *profile, const row *probe)
{
    if (probe->sample->op != LF_OP_MEMORY || (double)probe->sample->bytes < LEAST_MEMORY_BYTES) {
        return NAN;
    }
    lf_work_time time = predict(profile, probe);
    double busy_s = probe->sample->seconds - time.fixed_s;
    return busy_s > DOMINANCE * time.fixed_s
               ? profile->memory_efficiency.estimate.value * time.memory_s / busy_s
               : NAN;
}

static double solve_compute(const lf_profile *profile, const row *probe)
{
    if (probe->sample->op != LF_OP_MATMUL || profile->mma_ops[probe->kind] <= 0) {
        return NAN;
    }
    lf_work_time time = predict(profile, probe);
    double busy_s = probe->sample->seconds - time.fixed_s;
    /* The shape decides, not the timing: one slow sample of a memory-bound shape shows nothing. */
    bool dominates = time.arithmetic_s > DOMINANCE * fmax(time.memory_s, time.fixed_s);
    return dominates && busy_s > 0
               ? profile->compute_efficiency.estimate.value * time.arithmetic_s / busy_s
               : NAN;
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int by_launch(gconstpointer a, gconstpointer b)
{
    return ORDER(((const row *)a)->sample->launch, ((const row *)b)->sample->launch);
}

static int by_case(gconstpointer first, gconstpointer second)
{
    const row *a = first;
    const row *b = second;
    if (a->kind != b->kind) {
        return ORDER(a->kind, b->kind);
    }
    return a->sample->bytes != b->sample->bytes ? ORDER(a->sample->bytes, b->sample->bytes)
                                                : ORDER(a->sample->flops, b->sample->flops);
}

static int by_launch_and_case(gconstpointer a, gconstpointer b)
{
    return by_launch(a, b) ? by_launch(a, b) : by_case(a, b);
}

static double *log_values(const GArray *rows)
{
    double *values = g_new(double, rows->len);
    for (guint i = 0; i < rows->len; i++) {
        values[i] = g_array_index(rows, row, i).log_value;
    }
    return values;
}

static double mean(double *values, size_t count)
{
    return gsl_stats_mean(values, 1, count);
}

/* One row for each set of rows that `order` holds equal. */
static GArray *summarise(GArray *rows, GCompareFunc order, double (*summary)(double *, size_t))
{
    g_array_sort(rows, order);
    g_autofree double *values = log_values(rows);
    GArray *summaries = g_array_new(FALSE, FALSE, sizeof(row));
    for (guint first = 0, end = 0; first < rows->len; first = end) {
        row merged = g_array_index(rows, row, first);
        while (end < rows->len && order(&merged, &g_array_index(rows, row, end)) == 0) {
            end++;
        }
        merged.log_value = summary(values + first, end - first);
        g_array_append_val(summaries, merged);
    }
    return summaries;
}

static GArray *solve_rows(const GArray *rows, const lf_profile *profile, solver *solve)
{
    GArray *solved = g_array_new(FALSE, FALSE, sizeof(row));
    for (guint i = 0; i < rows->len; i++) {
        row probe = g_array_index(rows, row, i);
        probe.log_value = log(solve(profile, &probe));
        if (isfinite(probe.log_value)) {
            g_array_append_val(solved, probe);
        }
    }
    return solved;
}

/* False where no row shows the figure. */
static bool fit_parameter(const GArray *rows, lf_profile *profile, solver *solve,
                          lf_parameter *parameter)
{
    g_autoptr(GArray) solved = solve_rows(rows, profile, solve);
    if (solved->len == 0) {
        return false;
    }
    g_autoptr(GArray) cases = summarise(solved, by_launch_and_case, lf_median);
    g_autoptr(GArray) launches = summarise(cases, by_launch, mean);
    g_autofree double *launch_values = log_values(launches);
    g_autofree double *row_values = log_values(solved);

    double half = lf_mean_half_width(launch_values, launches->len, CONFIDENCE);
    if (launches->len == 1) {
        half = lf_mean_half_width(row_values, solved->len, CONFIDENCE);
        lf_note(profile->calibration->advice,
                "The compute probes come from one launch, so their intervals leave out how runs "
                "differ: measure five launches.");
    }
    parameter->estimate.value = exp(mean(launch_values, launches->len));
    parameter->estimate.low = parameter->estimate.value * exp(-half);
    parameter->estimate.high = parameter->estimate.value * exp(half);
    parameter->source = LF_SOURCE_MEASURED;
    return true;
}

static void warn_of_spread(const GArray *rows, const lf_profile *profile)
{
    g_autoptr(GArray) solved = solve_rows(rows, profile, solve_compute);
    g_autoptr(GArray) cases = summarise(solved, by_case, lf_median);
    g_autofree double *values = log_values(cases);
    size_t worst = 0;
    size_t best = 0;
    gsl_stats_minmax_index(&worst, &best, values, 1, cases->len);
    if (exp(values[best] - values[worst]) > WIDEST_PLAIN_SPREAD) {
        const row *slow = &g_array_index(cases, row, worst);
        const row *fast = &g_array_index(cases, row, best);
        lf_note(profile->calibration->warnings,
                "one compute efficiency stands for products that range from %.2f (%s, %.3g "
                "operations) to %.2f (%s, %.3g operations); its interval leaves that range out",
                exp(values[worst]), lf_dtype_names[slow->kind], slow->sample->flops,
                exp(values[best]), lf_dtype_names[fast->kind], fast->sample->flops);
    }
}

static void warn_above_peak(const lf_profile *profile, const char *what,
                            const lf_parameter *efficiency)
{
    if (efficiency->estimate.value > HIGHEST_PLAIN_EFFICIENCY && !profile->stand_in) {
        lf_note(profile->calibration->warnings,
                "%s efficiency is %.2f, above the peak of %s: the device is probably a faster "
                "model, which needs its own --device",
                what, efficiency->estimate.value, profile->name);
    }
}

static void fit_parameters(const GArray *rows, lf_profile *profile)
{
    GPtrArray *advice = profile->calibration->advice;
    if (!fit_parameter(rows, profile, solve_matrix_launch, &profile->mma_op_cost_s)) {
        lf_note(advice, "The matrix launch cost was not measured: time launch, variant mma.");
    }
    if (!fit_parameter(rows, profile, solve_vector_launch, &profile->gp_op_cost_s)) {
        lf_note(advice, "The vector launch cost was not measured: time launch, variant gp.");
    }
    if (fit_parameter(rows, profile, solve_memory, &profile->memory_efficiency)) {
        warn_above_peak(profile, "memory", &profile->memory_efficiency);
    } else {
        lf_note(advice,
                "Memory efficiency was not measured: time memory on %s or more, past the cache.",
                lf_format_bytes(LEAST_MEMORY_BYTES).text);
    }
    if (fit_parameter(rows, profile, solve_compute, &profile->compute_efficiency)) {
        warn_above_peak(profile, "compute", &profile->compute_efficiency);
        warn_of_spread(rows, profile);
        lf_note(advice,
                "Compute efficiency is that of large matrix products, and a model's other "
                "operators reach less: check it against serving results with `linkfit validate`.");
    } else {
        lf_note(advice, "Compute efficiency was not measured: time matmul on matrices with sides "
                        "of 4096 or more, in a type that the profile has.");
    }
}

bool lf_fit_compute(const lf_run *run, lf_profile *profile, GError **error)
{
    g_autoptr(GArray) rows = read_rows(run, error);
    if (!rows) {
        return false;
    }
    bool has_peaks = lf_profile_has_compute(profile);
    if (has_peaks && rows->len > 0) {
        fit_parameters(rows, profile);
    } else if (has_peaks) {
        lf_note(profile->calibration->advice,
                "Compute, memory and launch costs were not measured: run the bench with HCCL or "
                "NCCL, or fit them to serving results with `linkfit validate --fit`.");
    } else if (rows->len > 0) {
        lf_note(profile->calibration->advice,
                "The compute probes were left out, since a profile of links alone has no peaks to "
                "compare them with: fit with --device.");
    }
    return true;
}
