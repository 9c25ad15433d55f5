/* The time of one transfer or collective. */
#ifndef LINKFIT_REPORTS_JSON_PREDICTION_H
#define LINKFIT_REPORTS_JSON_PREDICTION_H

#include "sim/kernels/predict.h"
#include "sim/network/predict/predict.h"

json_t *lf_prediction_to_json(const lf_profile *profile, const lf_transfer *transfer,
                              const lf_prediction *prediction);
json_t *lf_kernel_prediction_to_json(const lf_profile *profile, const lf_kernel_case *kernel,
                                     const lf_kernel_prediction *prediction);

#endif
