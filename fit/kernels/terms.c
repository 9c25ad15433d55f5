/* Levenberg-Marquardt on the logarithms of terms and times, with a loss that outliers barely move.
 * A weak prior keeps the problem well posed. Terms that the cases do not determine are put back,
 * the worst first; then that prior is taken away, and the same is done again. A term that was
 * fitted on another machine has a firmer prior, which stays. */
#include "fit/kernels/terms.h"

#include "profiles/parameters.h"

#include <gsl/gsl_blas.h>
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_multifit_nlinear.h>
#include <math.h>

/* How far a kernel usually lies from the formula. Cases that happen to agree better still
 * determine a term only as well as they would at this scatter. */
static const double USUAL_MISFIT = 0.1;
/* Standard deviations in logarithm: of a term's prior, and the most that it may keep to count as
 * determined. The narrow one holds where a wide result would say no more than the start does. */
static const double WEAK_PRIOR = 0.7;
static const double BORROWED_PRIOR = 0.2;
static const double WIDE_LIMIT = 0.3;
static const double NARROW_LIMIT = 0.15;
/* Of the weak prior once it is taken away: enough to keep a term finite. */
static const double FADED = 1e-3;
/* GSL's steps and tolerances are relative, so a position is kept away from zero. */
static const double ORIGIN = 10;
static const double STEP_TOLERANCE = 1e-4;
static const double UPPER_END = 0.975; /* of a 95% interval */
enum { MOST_ITERATIONS = 50 };

/* Orders of magnitude for an accelerator of today: the centre of the prior for a term that the
 * profile has at 0. The costs of dispatch and combine are fitted apart. */
static const double typical[LF_TERM_COUNT] = {
    [LF_TERM_SERIAL_SHARE] = 0.3,     [LF_TERM_CACHE_GAIN] = 1,
    [LF_TERM_CACHED_WEIGHTS] = 50e6,  [LF_TERM_CACHED_KV] = 200e6,
    [LF_TERM_LONG_ROWS] = 0.3,        [LF_TERM_DEPTH_COST] = 0.5e-9,
    [LF_TERM_INT8_COST] = 5e-6,       [LF_TERM_DEQUANTISING] = 50,
    [LF_TERM_SPREAD_COST] = 10e-6,    [LF_TERM_ROW_COST] = 5e-9,
    [LF_TERM_ATTENTION_COST] = 30e-6, [LF_TERM_QUERY_COST] = 1e-9,
    [LF_TERM_SEQUENCE_COST] = 0.1e-6, [LF_TERM_GROUPED_COST] = 20e-6,
    [LF_TERM_KV_LOADING] = 0.3,       [LF_TERM_REREADING] = 0.5,
    [LF_TERM_MATRIX_COST] = 5e-6,     [LF_TERM_VECTOR_COST] = 2e-6,
};

typedef struct {
    const GPtrArray *cases;
    lf_term_fit *fit;
    lf_term terms[LF_TERM_COUNT]; /* those that are fitted */
    size_t count;
    double prior_weight;
} problem;

static double centre_of(const lf_term_fit *fit, lf_term term)
{
    return fit->start.of[term] > 0 ? fit->start.of[term] : typical[term];
}

static void take_position(const problem *of, const gsl_vector *position)
{
    for (size_t i = 0; i < of->count; i++) {
        of->fit->rates.of[of->terms[i]] =
            centre_of(of->fit, of->terms[i]) * exp(gsl_vector_get(position, i) - ORIGIN);
    }
}

/* Its square grows as that of `misfit` up to about 1, and in proportion beyond. */
static double softened(double misfit)
{
    return misfit * sqrt(2 / (1 + sqrt(1 + misfit * misfit)));
}

static int evaluate(const gsl_vector *position, void *data, gsl_vector *residuals)
{
    const problem *of = data;
    take_position(of, position);
    for (guint i = 0; i < of->cases->len; i++) {
        const lf_timed_case *timed = of->cases->pdata[i];
        double ratio = lf_case_formula_seconds(timed, &of->fit->rates) / timed->point.seconds;
        gsl_vector_set(residuals, i, softened(log(ratio) / USUAL_MISFIT));
    }
    for (size_t i = 0; i < of->count; i++) {
        double weight =
            of->fit->borrowed[of->terms[i]] ? 1 / BORROWED_PRIOR : of->prior_weight / WEAK_PRIOR;
        gsl_vector_set(residuals, of->cases->len + i,
                       weight * (gsl_vector_get(position, i) - ORIGIN));
    }
    return GSL_SUCCESS;
}

