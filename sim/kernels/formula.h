/* The physics of a kernel's time. With a nominal profile it is msmodeling's roofline. */
#ifndef LINKFIT_SIM_KERNELS_FORMULA_H
#define LINKFIT_SIM_KERNELS_FORMULA_H

#include "sim/kernels/kernel.h"

/* A device's peaks, and a value for each term of the formula. The profile must outlive it. */
typedef struct {
    const lf_profile *profile;
    double of[LF_TERM_COUNT];
} lf_kernel_rates;

/* Only the roofline's own terms lean. The others trade against each other, so their intervals do
 * not add up; the formula's error on held-out shapes stands for them. */
lf_kernel_rates lf_kernel_rates_of(const lf_profile *profile, lf_lean lean);

static inline double lf_memory_bytes_ps(const lf_kernel_rates *rates)
{
    return rates->profile->memory_bandwidth_bytes_ps * rates->of[LF_TERM_MEMORY_EFFICIENCY];
}

/* How a kernel is called. All zero is a call in a model's step. */
typedef struct {
    bool warm;   /* repeated on the same data, as far as the L2 cache holds it */
    bool routes; /* experts that are given tokens, and first sort them into rows */
    lf_mode mode;
} lf_kernel_setting;

typedef struct {
    double seconds;
    double fixed_s;
    double setup_s; /* the part of that cost during which memory is read already */
    double memory_s;
    double arithmetic_s; /* infinite where the device lacks a type that the work needs */
    /* The terms that say most about this kernel's fixed cost and its memory time. */
    lf_term cost_term;
    lf_term memory_term;
} lf_work_time;

lf_work_time lf_part_time(const lf_kernel_rates *rates, const lf_kernel_call *kernel,
                          lf_kernel_setting setting, int part);
/* Of all its parts. */
double lf_kernel_seconds(const lf_kernel_rates *rates, const lf_kernel_call *kernel,
                         lf_kernel_setting setting);

#endif
