/* The most probable position of the knobs, given serving results and the priors. */
#ifndef LINKFIT_FIT_SERVING_SOLVE_H
#define LINKFIT_FIT_SERVING_SOLVE_H

#include "fit/serving/response.h"

/* For each case and metric, one over the error to expect in the logarithm of its time; 0 for a time
 * that does not count. */
typedef double lf_weights[LF_METRIC_COUNT];

/* The response at the best position. */
lf_response *lf_solve_knobs(const lf_serving_problem *problem, lf_weights *weights,
                            const lf_position *first_guess, GError **error);
/* The best position by the response alone, with no further simulation. */
lf_position lf_solve_response(const lf_response *response, lf_weights *weights);

/* The inverse of the position's covariance. */
typedef struct {
    double of[LF_KNOB_COUNT][LF_KNOB_COUNT];
} lf_precision_matrix;

lf_precision_matrix lf_prior_precision(void);
/* Adds what one case tells. A time that disagrees with its simulation tells less. */
void lf_add_evidence(lf_precision_matrix *precision, const lf_response *response, guint index,
                     const lf_weights weights);
/* The logarithm of the determinant: the higher, the more is known. */
double lf_information(lf_precision_matrix precision);
/* The standard deviation of each knob. */
lf_position lf_deviations(lf_precision_matrix precision);

#endif
