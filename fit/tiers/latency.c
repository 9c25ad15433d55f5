#include "fit/tiers/evidence.h"

#include "sim/network/fabric/fabric.h"

#include <gsl/gsl_multifit.h>
#include <math.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(gsl_matrix, gsl_matrix_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gsl_vector, gsl_vector_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gsl_multifit_linear_workspace, gsl_multifit_linear_free)

/* Huber's loss: a relative error beyond this counts by its size, not by its square. */
static const double HUBER_ERROR = 0.05;
/* Collectives that ask for a static cost further above a one-way time than this do not follow the
 * physics, and so cannot split it. */
static const double BOUND_SLACK = 1.1;
enum { HUBER_ROUNDS = 20, STATIC_COST = LF_MAX_DIMENSIONS, UNKNOWNS };

/* seconds = static cost + the sum over the tiers of steps * latency */
typedef struct {
    const lf_curve *curve;
    double steps[LF_MAX_DIMENSIONS];
    double seconds;
} equation;

/* Read off the physics itself, as its time on links that cost nothing but one tier's latency. */
static double steps_on_tier(const lf_profile *profile, const lf_curve *curve, int counted)
{
    lf_network links = {.tier_count = profile->grid.dimensions};
    for (int tier = 0; tier < links.tier_count; tier++) {
        links.tiers[tier] =
            (lf_tier_links){.latency_s = tier == counted, .bandwidth_bytes_ps = 1, .efficiency = 1};
    }
    lf_fabric fabric = lf_fabric_of(profile, &links, LF_ALGORITHM_LIBRARY);
    lf_transfer empty = lf_curve_transfer(curve, 0);
    return lf_fabric_seconds(&fabric, &empty);
}

static GArray *equations_of(const lf_profile *profile, const GArray *list, lf_view view)
{
    GArray *equations = g_array_new(FALSE, FALSE, sizeof(equation));
    for (guint i = 0; i < list->len; i++) {
        const lf_curve *curve = lf_ends_at(list, i)->curve;
        equation row = {.curve = curve, .seconds = lf_empty_seconds(lf_ends_at(list, i), view)};
        for (int tier = curve->shape.tier; tier < profile->grid.dimensions; tier++) {
            row.steps[tier] = steps_on_tier(profile, curve, tier);
        }
        if (!isnan(row.seconds)) {
            g_array_append_val(equations, row);
        }
    }
    return equations;
}

static const equation *equation_at(const GArray *equations, guint index)
{
    return &g_array_index(equations, equation, index);
}

/* The mean over the tier's ping-pongs; NaN for none. */
static double one_way_seconds(const GArray *pairs, int tier)
{
    double sum = 0;
    double count = 0;
    for (guint i = 0; i < pairs->len; i++) {
        if (equation_at(pairs, i)->curve->shape.tier == tier) {
            sum += equation_at(pairs, i)->seconds;
            count++;
        }
    }
    return count > 0 ? sum / count : NAN;
}

/* No operation is faster than the static cost. Ping-pongs bound it where there are any. */
static double static_cost_bound(const GArray *pairs, const GArray *collectives, lf_view view)
{
    const GArray *equations = pairs->len > 0 ? pairs : collectives;
    double bound = INFINITY;
    for (guint i = 0; i < equations->len; i++) {
        const equation *row = equation_at(equations, i);
        const double *seconds = lf_view_seconds(row->curve, view);
        bound = fmin(bound, row->seconds);
        for (int knot = 0; knot < row->curve->knots; knot++) {
            bound = fmin(bound, seconds[knot]);
        }
    }
    return bound;
}

/* Operations need not share their static cost, so it takes one of them at two group sizes. */
static bool steps_vary(const GArray *collectives)
{
    for (guint i = 0; i < collectives->len; i++) {
        for (guint j = 0; j < i; j++) {
            const equation *a = equation_at(collectives, i);
            const equation *b = equation_at(collectives, j);
            if (a->curve->op == b->curve->op && a->curve->shape.tier == b->curve->shape.tier &&
                a->curve->shape.ranks != b->curve->shape.ranks) {
                return true;
            }
        }
    }
    return false;
}

