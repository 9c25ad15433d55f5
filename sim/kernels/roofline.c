#include "sim/kernels/roofline.h"

#include <math.h>

lf_roofline lf_profile_roofline(const lf_profile *profile)
{
    double efficiency = profile->compute_efficiency.estimate.value;
    lf_roofline roofline = {
        .memory_bytes_ps =
            profile->memory_bandwidth_bytes_ps * profile->memory_efficiency.estimate.value,
        .vector_fp16_ops_ps = profile->gp_ops[LF_DTYPE_FP16] * efficiency,
        .vector_fp32_ops_ps = profile->gp_ops[LF_DTYPE_FP32] * efficiency,
        .matrix_launch_s = profile->mma_op_cost_s.estimate.value,
        .vector_launch_s = profile->gp_op_cost_s.estimate.value,
    };
    for (int dtype = 0; dtype < LF_DTYPE_COUNT; dtype++) {
        roofline.matrix_ops_ps[dtype] = profile->mma_ops[dtype] * efficiency;
    }
    return roofline;
}

static double seconds_for(double amount, double rate)
{
    if (amount <= 0) {
        return 0;
    }
    return rate > 0 ? amount / rate : INFINITY;
}

lf_work_time lf_roofline_time(const lf_roofline *roofline, const lf_work *work)
{
    double fixed_s = work->matrix_ops > 0 ? roofline->matrix_launch_s : roofline->vector_launch_s;
    lf_work_time time = {
        .memory_s = seconds_for(work->bytes, roofline->memory_bytes_ps),
        .arithmetic_s = seconds_for(work->matrix_ops, roofline->matrix_ops_ps[work->matrix_dtype]) +
                        seconds_for(work->vector_fp16_ops, roofline->vector_fp16_ops_ps) +
                        seconds_for(work->vector_fp32_ops, roofline->vector_fp32_ops_ps),
        .fixed_s = MAX(work->launches, 1) * fixed_s,
    };
    time.seconds = MAX(time.memory_s, time.arithmetic_s) + time.fixed_s;
    return time;
}
