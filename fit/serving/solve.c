/* The errors of the log times enter by a pseudo-Huber loss, so that one run with a stall does not
 * outweigh the others. GSL minimises that on the response; the simulator then checks the step. */
#include "fit/serving/solve.h"

#include <gsl/gsl_linalg.h>
#include <gsl/gsl_multifit_nlinear.h>
#include <math.h>

enum { MOST_ROUNDS = 12, MOST_HALVINGS = 3, MOST_ITERATIONS = 200 };
/* Of the sum of squares, in which one standard deviation costs 1. */
#define LEAST_GAIN 0.05
#define STEP_TOLERANCE 1e-6
#define DIFFERENCE_STEP 1e-4
/* GSL's finite differences are relative, so its coordinates are kept away from zero. */
#define SOLVER_OFFSET 100.0

G_DEFINE_AUTOPTR_CLEANUP_FUNC(gsl_multifit_nlinear_workspace, gsl_multifit_nlinear_free)

/* In standard deviations; 0 for a time that was not measured. */
static double misfit(const lf_case *result, int metric, double log_time, lf_weight weight)
{
    double error = log_time - log(result->measured.seconds[metric]);
    return isnan(error) ? 0 : error / weight.errors[metric];
}

/* Its square is the loss. */
static double residual(const lf_case *result, int metric, double log_time, lf_weight weight)
{
    double deviations = misfit(result, metric, log_time, weight);
    return deviations * sqrt(2 * weight.share / (1 + hypot(1, deviations)));
}

typedef struct {
    const lf_response *response;
    const lf_weight *weights;
} objective;

static lf_position position_of(const gsl_vector *coordinates)
{
    lf_position position;
    for (lf_knob knob = 0; knob < LF_KNOB_COUNT; knob++) {
        position.at[knob] = gsl_vector_get(coordinates, knob) - SOLVER_OFFSET;
    }
    return position;
}

static int evaluate(const gsl_vector *coordinates, void *data, gsl_vector *residuals)
{
    const objective *goal = data;
    const GArray *cases = goal->response->problem->cases;
    lf_position position = position_of(coordinates);
    size_t next = 0;
    for (lf_knob knob = 0; knob < LF_KNOB_COUNT; knob++) {
        gsl_vector_set(residuals, next++, position.at[knob]);
    }
    for (guint i = 0; i < cases->len; i++) {
        for (int metric = 0; metric < LF_METRIC_COUNT; metric++) {
            double log_time = lf_response_log_time(goal->response, i, metric, &position);
            gsl_vector_set(residuals, next++,
                           residual(lf_case_at(cases, i), metric, log_time, goal->weights[i]));
        }
    }
    return GSL_SUCCESS;
}

lf_position lf_solve_response(const lf_response *response, const lf_weight *weights)
{
    objective goal = {response, weights};
    gsl_multifit_nlinear_fdf function = {.f = evaluate,
                                         .n = LF_KNOB_COUNT +
                                              (size_t)response->outcomes->len * LF_METRIC_COUNT,
                                         .p = LF_KNOB_COUNT,
                                         .params = &goal};
    gsl_multifit_nlinear_parameters settings = gsl_multifit_nlinear_default_parameters();
    settings.scale = gsl_multifit_nlinear_scale_levenberg;
    g_autoptr(gsl_multifit_nlinear_workspace) workspace =
        gsl_multifit_nlinear_alloc(gsl_multifit_nlinear_trust, &settings, function.n, function.p);
    lf_position first = response->origin;
    gsl_vector_view coordinates = gsl_vector_view_array(first.at, LF_KNOB_COUNT);
    gsl_vector_add_constant(&coordinates.vector, SOLVER_OFFSET);
    gsl_multifit_nlinear_init(&coordinates.vector, &function, workspace);
    /* However it ends, it has only moved downhill. */
    int reason = 0;
    gsl_multifit_nlinear_driver(MOST_ITERATIONS, STEP_TOLERANCE, 0, 0, NULL, NULL, &reason,
                                workspace);
    return position_of(gsl_multifit_nlinear_position(workspace));
}

