/* The work of a kernel that is known by its shape, counted as a model's step counts it. */
#ifndef LINKFIT_SIM_KERNELS_WORK_H
#define LINKFIT_SIM_KERNELS_WORK_H

#include "sim/kernels/formula.h"

/* A call together with all that it points to, so that it can be copied. */
typedef struct {
    lf_kernel_kind kind;
    lf_precision precision;
    lf_kernel_setting setting;
    union {
        lf_vector_shape vector;
        lf_matmul_shape matmul;
        lf_attention_shape attention;
        lf_experts_shape experts;
    } shape;
    lf_work parts[LF_MAX_KERNEL_PARTS];
    int part_count;
} lf_kernel_work;

/* Of fused experts it holds the experts alone, and of dispatch and combine nothing. The part of a
 * vector kernel takes its name from `kernel`, which must outlive it. */
lf_kernel_work lf_work_of_case(const lf_kernel_case *kernel, lf_mode mode);

bool lf_multiplies_int8(lf_precision precision);

/* The call points into `work`. */
static inline lf_kernel_call lf_call_of_work(const lf_kernel_work *work)
{
    return (lf_kernel_call){.kind = work->kind,
                            .precision = work->precision,
                            .shape.vector = &work->shape.vector, /* all of them lie there */
                            .parts = work->parts,
                            .part_count = work->part_count};
}

#endif
