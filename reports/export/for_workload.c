/* The figures at which msmodeling's formulas give a workload the times that a profile gives it.
 * Each tier's communication is matched, and the total, by least squares in the figures' logarithms.
 */
#include "reports/export/export.h"
#include "sim/step/step.h"

#include <gsl/gsl_multifit_nlinear.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(gsl_multifit_nlinear_workspace, gsl_multifit_nlinear_free)

enum {
    DEVICE_FIGURES = 5,
    MOST_FIGURES = DEVICE_FIGURES + 2 * LF_MAX_DIMENSIONS,
    MOST_ITERATIONS = 40
};
/* Moving a figure by a factor of e costs as much as missing this share of a step. It keeps figures
 * that the workload does not tell apart near their fitted values. */
static const double COST_OF_MOVING = 0.01;
/* In logarithm. A solver's trial step must not leave the range of a double. */
static const double FARTHEST_MOVE = 10;
static const double TOLERANCE = 1e-4;

typedef struct {
    lf_export_workload workload;
    GPtrArray *wanted; /* lf_step, by the profile */
    lf_profile *plain;
    size_t figure_count;
    lf_parameter *figures[MOST_FIGURES]; /* in `plain` */
    double start[MOST_FIGURES];
} problem;

static void list_figures(problem *fit)
{
    lf_profile *plain = fit->plain;
    lf_parameter *const of_device[DEVICE_FIGURES] = {
        &plain->compute_efficiency, &plain->memory_efficiency, &plain->mma_op_cost_s,
        &plain->gp_op_cost_s, &plain->comm_op_cost_s};
    memcpy((void *)fit->figures, (const void *)of_device, sizeof of_device);
    fit->figure_count = DEVICE_FIGURES;
    for (int tier = 0; tier < plain->grid.dimensions; tier++) {
        fit->figures[fit->figure_count++] = &plain->tiers[tier].latency_s;
        fit->figures[fit->figure_count++] = &plain->tiers[tier].comm_efficiency;
    }
    for (size_t i = 0; i < fit->figure_count; i++) {
        fit->start[i] = fit->figures[i]->estimate.value;
    }
}

static void move_figures(const problem *fit, const gsl_vector *moves)
{
    for (size_t i = 0; i < fit->figure_count; i++) {
        double move = gsl_vector_get(moves, i);
        fit->figures[i]->estimate = (lf_estimate){
            fit->start[i] * exp(CLAMP(move, -FARTHEST_MOVE, FARTHEST_MOVE)), NAN, NAN};
    }
}

static int find_misses(const gsl_vector *moves, void *context, gsl_vector *misses)
{
    const problem *fit = context;
    size_t row = 0;
    move_figures(fit, moves);
    for (int i = 0; i < fit->workload.count; i++) {
        const lf_step *wanted = fit->wanted->pdata[i];
        g_autoptr(lf_step) got = lf_simulate(fit->plain, &fit->workload.steps[i], NULL);
        if (!got) {
            return GSL_EDOM;
        }
        gsl_vector_set(misses, row++, log(got->total_s.value / wanted->total_s.value));
        for (int tier = 0; tier < fit->plain->grid.dimensions; tier++) {
            gsl_vector_set(misses, row++,
                           (got->comm_by_tier_s[tier] - wanted->comm_by_tier_s[tier]) /
                               wanted->total_s.value);
        }
    }
    for (size_t i = 0; i < fit->figure_count; i++) {
        gsl_vector_set(misses, row++, COST_OF_MOVING * gsl_vector_get(moves, i));
    }
    return GSL_SUCCESS;
}

/* Whatever stops the solver, its last position is its best, and the export reports the miss. */
static void solve(problem *fit)
{
    size_t misses = (size_t)fit->workload.count * (size_t)(fit->plain->grid.dimensions + 1);
    gsl_multifit_nlinear_fdf function = {
        .f = find_misses, .n = misses + fit->figure_count, .p = fit->figure_count, .params = fit};
    gsl_multifit_nlinear_parameters settings = gsl_multifit_nlinear_default_parameters();
    settings.scale = gsl_multifit_nlinear_scale_levenberg;
    settings.h_df = TOLERANCE;
    g_autoptr(gsl_multifit_nlinear_workspace) solver =
        gsl_multifit_nlinear_alloc(gsl_multifit_nlinear_trust, &settings, function.n, function.p);
    double none[MOST_FIGURES] = {0};
    gsl_vector_view unmoved = gsl_vector_view_array(none, fit->figure_count);
    int reason = 0;
    gsl_multifit_nlinear_init(&unmoved.vector, &function, solver);
    gsl_multifit_nlinear_driver(MOST_ITERATIONS, TOLERANCE, 0, 0, NULL, NULL, &reason, solver);
    move_figures(fit, gsl_multifit_nlinear_position(solver));
}

bool lf_fit_export(const lf_profile *profile, lf_export_workload workload, lf_profile *plain,
                   GError **error)
{
    g_autoptr(GPtrArray) wanted = g_ptr_array_new_with_free_func((GDestroyNotify)lf_step_free);
    for (int i = 0; i < workload.count; i++) {
        lf_step *step = lf_simulate(profile, &workload.steps[i], error);
        if (!step) {
            return false;
        }
        g_ptr_array_add(wanted, step);
        double unused_s = 0;
        if (!lf_step_seconds(plain, &workload.steps[i], &unused_s, error)) {
            return false;
        }
    }
    problem fit = {.workload = workload, .wanted = wanted, .plain = plain};
    list_figures(&fit);
    solve(&fit);
    for (size_t i = 0; i < fit.figure_count; i++) {
        if (fabs(fit.figures[i]->estimate.value / fit.start[i] - 1) > TOLERANCE) {
            fit.figures[i]->source = LF_SOURCE_EXTRAPOLATED;
        } else {
            fit.figures[i]->estimate.value = fit.start[i];
        }
    }
    return true;
}