/* Each row is divided by its time, so that errors are relative. A column that stays zero gets no
 * weight from the singular value decomposition. */
static bool solve_robustly(const gsl_matrix *design, const gsl_vector *wanted, gsl_vector *solution)
{
    size_t rows = design->size1;
    g_autoptr(gsl_multifit_linear_workspace) work = gsl_multifit_linear_alloc(rows, UNKNOWNS);
    g_autoptr(gsl_matrix) covariance = gsl_matrix_alloc(UNKNOWNS, UNKNOWNS);
    g_autoptr(gsl_vector) weights = gsl_vector_alloc(rows);
    g_autoptr(gsl_vector) errors = gsl_vector_alloc(rows);
    gsl_vector_set_all(weights, 1);
    double change = 1;
    for (int round = 0; round < HUBER_ROUNDS && change > 0; round++) {
        double misfit = 0;
        if (gsl_multifit_wlinear(design, weights, wanted, solution, covariance, &misfit, work) ||
            gsl_multifit_linear_residuals(design, wanted, solution, errors)) {
            return false;
        }
        change = 0;
        for (size_t row = 0; row < rows; row++) {
            double error = fabs(gsl_vector_get(errors, row));
            double weight = error > HUBER_ERROR ? HUBER_ERROR / error : 1;
            change += fabs(weight - gsl_vector_get(weights, row));
            gsl_vector_set(weights, row, weight);
        }
    }
    return true;
}

/* What the equations are solved with. */
typedef struct {
    const lf_profile *profile;
    GArray *pairs;
    GArray *collectives;
} system_of_equations;

static system_of_equations system_of(const lf_evidence *evidence, lf_view view)
{
    return (system_of_equations){
        evidence->profile, equations_of(evidence->profile, evidence->one_way, view),
        equations_of(evidence->profile, evidence->small_collectives, view)};
}

