/* A group that was not measured, from a smaller and a larger one that were. */
#ifndef LINKFIT_SIM_NETWORK_PREDICT_BETWEEN_H
#define LINKFIT_SIM_NETWORK_PREDICT_BETWEEN_H

#include "sim/network/predict/query.h"

/* Interpolates in log group size, between a curve inside the query's group and one around it. */
lf_estimate lf_interpolate_groups(const lf_query *query, const lf_curve *inside,
                                  const lf_curve *around);

#endif
