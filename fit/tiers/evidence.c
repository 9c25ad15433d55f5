#include "fit/tiers/evidence.h"

#include <math.h>

/* Curves whose rates are within this factor of the best have reached the same limit. */
static const double SAME_LIMIT = 1.05;
/* A short sweep, however exact, counts only where none goes further. */
static const double LAST_RESORT = 0x1p60;

/* Lower is better, and NaN is no evidence at all. */
typedef double grade_of(const lf_ends *ends);

static double rate_grade(const lf_ends *ends)
{
    if (!lf_op_is_point_to_point(ends->curve->op)) {
        return NAN;
    }
    return lf_seconds_per_byte(ends, LF_VIEW_POOLED) * (ends->is_ample ? 1 : LAST_RESORT);
}

/* A write or a read includes the way back, and a stream's messages overlap. */
static double one_way_grade(const lf_ends *ends)
{
    const lf_curve *curve = ends->curve;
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

bool lf_timed_through_hccl(const lf_calibration *calibration)
{
    const char *transports = lf_facts_get(calibration->facts, LF_FACT_TRANSPORT);
    return transports && g_regex_match_simple("\\bhccl\\b", transports, G_REGEX_CASELESS, 0);
}

/* The curves that show a fixed cost, either with the host's cost in it or without. */
static GArray *with_small_sizes(const GArray *all, bool eager)
{
    GArray *chosen = g_array_new(FALSE, FALSE, sizeof(lf_ends));
    for (guint i = 0; i < all->len; i++) {
        const lf_ends *ends = lf_ends_at(all, i);
        if (ends->small_knots > 0 && (ends->curve->mode == LF_MODE_EAGER) == eager) {
            g_array_append_vals(chosen, ends, 1);
        }
    }
    return chosen;
}

/* HCCL sends and receives by a slower path than its collectives take, on the AI CPU. */
static void drop_pairs_beside_collectives(const lf_evidence *evidence)
{
    bool has_collective[LF_MAX_DIMENSIONS] = {false};
    for (guint i = 0; i < evidence->small_collectives->len; i++) {
        has_collective[lf_ends_at(evidence->small_collectives, i)->curve->shape.tier] = true;
    }
    for (guint i = evidence->one_way->len; i-- > 0;) {
        if (has_collective[lf_ends_at(evidence->one_way, i)->curve->shape.tier]) {
            g_array_remove_index(evidence->one_way, i);
        }
    }
}

static void select_latencies(lf_evidence *evidence, const GArray *all)
{
    int tiers = evidence->profile->grid.dimensions;
    g_autoptr(GArray) small = with_small_sizes(all, evidence->is_eager);
    evidence->one_way = best_of_each_tier(small, tiers, one_way_grade);
    evidence->small_collectives = best_of_each_tier(small, tiers, collective_grade);
    if (lf_timed_through_hccl(evidence->profile->calibration)) {
        drop_pairs_beside_collectives(evidence);
    }
}

static bool shows_graph_latency(const lf_ends *ends)
{
    return ends->small_knots > 0 && ends->curve->mode != LF_MODE_EAGER &&
           !(isnan(one_way_grade(ends)) && isnan(collective_grade(ends)));
}

lf_evidence lf_select_evidence(const lf_profile *profile)
{
    lf_evidence evidence = {.profile = profile, .is_eager = true};
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(lf_ends));
    for (guint i = 0; i < profile->calibration->curves->len; i++) {
        const lf_curve *curve = lf_calibration_curve(profile->calibration, i);
        if (lf_curve_is_plain(curve)) {
            lf_ends ends = lf_find_ends(curve);
            g_array_append_val(all, ends);
            evidence.is_eager &= !shows_graph_latency(&ends);
        }
    }
    evidence.rates = best_of_each_tier(all, profile->grid.dimensions, rate_grade);
    evidence.collectives = best_of_each_tier(all, profile->grid.dimensions, collective_grade);
    select_latencies(&evidence, all);
    return evidence;
}

void lf_evidence_clear(lf_evidence *evidence)
{
    g_array_unref(evidence->rates);
    g_array_unref(evidence->collectives);
    g_array_unref(evidence->one_way);
    g_array_unref(evidence->small_collectives);
}