static void clear_system(system_of_equations *all)
{
    g_array_unref(all->pairs);
    g_array_unref(all->collectives);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(system_of_equations, clear_system)

/* Sets what multiplies each unknown in `row`, and gives the part of its time that is known. A
 * tier's latency is its one-way time less the static cost, or else one of the `sought`, or else
 * nominal, or else that of the row's own tier. */
static double expand(const system_of_equations *all, const equation *row,
                     const bool sought[UNKNOWNS], double factors[UNKNOWNS])
{
    double known_s = 0;
    double steps_of_unknown_tiers = 0;
    factors[STATIC_COST] = 1;
    for (int tier = all->profile->grid.dimensions - 1; tier >= row->curve->shape.tier; tier--) {
        double steps =
            row->steps[tier] + (tier == row->curve->shape.tier ? steps_of_unknown_tiers : 0);
        double one_way_s = one_way_seconds(all->pairs, tier);
        double nominal_s = all->profile->tiers[tier].latency_s.nominal;
        if (!isnan(one_way_s)) {
            known_s += steps * one_way_s;
            factors[STATIC_COST] -= steps;
        } else if (sought[tier]) {
            factors[tier] = steps;
        } else if (!isnan(nominal_s)) {
            known_s += steps * nominal_s;
        } else {
            steps_of_unknown_tiers += steps;
        }
    }
    return known_s;
}

/* Solves for the latencies that no ping-pong gives, and for the static cost unless it is given.
 * An unknown that no equation holds stays NaN. */
static void solve(const system_of_equations *all, double static_s, double unknowns[UNKNOWNS])
{
    const GArray *collectives = all->collectives;
    size_t rows = MAX(collectives->len, (guint)UNKNOWNS);
    g_autoptr(gsl_matrix) design = gsl_matrix_calloc(rows, UNKNOWNS);
    g_autoptr(gsl_vector) wanted = gsl_vector_calloc(rows);
    g_autoptr(gsl_vector) solution = gsl_vector_alloc(UNKNOWNS);
    bool sought[UNKNOWNS] = {[STATIC_COST] = isnan(static_s)};
    for (guint i = 0; i < collectives->len; i++) {
        int tier = equation_at(collectives, i)->curve->shape.tier;
        sought[tier] = isnan(one_way_seconds(all->pairs, tier));
    }
    for (guint i = 0; i < collectives->len; i++) {
        const equation *row = equation_at(collectives, i);
        double factors[UNKNOWNS] = {0};
        double known_s = expand(all, row, sought, factors);
        known_s += sought[STATIC_COST] ? 0 : factors[STATIC_COST] * static_s;
        for (size_t column = 0; column < UNKNOWNS; column++) {
            gsl_matrix_set(design, i, column, sought[column] ? factors[column] / row->seconds : 0);
        }
        gsl_vector_set(wanted, i, 1 - known_s / row->seconds);
    }
    bool solved = collectives->len > 0 && solve_robustly(design, wanted, solution);
    for (size_t i = 0; i < UNKNOWNS; i++) {
        unknowns[i] = solved && sought[i] ? fmax(gsl_vector_get(solution, i), 0) : NAN;
    }
}

/* The best static cost, which may break its bound; NaN where nothing splits it off. */
static double free_static_cost(const system_of_equations *all)
{
    if (!steps_vary(all->collectives)) {
        return NAN;
    }
    double unknowns[UNKNOWNS];
    solve(all, NAN, unknowns);
    return unknowns[STATIC_COST];
}

static double room_beside(const equation *row, const lf_profile *nominal)
{
    double room_s = row->seconds;
    for (int tier = 0; tier < nominal->grid.dimensions; tier++) {
        room_s -= row->steps[tier] * fmax(nominal->tiers[tier].latency_s.estimate.value, 0);
    }
    return fmax(room_s, 0);
}

lf_static_cost lf_judge_static_cost(const lf_evidence *evidence)
{
    const lf_profile *nominal = evidence->profile;
    g_auto(system_of_equations) all = system_of(evidence, LF_VIEW_POOLED);
    lf_static_cost judged = {.most_s =
                                 static_cost_bound(all.pairs, all.collectives, LF_VIEW_POOLED)};
    double allowed_s = all.pairs->len > 0 ? BOUND_SLACK * judged.most_s : INFINITY;
    judged.identified = !evidence->is_eager && free_static_cost(&all) <= allowed_s;
    judged.default_s = fmin(fmax(nominal->comm_op_cost_s.estimate.value, 0), judged.most_s);
    for (guint i = 0; i < all.pairs->len; i++) {
        judged.default_s = fmin(judged.default_s, room_beside(equation_at(all.pairs, i), nominal));
    }
    for (guint i = 0; i < all.collectives->len; i++) {
        const equation *row = equation_at(all.collectives, i);
        if (isnan(one_way_seconds(all.pairs, row->curve->shape.tier))) {
            judged.default_s = fmin(judged.default_s, room_beside(row, nominal));
        }
    }
    return judged;
}

void lf_fit_latencies(const lf_evidence *evidence, lf_view view, const lf_static_cost *judged,
                      lf_launch_fit *fit)
{
    g_auto(system_of_equations) all = system_of(evidence, view);
    double static_s = judged->identified ? free_static_cost(&all) : NAN;
    double bound_s = static_cost_bound(all.pairs, all.collectives, view);
    fit->comm_op_cost_s = static_s > bound_s ? bound_s : static_s;
    static_s = isnan(static_s) ? judged->default_s : fit->comm_op_cost_s;

    double unknowns[UNKNOWNS];
    solve(&all, static_s, unknowns);
    for (int tier = 0; tier < LF_MAX_DIMENSIONS; tier++) {
        double one_way_s = one_way_seconds(all.pairs, tier);
        fit->latency_s[tier] = isnan(one_way_s) ? unknowns[tier] : fmax(one_way_s - static_s, 0);
    }
}
