/* The most probable position of the knobs, given serving results and the priors. */
#ifndef LINKFIT_FIT_SERVING_SOLVE_H
#define LINKFIT_FIT_SERVING_SOLVE_H

#include "fit/serving/response.h"

/* How a case counts. */
typedef struct {
    double errors[LF_METRIC_COUNT]; /* to expect in the logarithm of each time */
    double share;                   /* of a whole result; 0 for one that does not count */
} lf_weight;

/* The response at the best position. */
lf_response *lf_solve_knobs(const lf_serving_problem *problem, const lf_weight *weights,
                            const lf_position *first_guess, GError **error);
/* The best position by the response alone, with no further simulation. */
lf_position lf_solve_response(const lf_response *response, const lf_weight *weights);

/* The inverse of the position's covariance. */
typedef struct {
    double of[LF_KNOB_COUNT][LF_KNOB_COUNT];
} lf_precision_matrix;

lf_precision_matrix lf_prior_precision(void);
/* Adds what one case tells. A time that disagrees with its simulation tells less. */
void lf_add_evidence(lf_precision_matrix *precision, const lf_response *response, guint index,
                     lf_weight weight);
/* The logarithm of the determinant: the higher, the more is known. */
double lf_information(lf_precision_matrix precision);
/* The standard deviation of each knob. */
lf_position lf_deviations(lf_precision_matrix precision);

#endif
