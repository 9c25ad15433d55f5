/* The bindings for NVIDIA GPUs. */
#ifndef LINKFIT_BENCH_TRANSPORT_ACCELERATOR_CUDA_CUDA_H
#define LINKFIT_BENCH_TRANSPORT_ACCELERATOR_CUDA_CUDA_H

#include "bench/transport/accelerator/cuda/api.h"
#include "bench/transport/accelerator/vendor.h"

#define LF_CUDA_VISIBLE_VARIABLE "CUDA_VISIBLE_DEVICES"

typedef struct {
    lf_cuda_api runtime;
    lf_nccl_api nccl;
    lf_cublas_api cublas;

    void *stream;
    void *events[LF_MARK_COUNT];
    void *cublas_handle;
} lf_cuda;

extern const lf_toolkit lf_cuda_toolkit;
extern const lf_runtime_binding lf_cuda_binding;
extern const lf_collective_binding lf_nccl_binding;
extern const lf_operator_binding lf_cublas_binding;

#endif
