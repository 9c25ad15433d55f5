#include "fit/kernels/held_out.h"

#include "core/stats.h"
#include "sim/kernels/correction.h"

#include <math.h>

enum {
    FOLDS = 4,
    LEAST_SHAPES = 10, /* for a 90th percentile */
};

/* Of the predicted time to the measured one. */
typedef struct {
    double formula;
    double corrected;
} ratios;

/* The name of the kernel with the dimensions that a model fixes. */
static char *weights_of(const lf_timed_case *timed)
{
    static const lf_dim of_batch[] = {LF_DIM_M,      LF_DIM_BATCH, LF_DIM_QUERY,  LF_DIM_CONTEXT,
                                      LF_DIM_TOKENS, LF_DIM_ROWS,  LF_DIM_ACTIVE, LF_DIM_COLD};
    lf_kernel_shape shape = timed->point.kernel.shape;
    for (size_t i = 0; i < G_N_ELEMENTS(of_batch); i++) {
        shape.of[of_batch[i]] = 0;
    }
    return lf_kernel_shape_format(&shape);
}

/* Each operation deals its shapes out in turn. A probe is in no fold. */
static int *deal_folds(const GPtrArray *cases)
{
    g_autoptr(GHashTable) fold_of = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    int dealt[LF_OP_COUNT] = {0};
    int *folds = g_new(int, cases->len);
    for (guint i = 0; i < cases->len; i++) {
        const lf_timed_case *timed = cases->pdata[i];
        folds[i] = FOLDS;
        if (timed->has_shape) {
            char *weights = weights_of(timed);
            const int *known = g_hash_table_lookup(fold_of, weights);
            folds[i] = known ? *known : dealt[timed->point.kernel.op]++ % FOLDS;
            g_hash_table_insert(fold_of, weights, &folds[i]);
        }
    }
    return folds;
}

static void test_fold(const GPtrArray *cases, const int *folds, int fold, const lf_term_fit *fit,
                      ratios *found)
{
    g_autoptr(GPtrArray) seen = g_ptr_array_new();
    for (guint i = 0; i < cases->len; i++) {
        if (folds[i] != fold) {
            g_ptr_array_add(seen, cases->pdata[i]);
        }
    }
    lf_kernel_rates rates = lf_refit_terms(seen, fit);
    g_autoptr(GArray) points = g_array_new(false, false, sizeof(lf_kernel_point));
    for (guint i = 0; i < seen->len; i++) {
        const lf_timed_case *timed = seen->pdata[i];
        lf_kernel_point point = timed->point;
        point.formula_s = lf_case_formula_seconds(timed, &rates);
        g_array_append_vals(points, &point, timed->has_shape ? 1 : 0);
    }
    g_autoptr(lf_measured_shapes) shapes = lf_measured_shapes_new(points);
    for (guint i = 0; i < cases->len; i++) {
        const lf_timed_case *timed = cases->pdata[i];
        lf_kernel_call call = lf_call_of_work(&timed->work);
        if (folds[i] == fold) {
            found[i].formula = lf_case_formula_seconds(timed, &rates) / timed->point.seconds;
            found[i].corrected =
                found[i].formula *
                lf_correct_kernel(shapes, timed->point.kernel.op, &call, timed->work.setting)
                    .factor;
        }
    }
}

static void summarise(const GPtrArray *cases, const ratios *found, lf_op op,
                      lf_kernel_errors *errors)
{
    g_autofree double *formula = g_new(double, cases->len);
    g_autofree double *corrected = g_new(double, cases->len);
    size_t count = 0;
    for (guint i = 0; i < cases->len; i++) {
        const lf_timed_case *timed = cases->pdata[i];
        if (timed->has_shape && timed->point.kernel.op == op) {
            formula[count] = fabs(log(found[i].formula));
            corrected[count++] = fabs(found[i].corrected - 1);
        }
    }
    if (count >= LEAST_SHAPES) {
        *errors = (lf_kernel_errors){.shapes = (int)count,
                                     .median = lf_median(corrected, count),
                                     .p90 = lf_quantile(corrected, count, 0.9),
                                     .formula_p95 = lf_quantile(formula, count, 0.95)};
    }
}

void lf_hold_out_kernels(const GPtrArray *cases, const lf_term_fit *fit, lf_kernel_errors *errors)
{
    g_autofree int *folds = deal_folds(cases);
    g_autofree ratios *found = g_new0(ratios, cases->len);
    for (int fold = 0; fold < FOLDS; fold++) {
        test_fold(cases, folds, fold, fit, found);
    }
    for (lf_op op = 0; op < LF_OP_COUNT; op++) {
        summarise(cases, found, op, &errors[op]);
    }
}
