/* The calls of CUDA, NCCL and cuBLAS that linkfit makes, declared from their public headers.
 * Handles are pointers, enums are ints, and a status of 0 is success. */
#ifndef LINKFIT_BENCH_TRANSPORT_ACCELERATOR_CUDA_API_H
#define LINKFIT_BENCH_TRANSPORT_ACCELERATOR_CUDA_API_H

#include "bench/transport/accelerator/library.h"

enum {
    CUDA_ERROR_NOT_READY = 600,
    CUDA_MEMCPY_HOST_TO_DEVICE = 1,
    CUDA_MEMCPY_DEVICE_TO_HOST = 2,
    CUDA_MEMCPY_DEVICE_TO_DEVICE = 3,
    CUDA_NAME_BYTES = 256,
};

/* The real struct is about 1 KiB and changes with each release, but always starts with the name. */
typedef struct {
    char name[CUDA_NAME_BYTES];
    size_t room_for_the_rest[1024];
} lf_cuda_properties;

#define LF_CUDA_CALLS(CALL)                                                                        \
    CALL(NEEDED, const char *, cudaGetErrorString, int status)                                     \
    CALL(NEEDED, int, cudaRuntimeGetVersion, int *version)                                         \
    CALL(NEEDED, int, cudaDriverGetVersion, int *version)                                          \
    CALL(NEEDED, int, cudaGetDeviceCount, int *count)                                              \
    CALL(NEEDED, int, cudaGetDeviceProperties, lf_cuda_properties *properties, int device)         \
    CALL(NEEDED, int, cudaDeviceGetPCIBusId, char *text, int room, int device)                     \
    CALL(NEEDED, int, cudaSetDevice, int device)                                                   \
    CALL(NEEDED, int, cudaMemGetInfo, size_t *free_bytes, size_t *total_bytes)                     \
    CALL(NEEDED, int, cudaMalloc, void **memory, size_t bytes)                                     \
    CALL(NEEDED, int, cudaFree, void *memory)                                                      \
    CALL(NEEDED, int, cudaMemsetAsync, void *memory, int value, size_t bytes, void *stream)        \
    CALL(NEEDED, int, cudaMemcpyAsync, void *to, const void *from, size_t bytes, int kind,         \
         void *stream)                                                                             \
    CALL(NEEDED, int, cudaStreamCreate, void **stream)                                             \
    CALL(NEEDED, int, cudaStreamDestroy, void *stream)                                             \
    CALL(NEEDED, int, cudaStreamQuery, void *stream)                                               \
    CALL(NEEDED, int, cudaStreamSynchronize, void *stream)                                         \
    CALL(NEEDED, int, cudaEventCreate, void **event)                                               \
    CALL(NEEDED, int, cudaEventDestroy, void *event)                                               \
    CALL(NEEDED, int, cudaEventRecord, void *event, void *stream)                                  \
    CALL(NEEDED, int, cudaEventQuery, void *event)                                                 \
    CALL(NEEDED, int, cudaEventElapsedTime, float *ms, void *start, void *end)
LF_API(lf_cuda_api, LF_CUDA_CALLS);

enum {
    NCCL_UNIQUE_ID_BYTES = 128,
    NCCL_INT8 = 0,
    NCCL_FLOAT32 = 7,
    NCCL_SUM = 0,
};

typedef struct {
    char bytes[NCCL_UNIQUE_ID_BYTES];
} lf_nccl_id;

#define LF_NCCL_CALLS(CALL)                                                                        \
    CALL(NEEDED, const char *, ncclGetErrorString, int status)                                     \
    CALL(NEEDED, int, ncclGetVersion, int *version)                                                \
    CALL(NEEDED, int, ncclGetUniqueId, lf_nccl_id *id)                                             \
    CALL(NEEDED, int, ncclCommInitRank, void **comm, int ranks, lf_nccl_id id, int rank)           \
    CALL(NEEDED, int, ncclCommDestroy, void *comm)                                                 \
    CALL(NEEDED, int, ncclCommGetAsyncError, void *comm, int *status)                              \
    CALL(NEEDED, int, ncclAllReduce, const void *send, void *receive, size_t count, int type,      \
         int op, void *comm, void *stream)                                                         \
    CALL(NEEDED, int, ncclAllGather, const void *send, void *receive, size_t count, int type,      \
         void *comm, void *stream)                                                                 \
    CALL(NEEDED, int, ncclReduceScatter, const void *send, void *receive, size_t count, int type,  \
         int op, void *comm, void *stream)                                                         \
    CALL(NEEDED, int, ncclBroadcast, const void *send, void *receive, size_t count, int type,      \
         int root, void *comm, void *stream)                                                       \
    CALL(NEEDED, int, ncclSend, const void *buffer, size_t count, int type, int peer, void *comm,  \
         void *stream)                                                                             \
    CALL(NEEDED, int, ncclRecv, void *buffer, size_t count, int type, int peer, void *comm,        \
         void *stream)                                                                             \
    CALL(NEEDED, int, ncclGroupStart, void)                                                        \
    CALL(NEEDED, int, ncclGroupEnd, void)                                                          \
    /* From NCCL 2.13. */                                                                          \
    CALL(OPTIONAL, const char *, ncclGetLastError, void *comm)
LF_API(lf_nccl_api, LF_NCCL_CALLS);

enum {
    CUBLAS_OP_N = 0,
    CUBLAS_OP_T = 1,
    CUBLAS_COMPUTE_32F = 68,
    CUBLAS_COMPUTE_32I = 72,
    CUBLAS_GEMM_DEFAULT = -1,
    CUDA_R_16F = 2,
    CUDA_R_8I = 3,
    CUDA_R_32I = 10,
    CUDA_R_16BF = 14,
};

#define LF_CUBLAS_CALLS(CALL)                                                                      \
    CALL(NEEDED, int, cublasCreate_v2, void **handle)                                              \
    CALL(NEEDED, int, cublasDestroy_v2, void *handle)                                              \
    CALL(NEEDED, int, cublasSetStream_v2, void *handle, void *stream)                              \
    CALL(NEEDED, int, cublasSaxpy_v2, void *handle, int count, const float *alpha, const float *x, \
         int x_stride, float *y, int y_stride)                                                     \
    CALL(NEEDED, int, cublasGemmEx, void *handle, int a_op, int b_op, int m, int n, int k,         \
         const void *alpha, const void *a, int a_type, int a_stride, const void *b, int b_type,    \
         int b_stride, const void *beta, void *c, int c_type, int c_stride, int compute_type,      \
         int algorithm)                                                                            \
    /* From CUDA 11.4. */                                                                          \
    CALL(OPTIONAL, const char *, cublasGetStatusString, int status)
LF_API(lf_cublas_api, LF_CUBLAS_CALLS);

#endif
