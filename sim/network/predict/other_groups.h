/* A group that was not measured, from those that were. */
#ifndef LINKFIT_SIM_NETWORK_PREDICT_OTHER_GROUPS_H
#define LINKFIT_SIM_NETWORK_PREDICT_OTHER_GROUPS_H

#include "sim/network/predict/query.h"

/* Interpolates in log group size, between a curve inside the query's group and one around it. */
lf_estimate lf_interpolate_groups(const lf_query *query, const lf_curve *inside,
                                  const lf_curve *around);
lf_estimate lf_carry_to_group(const lf_query *query, const lf_curve *anchor);
/* The topology-aware model's time for the query over its time for what `curve` measured, at the
 * same size. NaN where the model lacks a figure. */
double lf_model_ratio(const lf_query *query, const lf_curve *curve);

#endif
