#include "sim/kernels/kernel.h"

#include <math.h>

const char *const lf_bound_names[] = {"memory", "compute", "communication", "launch", NULL};

double lf_leaning_seconds(lf_estimate time_s, lf_lean lean)
{
    double end = lean == LF_LEAN_FAST ? time_s.low : time_s.high;
    return lean != LF_LEAN_NONE && isfinite(end) && end > 0 ? end : time_s.value;
}
