/* A case's time is the geometric mean, over the launches, of each launch's median. */
#include "fit/kernels/cases.h"

#include "core/stats.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

static const double CONFIDENCE = 0.95;
/* Taken for a kernel that was timed once: repeats of a shape in the public Atlas A3 timings mostly
 * agree within this. */
static const double SINGLE_TIMING_UNCERTAINTY = 0.05;

/* A run keeps equal texts and groups as one pointer. Any die stands for all, but a fused kernel
 * depends on its ranks. */
static const lf_group *group_that_matters(const lf_sample *row)
{
    return lf_ops[row->op].fused || row->op == LF_OP_FUSED_EXPERTS ? row->group : NULL;
}

static guint hash_case(gconstpointer key)
{
    const lf_sample *row = key;
    return g_direct_hash(row->shape) ^ g_int64_hash(&row->bytes) ^ g_double_hash(&row->flops);
}

static gboolean same_case(gconstpointer first, gconstpointer second)
{
    const lf_sample *a = first;
    const lf_sample *b = second;
    return a->op == b->op && a->variant == b->variant && a->shape == b->shape &&
           a->bytes == b->bytes && a->flops == b->flops && a->mode == b->mode &&
           group_that_matters(a) == group_that_matters(b);
}

/* For each case an array of its rows. */
static GPtrArray *group_rows(const lf_run *run)
{
    GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) known = g_hash_table_new(hash_case, same_case);
    for (size_t i = 0; i < run->samples->len; i++) {
        lf_sample *row = lf_run_sample(run, i);
        if (!lf_op_is_compute(row->op) && !(lf_ops[row->op].fused && row->shape)) {
            continue;
        }
        GPtrArray *rows = g_hash_table_lookup(known, row);
        if (!rows) {
            rows = g_ptr_array_new();
            g_ptr_array_add(groups, rows);
            g_hash_table_insert(known, row, rows);
        }
        g_ptr_array_add(rows, row);
    }
    return groups;
}

static bool describe_probe(const lf_sample *row, lf_kernel_work *work, GError **error)
{
    *work = (lf_kernel_work){.kind = LF_KERNEL_COMPOUND, .part_count = 1};
    lf_work *part = &work->parts[0];
    *part = (lf_work){
        .name = lf_op_names[row->op], .bytes = (double)row->bytes, .matrix_dtype = LF_DTYPE_FP16};
    const char *variant = row->variant ? row->variant : "";
    if (row->op == LF_OP_LAUNCH) {
        /* A single operation is enough to start the matrix cores. */
        part->matrix_ops = g_str_equal(variant, "mma") ? 1 : 0;
        return part->matrix_ops > 0 || g_str_equal(variant, "gp") ||
               lf_refuse(error, "a launch row needs the variant mma or gp");
    }
    if (row->op == LF_OP_MATMUL) {
        int dtype = lf_find_name(lf_dtype_names, variant);
        part->matrix_dtype = (lf_dtype)MAX(dtype, 0);
        part->matrix_ops = row->flops;
        return (dtype >= 0 && row->flops > 0) ||
               lf_refuse(error, "a matmul row needs a shape, or else its flops and one of the "
                                "variants fp16, bf16, int8, fp32, fp8 and fp4");
    }
    return true;
}

static bool describe(lf_timed_case *timed, GError **error)
{
    const lf_sample *row = timed->first_row;
    timed->point.mode = row->mode;
    timed->has_shape = lf_op_is_kernel(row->op) && (row->shape || row->op != LF_OP_MATMUL);
    if (!timed->has_shape) {
        return describe_probe(row, &timed->work, error);
    }
    if (!lf_kernel_case_parse(row->op, row->variant, row->shape, (double)row->bytes,
                              &timed->point.kernel, error)) {
        return false;
    }
    timed->work = lf_work_of_case(&timed->point.kernel, row->mode);
    return true;
}

static int by_launch(gconstpointer a, gconstpointer b)
{
    int first = (*(const lf_sample *const *)a)->launch;
    int second = (*(const lf_sample *const *)b)->launch;
    return (first > second) - (first < second);
}

