#include "fit/serving/solve.h"

#include <gsl/gsl_blas.h>
#include <gsl/gsl_errno.h>
#include <gsl/gsl_linalg.h>
#include <gsl/gsl_multifit_nlinear.h>
#include <math.h>

/* A factor of 20 either way keeps a wild step of the solver within what a profile can hold. */
#define FARTHEST_KNOB 3.0
/* An operator costs the larger of two limits, so times have kinks. A slope taken over this much of
 * a rise shows that an efficiency stops mattering just above the fit, where a tangent would not. */
#define SECANT_STEP 0.15
/* A free knob's deviation where no time depends on it. */
#define BOUNDLESS 1e3

enum { MOST_ITERATIONS = 200 };
#define STEP_TOLERANCE 1e-6
#define DIFFERENCE_STEP 1e-4

G_DEFINE_AUTOPTR_CLEANUP_FUNC(gsl_matrix, gsl_matrix_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gsl_multifit_nlinear_workspace, gsl_multifit_nlinear_free)

double lf_knob_value(const lf_serving_problem *problem, lf_knob knob, double at)
{
    if (knob == LF_KNOB_OVERHEAD) {
        return at * problem->overhead_unit_s;
    }
    return lf_knob_in(problem->start, knob)->estimate.value *
           exp(CLAMP(at, -FARTHEST_KNOB, FARTHEST_KNOB));
}

void lf_serving_residuals(const lf_serving_problem *problem, const lf_knobs *knobs,
                          double *residuals)
{
    for (lf_knob knob = 0; knob < LF_KNOB_COUNT; knob++) {
        lf_knob_in(problem->profile, knob)->estimate.value =
            lf_knob_value(problem, knob, knobs->at[knob]);
    }
    g_autoptr(lf_timer) timer = lf_timer_new(problem->profile, NULL);
    for (guint i = 0; i < problem->cases->len; i++) {
        const lf_case *measured = g_ptr_array_index(problem->cases, i);
        /* The solver may try an overhead below zero. */
        double ratio = lf_case_seconds(timer, measured) / measured->measured_s;
        residuals[i] = log(fmax(ratio, GSL_DBL_EPSILON));
    }
}

typedef struct {
    const lf_serving_problem *problem;
    lf_knobs knobs;
} solver_context;

/* GSL's finite differences are relative, so its coordinates are kept away from zero. */
#define SOLVER_OFFSET (2 * FARTHEST_KNOB)

static void take_position(lf_knobs *knobs, const gsl_vector *position)
{
    size_t next = 0;
    for (lf_knob knob = 0; knob < LF_KNOB_COUNT; knob++) {
        if (knobs->is_free[knob]) {
            knobs->at[knob] = gsl_vector_get(position, next++) - SOLVER_OFFSET;
        }
    }
}

static int evaluate(const gsl_vector *position, void *data, gsl_vector *residuals)
{
    solver_context *context = data;
    take_position(&context->knobs, position);
    g_autofree double *values = g_new(double, residuals->size);
    lf_serving_residuals(context->problem, &context->knobs, values);
    gsl_vector_view computed = gsl_vector_view_array(values, residuals->size);
    return gsl_vector_memcpy(residuals, &computed.vector);
}

