/* cuBLAS: the matrix product and the addition. Nothing here has run on a GPU. */
#include "bench/transport/accelerator/cuda/cuda.h"

#define CUBLAS(call, ...) check(cuda, #call, cuda->cublas.call(__VA_ARGS__), error)

static const lf_library library = {
    .toolkit = &lf_cuda_toolkit,
    .files = (const char *const[]){"libcublas.so.12", "libcublas.so.13", "libcublas.so.11",
                                   "libcublas.so", NULL},
    .symbols = (const lf_symbol[]){LF_CUBLAS_CALLS(LF_SYMBOL){0}},
};

static bool check(const lf_cuda *cuda, const char *call, int status, GError **error)
{
    const char *(*explain)(int) = cuda->cublas.cublasGetStatusString;
    return status == 0 || lf_fail(error, LF_RUN_FAILED, "%s failed with status %d, \"%s\"", call,
                                  status, explain ? explain(status) : "see cublasStatus_t");
}

static bool load(void *state, GError **error)
{
    lf_cuda *cuda = state;
    return lf_library_bind(&library, &cuda->cublas, error) &&
           CUBLAS(cublasCreate_v2, &cuda->cublas_handle) &&
           CUBLAS(cublasSetStream_v2, cuda->cublas_handle, cuda->stream);
}

static void unload(void *state)
{
    const lf_cuda *cuda = state;
    if (cuda->cublas_handle) {
        cuda->cublas.cublasDestroy_v2(cuda->cublas_handle);
    }
}

/* As a linear layer keeps them, and as int8 needs them to run on the tensor cores. */
static lf_weight_layout weight_layout(G_GNUC_UNUSED void *state,
                                      G_GNUC_UNUSED const lf_product *product)
{
    return LF_WEIGHTS_BY_COLUMN;
}

/* cuBLAS stores by column, so it is asked for the transposed product. The two scalars have the type
 * that the product is computed in. */
static bool multiply(void *state, const lf_product *product, GError **error)
{
    static const float float_scalars[] = {1, 0};
    static const int32_t integer_scalars[] = {1, 0};
    const lf_cuda *cuda = state;
    bool integers = product->dtype == LF_DTYPE_INT8;
    const void *one = integers ? (const void *)&integer_scalars[0] : &float_scalars[0];
    const void *zero = integers ? (const void *)&integer_scalars[1] : &float_scalars[1];
    int float_type = product->dtype == LF_DTYPE_FP16 ? CUDA_R_16F : CUDA_R_16BF;
    int factor_type = integers ? CUDA_R_8I : float_type;
    int m = (int)product->m;
    int n = (int)product->n;
    int k = (int)product->k;
    if (product->groups > 0) {
        return lf_refuse(error, "the bench has no grouped product for cuBLAS");
    }
    return CUBLAS(cublasGemmEx, cuda->cublas_handle, CUBLAS_OP_T, CUBLAS_OP_N, n, m, k, one,
                  product->weights, factor_type, k, product->input, factor_type, k, zero,
                  product->output, integers ? CUDA_R_32I : float_type, n,
                  integers ? CUBLAS_COMPUTE_32I : CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
}

static bool add(void *state, void *to, const void *from, uint64_t floats, GError **error)
{
    const lf_cuda *cuda = state;
    const float one = 1;
    if (floats > G_MAXINT) {
        return lf_refuse(error, "cuBLAS adds less than 8 GiB at once: lower --max-bytes");
    }
    return CUBLAS(cublasSaxpy_v2, cuda->cublas_handle, (int)floats, &one, from, 1, to, 1);
}

const lf_operator_binding lf_cublas_binding = {
    .int8_product_bytes = 4, /* int32 */
    .load = load,
    .unload = unload,
    .weight_layout = weight_layout,
    .multiply = multiply,
    .add = add,
};
