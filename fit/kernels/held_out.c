#include "fit/kernels/held_out.h"

#include "core/stats.h"
#include "sim/kernels/correction.h"

#include <math.h>

enum {
    FOLDS = 4,
    LEAST_SHAPES = 10, /* for a 90th percentile */
};

typedef struct {
    GArray *corrected; /* relative errors */
    GArray *formula;   /* in logarithm */
} op_errors;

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

static GArray *points_of(const GPtrArray *cases, const lf_kernel_rates *rates)
{
    GArray *points = g_array_new(false, false, sizeof(lf_kernel_point));
    for (guint i = 0; i < cases->len; i++) {
        const lf_timed_case *timed = cases->pdata[i];
        if (timed->has_shape) {
            lf_kernel_point point = timed->point;
            point.formula_s = lf_case_formula_seconds(timed, rates);
            g_array_append_val(points, point);
        }
    }
    return points;
}

static void test_on(const GPtrArray *unseen, const GPtrArray *seen, const lf_term_fit *fit,
                    op_errors *errors)
{
    lf_kernel_rates rates = lf_refit_terms(seen, fit);
    g_autoptr(GArray) points = points_of(seen, &rates);
    g_autoptr(lf_measured_shapes) shapes = lf_measured_shapes_new(points);
    for (guint i = 0; i < unseen->len; i++) {
        const lf_timed_case *timed = unseen->pdata[i];
        lf_op op = timed->point.kernel.op;
        lf_kernel_call call = lf_call_of_work(&timed->work);
        double ratio = lf_case_formula_seconds(timed, &rates) / timed->point.seconds;
        double formula = fabs(log(ratio));
        double corrected =
            fabs(ratio * lf_correct_kernel(shapes, op, &call, timed->work.setting).factor - 1);
        g_array_append_val(errors[op].formula, formula);
        g_array_append_val(errors[op].corrected, corrected);
    }
}

static double quantile(GArray *errors, double fraction)
{
    return lf_quantile(&g_array_index(errors, double, 0), errors->len, fraction);
}

void lf_hold_out_kernels(const GPtrArray *cases, const lf_term_fit *fit, lf_kernel_errors *errors)
{
    op_errors found[LF_OP_COUNT];
    for (int op = 0; op < LF_OP_COUNT; op++) {
        found[op] = (op_errors){g_array_new(false, false, sizeof(double)),
                                g_array_new(false, false, sizeof(double))};
    }
    g_autofree int *folds = deal_folds(cases);
    for (int fold = 0; fold < FOLDS; fold++) {
        g_autoptr(GPtrArray) seen = g_ptr_array_new();
        g_autoptr(GPtrArray) unseen = g_ptr_array_new();
        for (guint i = 0; i < cases->len; i++) {
            g_ptr_array_add(folds[i] == fold ? unseen : seen, cases->pdata[i]);
        }
        if (unseen->len > 0) {
            test_on(unseen, seen, fit, found);
        }
    }
    for (int op = 0; op < LF_OP_COUNT; op++) {
        if (found[op].formula->len >= LEAST_SHAPES) {
            errors[op] = (lf_kernel_errors){.shapes = (int)found[op].formula->len,
                                            .median = quantile(found[op].corrected, 0.5),
                                            .p90 = quantile(found[op].corrected, 0.9),
                                            .formula_p95 = quantile(found[op].formula, 0.95)};
        }
        g_array_unref(found[op].corrected);
        g_array_unref(found[op].formula);
    }
}
