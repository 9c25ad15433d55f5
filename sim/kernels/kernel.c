#include "sim/kernels/kernel.h"

#include <math.h>

const char *const lf_bound_names[] = {"memory", "compute", "communication", "launch", NULL};

double lf_leaning_seconds(lf_estimate time_s, lf_lean lean)
{
    double end = lean == LF_LEAN_FAST ? time_s.low : time_s.high;
    return lean != LF_LEAN_NONE && isfinite(end) && end > 0 ? end : time_s.value;
}

lf_kernel_rates lf_kernel_rates_of(const lf_profile *profile, lf_lean lean)
{
    lf_lean opposite = (lf_lean)-lean; /* an efficiency is fast at its high end */
    return (lf_kernel_rates){
        .profile = profile,
        .memory_bytes_ps = profile->memory_bandwidth_bytes_ps *
                           lf_leaning_seconds(profile->memory_efficiency.estimate, opposite),
        .compute_efficiency = lf_leaning_seconds(profile->compute_efficiency.estimate, opposite),
        .matrix_launch_s = lf_leaning_seconds(profile->mma_op_cost_s.estimate, lean),
        .vector_launch_s = lf_leaning_seconds(profile->gp_op_cost_s.estimate, lean),
    };
}

static double seconds_for(double amount, double rate)
{
    if (amount <= 0) {
        return 0;
    }
    return rate > 0 ? amount / rate : INFINITY;
}

lf_work_time lf_roofline_time(const lf_kernel_rates *rates, const lf_work *work)
{
    const lf_profile *profile = rates->profile;
    double efficiency = rates->compute_efficiency;
    double fixed_s = work->matrix_ops > 0 ? rates->matrix_launch_s : rates->vector_launch_s;
    lf_work_time time = {
        .memory_s = seconds_for(work->bytes, rates->memory_bytes_ps),
        .arithmetic_s =
            seconds_for(work->matrix_ops, profile->mma_ops[work->matrix_dtype] * efficiency) +
            seconds_for(work->vector_fp16_ops, profile->gp_ops[LF_DTYPE_FP16] * efficiency) +
            seconds_for(work->vector_fp32_ops, profile->gp_ops[LF_DTYPE_FP32] * efficiency),
        .fixed_s = MAX(work->launches, 1) * fixed_s,
    };
    time.seconds = MAX(time.memory_s, time.arithmetic_s) + time.fixed_s;
    return time;
}

static lf_timing time_work(const lf_kernel_rates *rates, const lf_work *work)
{
    const lf_profile *profile = rates->profile;
    lf_work_time time = lf_roofline_time(rates, work);
    bool by_memory = time.memory_s >= time.arithmetic_s;
    double busy_s = time.seconds - time.fixed_s;
    const lf_parameter *rate =
        by_memory ? &profile->memory_efficiency : &profile->compute_efficiency;
    const lf_parameter *launch =
        work->matrix_ops > 0 ? &profile->mma_op_cost_s : &profile->gp_op_cost_s;
    lf_bound busy_bound = by_memory ? LF_BOUND_MEMORY : LF_BOUND_COMPUTE;
    return (lf_timing){
        .seconds = time.seconds,
        .bound = time.fixed_s > busy_s ? LF_BOUND_LAUNCH : busy_bound,
        .nominal_s = (lf_rests_on_measurement(rate->source) ? 0 : busy_s) +
                     (lf_rests_on_measurement(launch->source) ? 0 : time.fixed_s),
    };
}

static bool refuse_type(const lf_profile *profile, const lf_work *work, GError **error)
{
    bool lacks_matrix = work->matrix_ops > 0 && !(profile->mma_ops[work->matrix_dtype] > 0);
    return lf_refuse(error, "%s has no %s rate for %s, which %s needs", profile->name,
                     lacks_matrix ? "mma_ops" : "gp_ops",
                     lacks_matrix ? lf_dtype_names[work->matrix_dtype] : "fp16 or fp32",
                     work->name);
}

bool lf_time_kernel(const lf_kernel_rates *rates, const lf_kernel_call *kernel, lf_timing *timings,
                    GError **error)
{
    if (kernel->kind == LF_KERNEL_DISPATCH || kernel->kind == LF_KERNEL_COMBINE) {
        timings[0] = (lf_timing){0}; /* the time of their exchange covers them */
        return true;
    }
    for (int i = 0; i < kernel->part_count; i++) {
        timings[i] = time_work(rates, &kernel->parts[i]);
        if (isinf(timings[i].seconds)) {
            return refuse_type(rates->profile, &kernel->parts[i], error);
        }
    }
    return true;
}