static double loss(const GArray *cases, const GArray *outcomes, const lf_weight *weights,
                   const lf_position *position)
{
    double sum = 0;
    for (lf_knob knob = 0; knob < LF_KNOB_COUNT; knob++) {
        sum += gsl_pow_2(position->at[knob]);
    }
    for (guint i = 0; i < cases->len; i++) {
        for (int metric = 0; metric < LF_METRIC_COUNT; metric++) {
            double log_time = log(lf_outcome_at(outcomes, i)->seconds[metric]);
            sum += gsl_pow_2(residual(lf_case_at(cases, i), metric, log_time, weights[i]));
        }
    }
    return sum;
}

/* False where neither the step that the response suggests nor a shorter one gains in simulation. */
static bool find_step(const lf_response *response, const lf_weight *weights, lf_position *position)
{
    const lf_serving_problem *problem = response->problem;
    double before = loss(problem->cases, response->outcomes, weights, &response->origin);
    *position = lf_solve_response(response, weights);
    for (int halving = 0; halving <= MOST_HALVINGS; halving++) {
        g_autoptr(lf_profile) profile = lf_profile_at(problem, position);
        g_autoptr(GArray) outcomes = lf_predict_cases(profile, problem->cases, NULL);
        double gain = outcomes ? before - loss(problem->cases, outcomes, weights, position) : -1;
        if (gain >= 0) {
            return gain > LEAST_GAIN;
        }
        for (lf_knob knob = 0; knob < LF_KNOB_COUNT; knob++) {
            position->at[knob] = (position->at[knob] + response->origin.at[knob]) / 2;
        }
    }
    return false;
}

lf_response *lf_solve_knobs(const lf_serving_problem *problem, const lf_weight *weights,
                            const lf_position *first_guess, GError **error)
{
    lf_response *response = lf_response_new(problem, first_guess, LF_SLOWER_SIDE, error);
    lf_position next;
    for (int round = 0; response && round < MOST_ROUNDS && find_step(response, weights, &next);
         round++) {
        lf_response_free(response);
        response = lf_response_new(problem, &next, LF_SLOWER_SIDE, error);
    }
    return response;
}

lf_precision_matrix lf_prior_precision(void)
{
    lf_precision_matrix precision = {0};
    for (lf_knob knob = 0; knob < LF_KNOB_COUNT; knob++) {
        precision.of[knob][knob] = 1;
    }
    return precision;
}

void lf_add_evidence(lf_precision_matrix *precision, const lf_response *response, guint index,
                     lf_weight weight)
{
    for (int metric = 0; metric < LF_METRIC_COUNT; metric++) {
        double here = lf_response_log_time(response, index, metric, &response->origin);
        double slopes[LF_KNOB_COUNT];
        for (lf_knob knob = 0; knob < LF_KNOB_COUNT; knob++) {
            lf_position moved = response->origin;
            moved.at[knob] -= DIFFERENCE_STEP;
            slopes[knob] =
                (here - lf_response_log_time(response, index, metric, &moved)) / DIFFERENCE_STEP;
        }
        double off = misfit(lf_case_at(response->problem->cases, index), metric, here, weight);
        double strength = weight.share / gsl_pow_2(weight.errors[metric] * hypot(1, off));
        for (lf_knob row = 0; row < LF_KNOB_COUNT && strength > 0; row++) {
            for (lf_knob column = 0; column < LF_KNOB_COUNT; column++) {
                precision->of[row][column] += strength * slopes[row] * slopes[column];
            }
        }
    }
}

/* The prior makes the matrix positive definite. */
static gsl_matrix_view factorise(lf_precision_matrix *precision)
{
    gsl_matrix_view view =
        gsl_matrix_view_array((double *)precision->of, LF_KNOB_COUNT, LF_KNOB_COUNT);
    gsl_linalg_cholesky_decomp1(&view.matrix);
    return view;
}

double lf_information(lf_precision_matrix precision)
{
    factorise(&precision);
    double logarithm = 0;
    for (lf_knob knob = 0; knob < LF_KNOB_COUNT; knob++) {
        logarithm += 2 * log(precision.of[knob][knob]);
    }
    return logarithm;
}

lf_position lf_deviations(lf_precision_matrix precision)
{
    gsl_matrix_view view = factorise(&precision);
    gsl_linalg_cholesky_invert(&view.matrix);
    lf_position deviations;
    for (lf_knob knob = 0; knob < LF_KNOB_COUNT; knob++) {
        deviations.at[knob] = sqrt(precision.of[knob][knob]);
    }
    return deviations;
}
