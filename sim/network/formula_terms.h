/* What multiplies a link's latency and its time for one byte, read off the formula itself. */
#ifndef LINKFIT_SIM_NETWORK_FORMULA_TERMS_H
#define LINKFIT_SIM_NETWORK_FORMULA_TERMS_H

#include "sim/network/formula.h"

static inline double lf_formula_steps(lf_op op, int ranks)
{
    const lf_link unit = {.latency_s = 1, .bandwidth_bytes_ps = 1, .efficiency = 1};
    return lf_formula_seconds(&unit, op, ranks, 0);
}

/* The bytes that cross a rank's link for each byte that it passes in. */
static inline double lf_formula_traffic(lf_op op, int ranks)
{
    const lf_link unit = {.bandwidth_bytes_ps = 1, .efficiency = 1};
    return lf_formula_seconds(&unit, op, ranks, 1);
}

#endif
