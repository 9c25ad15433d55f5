#include "sim/kernels/kernel.h"

#include <math.h>

const char *const lf_bound_names[] = {"memory", "compute", "communication", "launch", NULL};

double lf_leaning_seconds(lf_estimate time_s, lf_lean lean)
{
    double end = lean == LF_LEAN_FAST ? time_s.low : time_s.high;
    return lean != LF_LEAN_NONE && isfinite(end) && end > 0 ? end : time_s.value;
}

static void lean_cost(lf_parameter *cost, lf_lean lean)
{
    cost->estimate.value = lf_leaning_seconds(cost->estimate, lean);
}

lf_kernel_rates lf_kernel_rates_of(const lf_profile *profile, lf_lean lean)
{
    lf_profile device = *profile;
    lf_lean opposite = (lf_lean)-lean; /* an efficiency is fast at its high end */
    lean_cost(&device.compute_efficiency, opposite);
    lean_cost(&device.memory_efficiency, opposite);
    lean_cost(&device.mma_op_cost_s, lean);
    lean_cost(&device.gp_op_cost_s, lean);
    return (lf_kernel_rates){.profile = profile, .roofline = lf_profile_roofline(&device)};
}

static lf_timing time_work(const lf_kernel_rates *rates, const lf_work *work)
{
    const lf_profile *profile = rates->profile;
    lf_work_time time = lf_roofline_time(&rates->roofline, work);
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