static void read_deviations(const problem *of, gsl_multifit_nlinear_workspace *solver,
                            double *deviations)
{
    double scatter = 1; /* of the cases, in units of the usual misfit */
    double quantile = gsl_cdf_ugaussian_Pinv(UPPER_END);
    if (of->cases->len > of->count) {
        double freedom = (double)(of->cases->len - of->count);
        gsl_vector_view misfits =
            gsl_vector_subvector(gsl_multifit_nlinear_residual(solver), 0, of->cases->len);
        scatter = gsl_blas_dnrm2(&misfits.vector) / sqrt(freedom);
        quantile = gsl_cdf_tdist_Pinv(UPPER_END, freedom);
    }
    gsl_matrix *covariance = gsl_matrix_alloc(of->count, of->count);
    gsl_multifit_nlinear_covar(gsl_multifit_nlinear_jac(solver), 0, covariance);
    for (size_t i = 0; i < of->count; i++) {
        double deviation = sqrt(gsl_matrix_get(covariance, i, i));
        deviations[of->terms[i]] = deviation * MAX(scatter, 1);
        of->fit->uncertainty[of->terms[i]] = quantile * deviation * scatter;
    }
    gsl_matrix_free(covariance);
}

/* Goes on from the fit's rates. A search that stalls is at its best point, so nothing fails. */
static void solve(const GPtrArray *cases, double prior_weight, lf_term_fit *fit, double *deviations)
{
    problem of = {.cases = cases, .fit = fit, .prior_weight = prior_weight};
    double start[LF_TERM_COUNT];
    for (lf_term term = 0; term < LF_TERM_COUNT; term++) {
        if (fit->fitted[term]) {
            start[of.count] = ORIGIN + log(fit->rates.of[term] / centre_of(fit, term));
            of.terms[of.count++] = term;
        }
    }
    if (of.count == 0) {
        return;
    }
    gsl_multifit_nlinear_fdf function = {
        .f = evaluate, .n = cases->len + of.count, .p = of.count, .params = &of};
    gsl_multifit_nlinear_parameters settings = gsl_multifit_nlinear_default_parameters();
    settings.scale = gsl_multifit_nlinear_scale_levenberg;
    settings.solver = gsl_multifit_nlinear_solver_cholesky;
    gsl_multifit_nlinear_workspace *solver =
        gsl_multifit_nlinear_alloc(gsl_multifit_nlinear_trust, &settings, function.n, function.p);
    gsl_vector_view position = gsl_vector_view_array(start, of.count);
    int reason = 0;
    gsl_multifit_nlinear_init(&position.vector, &function, solver);
    gsl_multifit_nlinear_driver(MOST_ITERATIONS, STEP_TOLERANCE, 0, 0, NULL, NULL, &reason, solver);
    take_position(&of, gsl_multifit_nlinear_position(solver));
    if (deviations) {
        read_deviations(&of, solver, deviations);
    }
    gsl_multifit_nlinear_free(solver);
}

static double limit_of(const lf_term_fit *fit, lf_term term)
{
    bool is_efficiency = term == LF_TERM_COMPUTE_EFFICIENCY || term == LF_TERM_MEMORY_EFFICIENCY;
    return is_efficiency || fit->borrowed[term] ? NARROW_LIMIT : WIDE_LIMIT;
}

/* Where an added term and one of the roofline's can stand in for each other, the roofline's stays,
 * as it carries over to more kernels. LF_TERM_COUNT where all are determined. */
static lf_term least_determined(const lf_term_fit *fit, const double *deviations)
{
    lf_term worst = LF_TERM_COUNT;
    double worst_excess = 1;
    for (lf_term term = 0; term < LF_TERM_COUNT; term++) {
        if ((int)term == LF_ADDED_TERM_COUNT && worst != LF_TERM_COUNT) {
            break;
        }
        double excess = deviations[term] / limit_of(fit, term);
        if (fit->fitted[term] && !(excess <= worst_excess)) {
            worst = term;
            worst_excess = excess;
        }
    }
    return worst;
}

static void keep_determined(const GPtrArray *cases, double prior_weight, lf_term_fit *fit)
{
    for (;;) {
        double deviations[LF_TERM_COUNT] = {0};
        solve(cases, prior_weight, fit, deviations);
        lf_term worst = least_determined(fit, deviations);
        if (worst == LF_TERM_COUNT) {
            return;
        }
        fit->fitted[worst] = false;
        fit->rates.of[worst] = fit->start.of[worst];
    }
}

lf_term_fit lf_fit_terms(const GPtrArray *cases, const lf_profile *profile)
{
    lf_term_fit fit = {.start = lf_kernel_rates_of(profile, LF_LEAN_NONE)};
    fit.rates = fit.start;
    for (lf_term term = 0; term < LF_TERM_COUNT; term++) {
        fit.rates.of[term] = centre_of(&fit, term);
        fit.fitted[term] = fit.rates.of[term] > 0;
        fit.borrowed[term] =
            lf_rests_on_measurement(lf_parameter_of(profile, lf_term_field(term)).source);
    }
    keep_determined(cases, 1, &fit);
    keep_determined(cases, FADED, &fit);
    return fit;
}

lf_kernel_rates lf_refit_terms(const GPtrArray *cases, const lf_term_fit *fit)
{
    lf_term_fit again = *fit;
    solve(cases, 1, &again, NULL);
    return again.rates;
}
