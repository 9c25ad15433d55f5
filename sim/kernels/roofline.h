/* The time of one compute operator: the slower of its memory traffic and its arithmetic, and the
 * cost of launching it. */
#ifndef LINKFIT_SIM_KERNELS_ROOFLINE_H
#define LINKFIT_SIM_KERNELS_ROOFLINE_H

#include "profiles/profile.h"

typedef struct {
    const char *name;
    double bytes;      /* all inputs and all outputs */
    double held_bytes; /* the weights and tables that it keeps in memory, read or not */
    double matrix_ops;
    double vector_fp16_ops;
    double vector_fp32_ops;
    lf_dtype matrix_dtype;
    int launches; /* 0 counts as 1 */
} lf_work;

/* What a device sustains, efficiencies included. A rate is 0 where the profile lacks the type. */
typedef struct {
    double memory_bytes_ps;
    double matrix_ops_ps[LF_DTYPE_COUNT];
    double vector_fp16_ops_ps;
    double vector_fp32_ops_ps;
    double matrix_launch_s;
    double vector_launch_s;
} lf_roofline;

typedef struct {
    double seconds; /* the larger of memory_s and arithmetic_s, plus fixed_s */
    double memory_s;
    double arithmetic_s; /* infinite where the device lacks a type that the work needs */
    double fixed_s;
} lf_work_time;

lf_roofline lf_profile_roofline(const lf_profile *profile);
lf_work_time lf_roofline_time(const lf_roofline *roofline, const lf_work *work);

#endif
