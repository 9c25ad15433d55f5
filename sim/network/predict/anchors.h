/* The measured curves that a prediction rests on. */
#ifndef LINKFIT_SIM_NETWORK_PREDICT_ANCHORS_H
#define LINKFIT_SIM_NETWORK_PREDICT_ANCHORS_H

#include "profiles/calibration.h"
#include "sim/network/predict/predict.h"

typedef struct {
    const lf_curve *nearest; /* NULL where the operation has no curve that will do */
    bool is_own;             /* of the group's own shape; for a transfer, of any pair of its tier */
    const lf_curve *across;  /* with `nearest` it brackets the group; may be NULL */
} lf_anchors;

/* The choice depends on the links as they were `measured`, and so on no what-if. Only among the
 * curves of the group's own shape does it depend on the size. */
lf_anchors lf_find_anchors(const lf_calibration *calibration, const lf_network *measured,
                           const lf_transfer *transfer);

/* A timing of unstated mode serves both, and a transfer of unstated mode takes either. */
static inline bool lf_modes_clash(lf_mode a, lf_mode b)
{
    return a != LF_MODE_UNSTATED && b != LF_MODE_UNSTATED && a != b;
}

static inline double lf_factor_between(double a, double b)
{
    return a > b ? a / b : b / a;
}

#endif
