/* What a machine's own measured shapes show beyond the formula: exact at each of them, smooth
 * between them, and gone at three times or a third of their size. */
#ifndef LINKFIT_SIM_KERNELS_CORRECTION_H
#define LINKFIT_SIM_KERNELS_CORRECTION_H

#include "profiles/kernel_fit.h"
#include "sim/kernels/formula.h"

/* An eager timing below this may be the host's time to enqueue the kernel, and not the device's. */
#define LF_LEAST_EAGER_DEVICE_S 100e-6

typedef struct lf_measured_shapes lf_measured_shapes;

/* `points` holds lf_kernel_point, and must outlive the result. */
lf_measured_shapes *lf_measured_shapes_new(const GArray *points);
void lf_measured_shapes_free(lf_measured_shapes *shapes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lf_measured_shapes, lf_measured_shapes_free)

typedef struct {
    double factor;
    const lf_kernel_point *nearest; /* NULL where none is in reach */
    double remoteness; /* 0 at a measured shape, and 1 from twice or half its size on */
} lf_kernel_correction;

/* Only timings of `op` count. `shapes` may be NULL. */
lf_kernel_correction lf_correct_kernel(lf_measured_shapes *shapes, lf_op op,
                                       const lf_kernel_call *kernel, lf_kernel_setting setting);

#endif