static bool minimise(const lf_serving_problem *problem, lf_knobs *knobs, GError **error)
{
    double start[LF_KNOB_COUNT];
    size_t count = 0;
    for (lf_knob knob = 0; knob < LF_KNOB_COUNT; knob++) {
        if (knobs->is_free[knob]) {
            start[count++] = knobs->at[knob] + SOLVER_OFFSET;
        }
    }
    if (count == 0) {
        return true;
    }
    solver_context context = {.problem = problem, .knobs = *knobs};
    gsl_multifit_nlinear_fdf function = {
        .f = evaluate, .n = problem->cases->len, .p = count, .params = &context};
    gsl_multifit_nlinear_parameters settings = gsl_multifit_nlinear_default_parameters();
    settings.scale = gsl_multifit_nlinear_scale_levenberg;
    settings.h_df = DIFFERENCE_STEP;
    g_autoptr(gsl_multifit_nlinear_workspace) workspace =
        gsl_multifit_nlinear_alloc(gsl_multifit_nlinear_trust, &settings, function.n, count);
    gsl_vector_view position = gsl_vector_view_array(start, count);
    int reason = 0;
    int status =
        workspace ? gsl_multifit_nlinear_init(&position.vector, &function, workspace) : GSL_EINVAL;
    if (status == GSL_SUCCESS) {
        status = gsl_multifit_nlinear_driver(MOST_ITERATIONS, STEP_TOLERANCE, 0, 0, NULL, NULL,
                                             &reason, workspace);
    }
    /* No progress from the first step means that it started at the best fit. */
    if (status != GSL_SUCCESS && reason != GSL_ENOPROG) {
        return lf_fail(error, LF_RUN_FAILED, "the fit did not converge: %s", gsl_strerror(status));
    }
    take_position(knobs, gsl_multifit_nlinear_position(workspace));
    return true;
}

bool lf_solve_knobs(const lf_serving_problem *problem, lf_knobs *knobs, GError **error)
{
    if (!minimise(problem, knobs, error)) {
        return false;
    }
    if (knobs->at[LF_KNOB_OVERHEAD] >= 0) {
        return true;
    }
    /* GSL has no bounds. */
    knobs->at[LF_KNOB_OVERHEAD] = 0;
    knobs->is_free[LF_KNOB_OVERHEAD] = false;
    bool solved = minimise(problem, knobs, error);
    knobs->is_free[LF_KNOB_OVERHEAD] = true;
    return solved;
}

static gsl_matrix *secant_slopes(const lf_serving_problem *problem, const lf_knobs *knobs)
{
    size_t count = problem->cases->len;
    gsl_matrix *slopes = gsl_matrix_alloc(count, LF_KNOB_COUNT);
    g_autofree double *here = g_new(double, count);
    g_autofree double *there = g_new(double, count);
    lf_serving_residuals(problem, knobs, here);
    for (lf_knob knob = 0; knob < LF_KNOB_COUNT; knob++) {
        lf_knobs moved = *knobs;
        moved.at[knob] += SECANT_STEP;
        lf_serving_residuals(problem, &moved, there);
        for (size_t i = 0; i < count; i++) {
            gsl_matrix_set(slopes, i, knob, (there[i] - here[i]) / SECANT_STEP);
        }
    }
    return slopes;
}

void lf_knob_deviations(const lf_serving_problem *problem, const lf_knobs *knobs, double noise,
                        double held_doubt, double *deviations)
{
    g_autoptr(gsl_matrix) slopes = secant_slopes(problem, knobs);
    g_autoptr(gsl_matrix) precision = gsl_matrix_calloc(LF_KNOB_COUNT, LF_KNOB_COUNT);
    for (lf_knob knob = 0; knob < LF_KNOB_COUNT; knob++) {
        double doubt = knobs->is_free[knob] ? BOUNDLESS : held_doubt;
        gsl_matrix_set(precision, knob, knob, 1 / (doubt * doubt));
    }
    bool inverted = gsl_blas_dsyrk(CblasLower, CblasTrans, 1 / (noise * noise), slopes, 1,
                                   precision) == GSL_SUCCESS &&
                    gsl_linalg_cholesky_decomp1(precision) == GSL_SUCCESS &&
                    gsl_linalg_cholesky_invert(precision) == GSL_SUCCESS;
    for (lf_knob knob = 0; knob < LF_KNOB_COUNT; knob++) {
        deviations[knob] = inverted ? sqrt(gsl_matrix_get(precision, knob, knob)) : BOUNDLESS;
    }
}