/* How far a launch's cases lie from their means, in logarithm. */
typedef struct {
    double sum;
    int cases;
} launch_level;

static void pool(GPtrArray *rows, lf_kernel_point *point, GArray *levels)
{
    g_ptr_array_sort(rows, by_launch);
    const lf_sample *const *sorted = (const lf_sample *const *)rows->pdata;
    g_autofree double *logs = g_new(double, rows->len);
    g_autofree double *medians = g_new(double, rows->len);
    g_autofree guint *launch_of = g_new(guint, rows->len);
    guint launches = 0;
    for (guint first = 0, end = 0; first < rows->len; first = end) {
        for (; end < rows->len && sorted[end]->launch == sorted[first]->launch; end++) {
            logs[end] = log(sorted[end]->seconds);
        }
        launch_of[launches] = (guint)sorted[first]->launch;
        medians[launches++] = lf_median(logs + first, end - first);
    }
    double mean = gsl_stats_mean(medians, 1, launches);
    double half = launches > 1 ? lf_mean_half_width(medians, launches, CONFIDENCE)
                               : lf_mean_half_width(logs, rows->len, CONFIDENCE);
    point->seconds = exp(mean);
    /* Two timings that differ give a t interval of many times their distance. */
    double range = gsl_stats_max(logs, 1, rows->len) - gsl_stats_min(logs, 1, rows->len);
    point->uncertainty =
        isnan(half) ? SINGLE_TIMING_UNCERTAINTY : MIN(half, range + SINGLE_TIMING_UNCERTAINTY);
    for (guint i = 0; launches > 1 && i < launches; i++) {
        g_array_set_size(levels, MAX(levels->len, launch_of[i] + 1));
        g_array_index(levels, launch_level, launch_of[i]).sum += medians[i] - mean;
        g_array_index(levels, launch_level, launch_of[i]).cases++;
    }
}

static double uncertainty_of_levels(const GArray *levels)
{
    g_autofree double *means = g_new(double, levels->len);
    size_t count = 0;
    for (guint i = 0; i < levels->len; i++) {
        const launch_level *level = &g_array_index(levels, launch_level, i);
        if (level->cases > 0) {
            means[count++] = level->sum / level->cases;
        }
    }
    return lf_mean_half_width(means, count, CONFIDENCE);
}

bool lf_gather_kernel_cases(const lf_run *run, lf_timed_cases *cases, GError **error)
{
    g_autoptr(GPtrArray) groups = group_rows(run);
    g_autoptr(GArray) levels = g_array_new(false, true, sizeof(launch_level));
    cases->cases = g_ptr_array_new_with_free_func(g_free);
    if (groups->len > LF_MAX_KERNEL_POINTS) {
        return lf_refuse(error, "the run times %u different kernels, and a fit takes at most %d",
                         groups->len, LF_MAX_KERNEL_POINTS);
    }
    for (guint i = 0; i < groups->len; i++) {
        GPtrArray *rows = groups->pdata[i];
        const lf_sample *row = rows->pdata[0];
        lf_timed_case *timed = g_new0(lf_timed_case, 1);
        g_ptr_array_add(cases->cases, timed);
        timed->first_row = row;
        g_autoptr(GError) cause = NULL;
        if (!describe(timed, &cause)) {
            return lf_refuse_at(error, row->file ? row->file : "the run", row->line, "%s",
                                cause->message);
        }
        pool(rows, &timed->point, levels);
    }
    cases->launch_uncertainty = uncertainty_of_levels(levels);
    return true;
}

double lf_case_formula_seconds(const lf_timed_case *timed, const lf_kernel_rates *rates)
{
    lf_kernel_call call = lf_call_of_work(&timed->work);
    return lf_kernel_seconds(rates, &call, timed->work.setting);
}

lf_work_time lf_probe_time(const lf_timed_case *timed, const lf_kernel_rates *rates)
{
    lf_kernel_call call = lf_call_of_work(&timed->work);
    return timed->has_shape ? (lf_work_time){0}
                            : lf_part_time(rates, &call, timed->work.setting, 0);
}

void lf_timed_cases_clear(lf_timed_cases *cases)
{
    g_clear_pointer(&cases->cases, g_ptr_array_unref);
}
