#include "core/estimate.h"

lf_estimate lf_scale(lf_estimate estimate, double factor)
{
    return (lf_estimate){estimate.value * factor, estimate.low * factor, estimate.high * factor};
}

lf_estimate lf_widen(lf_estimate estimate, double uncertainty)
{
    if (uncertainty == 0 || estimate.value == 0) {
        return estimate;
    }
    double added = expm1(uncertainty);
    double below = estimate.value / estimate.low - 1;
    double above = estimate.high / estimate.value - 1;
    estimate.low = estimate.value / (1 + sqrt(below * below + added * added));
    estimate.high = estimate.value * (1 + sqrt(above * above + added * added));
    return estimate;
}
