/* cuBLAS. */
#include "tests/doubles/device.h"

enum { NOT_INITIALIZED = 1, INVALID_VALUE = 7, NOT_SUPPORTED = 15 };
enum { PLAIN = 0, TRANSPOSED = 1, DEFAULT_ALGORITHM = -1, COMPUTE_FP32 = 68, COMPUTE_INT32 = 72 };
enum { TYPE_FP16 = 2, TYPE_INT8 = 3, TYPE_INT32 = 10, TYPE_BF16 = 14 };

typedef struct {
    void *stream;
} context;

int cublasCreate_v2(context **handle)
{
    *handle = g_new0(context, 1);
    return 0;
}

int cublasDestroy_v2(context *handle)
{
    g_free(handle);
    return 0;
}

int cublasSetStream_v2(context *handle, void *stream)
{
    handle->stream = stream;
    return 0;
}

int cublasSaxpy_v2(context *handle, int count, const float *alpha, const float *x, int x_stride,
                   float *y, int y_stride)
{
    if (!is_stream(handle->stream)) {
        return NOT_INITIALIZED;
    }
    return *alpha == 1 && x_stride == 1 && y_stride == 1 && enqueue_add(y, y, x, (uint64_t)count)
               ? 0
               : INVALID_VALUE;
}

int cublasGemmEx(context *handle, int a_op, int b_op, int m, int n, int k, const void *alpha,
                 const void *a, int a_type, int a_stride, const void *b, int b_type, int b_stride,
                 const void *beta, void *c, int c_type, int c_stride, int compute_type,
                 int algorithm)
{
    bool integers = a_type == TYPE_INT8 && c_type == TYPE_INT32 && compute_type == COMPUTE_INT32 &&
                    a_op == TRANSPOSED && b_op == PLAIN && *(const int32_t *)alpha == 1;
    bool floats = (a_type == TYPE_FP16 || a_type == TYPE_BF16) && c_type == a_type &&
                  compute_type == COMPUTE_FP32 && *(const float *)alpha == 1;
    if (!is_stream(handle->stream)) {
        return NOT_INITIALIZED;
    }
    if ((!integers && !floats) || a_type != b_type || !beta || algorithm != DEFAULT_ALGORITHM) {
        return NOT_SUPPORTED;
    }
    matmul_call call = {
        .type = integers ? INT8 : (a_type == TYPE_FP16 ? FP16 : BF16),
        /* It stores by column, so this is the transposed product. */
        .layout = a_op == TRANSPOSED ? COLUMN_MAJOR : ROW_MAJOR,
        .m = (uint64_t)n,
        .n = (uint64_t)m,
        .k = (uint64_t)k,
        .groups = 1,
        .input = b,
        .weights = a,
        .output = c,
    };
    bool strides_fit =
        a_stride == (a_op == PLAIN ? m : k) && b_op == PLAIN && b_stride == k && c_stride == m;
    return strides_fit && enqueue_matmul(&call) ? 0 : INVALID_VALUE;
}
