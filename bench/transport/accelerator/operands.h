/* The device memory that kernels work on. The host knows what their inputs hold, and so can check
 * their results. */
#ifndef LINKFIT_BENCH_TRANSPORT_ACCELERATOR_OPERANDS_H
#define LINKFIT_BENCH_TRANSPORT_ACCELERATOR_OPERANDS_H

#include "bench/transport/accelerator/session.h"

/* These make the region at least that large, which may move it. The inputs hold a fixed pattern,
 * and the scratch memory zeros. */
bool lf_prepare_inputs(lf_accelerator *accelerator, uint64_t bytes, GError **error);
bool lf_prepare_scratch(lf_accelerator *accelerator, uint64_t bytes, GError **error);

/* Lays tensors out one after the other: gives the offset of `bytes` more, and moves `end` on. */
uint64_t lf_take_room(uint64_t *end, uint64_t bytes);

/* The element of that type at `address`, which lies in the inputs. */
double lf_input_value(const lf_accelerator *accelerator, lf_dtype dtype, const char *address);
/* Of an element in host memory: fp16, bf16 or int8. */
double lf_element_value(lf_dtype dtype, const void *element);
uint64_t lf_element_bytes(lf_dtype dtype);

/* Sets `count` elements of `bytes` each in device memory to the same value. */
bool lf_upload_repeated(lf_accelerator *accelerator, char *to, const void *element, size_t bytes,
                        uint64_t count, GError **error);

static inline uint64_t lf_dimension(const lf_kernel_probe *probe, lf_dim dim)
{
    return (uint64_t)probe->kernel.shape.of[dim];
}

#endif
