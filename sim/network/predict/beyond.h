/* A group that was not measured, from one that was and the algorithm's structure. */
#ifndef LINKFIT_SIM_NETWORK_PREDICT_BEYOND_H
#define LINKFIT_SIM_NETWORK_PREDICT_BEYOND_H

#include "sim/network/predict/query.h"

lf_estimate lf_carry_to_group(const lf_query *query, const lf_curve *anchor);
/* The topology-aware model's time for the query over its time for what `curve` measured, at the
 * same size. NaN where the model lacks a figure. */
double lf_model_ratio(const lf_query *query, const lf_curve *curve);

#endif
