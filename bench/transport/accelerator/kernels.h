/* The kinds of kernel. Checking one sets its memory up, runs it once and looks at its result; it
 * can then be enqueued until another is checked. */
#ifndef LINKFIT_BENCH_TRANSPORT_ACCELERATOR_KERNELS_H
#define LINKFIT_BENCH_TRANSPORT_ACCELERATOR_KERNELS_H

#include "bench/transport/accelerator/session.h"

/* products.c: matmul and experts */
bool lf_check_products(lf_accelerator *accelerator, const lf_kernel_probe *probe, GError **error);
bool lf_enqueue_products(lf_accelerator *accelerator, const lf_kernel_probe *probe, int count,
                         GError **error);

/* routing.c: dispatch and combine, which every member of the team calls */
bool lf_check_routing(lf_accelerator *accelerator, const lf_team *team,
                      const lf_kernel_probe *probe, GError **error);
/* Enqueues both, with the probe's own operation between the two marks. */
bool lf_enqueue_routing(lf_accelerator *accelerator, const lf_team *team,
                        const lf_kernel_probe *probe, GError **error);

#endif
