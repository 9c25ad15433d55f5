#include "fit/tiers/evidence.h"

#include <math.h>

/* Curves whose rates are within this factor of the best have reached the same limit. */
static const double SAME_LIMIT = 1.05;
/* A curve that ends below this size counts only where none goes further. */
static const double AMPLE_BYTES = 1 << 20;

/* Lower is better, and NaN is no evidence at all. */
typedef double grade_of(const lf_ends *ends);

static double rate_grade(const lf_ends *ends)
{
    return lf_op_is_point_to_point(ends->curve->op) ? lf_seconds_per_byte(ends, LF_VIEW_POOLED)
                                                    : NAN;
}

/* A write or a read includes the way back, and a stream's messages overlap. */
static double one_way_grade(const lf_ends *ends)
{
    const lf_curve *curve = ends->curve;
    if (ends->small_knots == 0) {
        return NAN;
    }
    if (curve->op == LF_OP_PINGPONG) {
        return 1;
    }
    return curve->op == LF_OP_WRITE_NOTIFY && curve->method != LF_METHOD_BACK_TO_BACK ? 2 : NAN;
}

/* The four collectives that a model runs come first, and isolated calls before overlapping ones.
 * Fused kernels do more than move bytes. */
static double collective_grade(const lf_ends *ends)
{
    lf_op op = ends->curve->op;
    if (!lf_op_is_collective(op) || lf_ops[op].fused) {
        return NAN;
    }
    return (lf_ops[op].in_models ? 1 : 3) + (ends->curve->method == LF_METHOD_BACK_TO_BACK);
}

static GArray *best_of_each_tier(const GArray *all, int tiers, grade_of *grade)
{
    GArray *chosen = g_array_new(FALSE, FALSE, sizeof(lf_ends));
    for (int tier = 0; tier < tiers; tier++) {
        double best = INFINITY;
        for (guint i = 0; i < all->len; i++) {
            const lf_ends *ends = lf_ends_at(all, i);
            best = ends->curve->shape.tier == tier ? fmin(best, grade(ends)) : best;
        }
        for (guint i = 0; i < all->len; i++) {
            const lf_ends *ends = lf_ends_at(all, i);
            if (ends->curve->shape.tier == tier && grade(ends) <= best * SAME_LIMIT) {
                g_array_append_vals(chosen, ends, 1);
            }
        }
    }
    return chosen;
}

static double largest_bytes(const lf_curve *curve)
{
    return curve->bytes[curve->knots - 1];
}

/* Smaller transfers may ride on a cache or a burst allowance, and so outrun the link. */
static GArray *farthest_reaching_pairs(const GArray *all)
{
    double reach[LF_MAX_DIMENSIONS] = {0};
    for (guint i = 0; i < all->len; i++) {
        const lf_curve *curve = lf_ends_at(all, i)->curve;
        if (!isnan(rate_grade(lf_ends_at(all, i)))) {
            reach[curve->shape.tier] = fmax(reach[curve->shape.tier], largest_bytes(curve));
        }
    }
    GArray *chosen = g_array_new(FALSE, FALSE, sizeof(lf_ends));
    for (guint i = 0; i < all->len; i++) {
        const lf_curve *curve = lf_ends_at(all, i)->curve;
        if (largest_bytes(curve) >= fmin(reach[curve->shape.tier], AMPLE_BYTES)) {
            g_array_append_vals(chosen, lf_ends_at(all, i), 1);
        }
    }
    return chosen;
}

lf_evidence lf_select_evidence(const lf_calibration *calibration, int tiers)
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(lf_ends));
    for (guint i = 0; i < calibration->curves->len; i++) {
        const lf_curve *curve = lf_calibration_curve(calibration, i);
        if (lf_curve_is_plain(curve)) {
            lf_ends ends = lf_find_ends(curve);
            g_array_append_val(all, ends);
        }
    }
    g_autoptr(GArray) pairs = farthest_reaching_pairs(all);
    return (lf_evidence){
        .rates = best_of_each_tier(pairs, tiers, rate_grade),
        .one_way = best_of_each_tier(all, tiers, one_way_grade),
        .collectives = best_of_each_tier(all, tiers, collective_grade),
    };
}

void lf_evidence_clear(lf_evidence *evidence)
{
    g_array_unref(evidence->rates);
    g_array_unref(evidence->one_way);
    g_array_unref(evidence->collectives);
}
