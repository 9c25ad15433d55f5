/* Ascend's operator library: the matrix product and the addition. */
#include "bench/transport/accelerator/ascend/ascend.h"

#define ACLNN(call, ...) lf_acl_check(ascend, #call, ascend->aclnn.call(__VA_ARGS__), error)

enum { KEEP_DTYPE = 0 };

static const lf_library library = {
    .toolkit = &lf_cann_toolkit,
    .files = (const char *const[]){"libnnopbase.so", "libopapi.so", "libopapi_math.so",
                                   "libopapi_nn.so", NULL},
    .symbols = (const lf_symbol[]){LF_ACLNN_CALLS(LF_SYMBOL){0}},
};

/* One launch of an operator. A tensor that could not be made is NULL, which planning refuses. */
typedef struct {
    void *left;
    void *right;
    void *scale;
    void *result;
    void *plan;
    uint64_t workspace_bytes;
} operation;

static bool load(void *state, GError **error)
{
    lf_ascend *ascend = state;
    const float one = 1;
    if (!lf_library_bind(&library, &ascend->aclnn, error)) {
        return false;
    }
    ascend->unit_scale = lf_acl_binding.allocate(ascend, sizeof one, error);
    return ascend->unit_scale &&
           lf_acl_binding.transfer(ascend, LF_COPY_TO_DEVICE, ascend->unit_scale, &one, sizeof one,
                                   error);
}

static void unload(void *state)
{
    lf_ascend *ascend = state;
    if (ascend->workspace) {
        lf_acl_binding.release(ascend, ascend->workspace);
    }
    if (ascend->unit_scale) {
        lf_acl_binding.release(ascend, ascend->unit_scale);
    }
}

static void *vector(const lf_ascend *ascend, const void *memory, uint64_t floats)
{
    const int64_t length = (int64_t)floats;
    const int64_t stride = 1;
    return ascend->aclnn.aclCreateTensor(&length, 1, ACL_FLOAT, &stride, 0, ACL_FORMAT_ND, &length,
                                         1, (void *)memory);
}

static void *matrix(const lf_ascend *ascend, void *memory, int side, int type)
{
    const int64_t shape[] = {side, side};
    const int64_t strides[] = {side, 1};
    return ascend->aclnn.aclCreateTensor(shape, 2, type, strides, 0, ACL_FORMAT_ND, shape, 2,
                                         memory);
}

static void destroy_tensors(const lf_ascend *ascend, const operation *op)
{
    const void *tensors[] = {op->left, op->right, op->scale, op->result};
    for (size_t i = 0; i < G_N_ELEMENTS(tensors); i++) {
        if (tensors[i]) {
            ascend->aclnn.aclDestroyTensor(tensors[i]);
        }
    }
}

/* It grows only on an operator's first launch, which is never timed. */
static bool grow_workspace(lf_ascend *ascend, uint64_t bytes, GError **error)
{
    if (bytes <= ascend->workspace_bytes) {
        return true;
    }
    if (ascend->workspace) {
        /* Enqueued operators may still use the old one. The bench's watchdog bounds this wait. */
        bool drained = false;
        if (!lf_acl_binding.wait(ascend, LF_MAX_SECONDS, &drained, error)) {
            return false;
        }
        lf_acl_binding.release(ascend, ascend->workspace);
    }
    ascend->workspace = lf_acl_binding.allocate(ascend, bytes, error);
    ascend->workspace_bytes = ascend->workspace ? bytes : 0;
    return ascend->workspace != NULL;
}

#define LAUNCH(call, op)                                                                           \
    (grow_workspace(ascend, (op)->workspace_bytes, error) &&                                       \
     ACLNN(call, ascend->workspace, (op)->workspace_bytes, (op)->plan, ascend->stream))

static bool multiply_floats(lf_ascend *ascend, operation *op, GError **error)
{
    return ACLNN(aclnnMatmulGetWorkspaceSize, op->left, op->right, op->result, KEEP_DTYPE,
                 &op->workspace_bytes, &op->plan) &&
           LAUNCH(aclnnMatmul, op);
}

static bool multiply_integers(lf_ascend *ascend, operation *op, GError **error)
{
    op->scale = vector(ascend, ascend->unit_scale, 1);
    /* V3 comes first, because the early releases of V5 take only 4-bit weights. */
    if (ascend->aclnn.aclnnQuantMatmulV3GetWorkspaceSize && ascend->aclnn.aclnnQuantMatmulV3) {
        return ACLNN(aclnnQuantMatmulV3GetWorkspaceSize, op->left, op->right, op->scale, NULL, NULL,
                     false, false, op->result, &op->workspace_bytes, &op->plan) &&
               LAUNCH(aclnnQuantMatmulV3, op);
    }
    if (ascend->aclnn.aclnnQuantMatmulV5GetWorkspaceSize && ascend->aclnn.aclnnQuantMatmulV5) {
        return ACLNN(aclnnQuantMatmulV5GetWorkspaceSize, op->left, op->right, NULL, op->scale, NULL,
                     NULL, NULL, NULL, NULL, false, false, 0, op->result, &op->workspace_bytes,
                     &op->plan) &&
               LAUNCH(aclnnQuantMatmulV5, op);
    }
    return lf_fail(error, LF_RUN_FAILED, "this CANN has no aclnnQuantMatmulV3 or V5");
}

static bool multiply(void *state, const lf_matmul *matmul, GError **error)
{
    lf_ascend *ascend = state;
    bool integers = matmul->dtype == LF_DTYPE_INT8;
    int product_type = matmul->dtype == LF_DTYPE_FP16 ? ACL_FLOAT16 : ACL_BF16;
    int factor_type = integers ? ACL_INT8 : product_type;
    operation op = {
        .left = matrix(ascend, matmul->left, matmul->side, factor_type),
        .right = matrix(ascend, matmul->right, matmul->side, factor_type),
        .result = matrix(ascend, matmul->product, matmul->side, product_type),
    };
    bool ok =
        integers ? multiply_integers(ascend, &op, error) : multiply_floats(ascend, &op, error);
    destroy_tensors(ascend, &op);
    return ok;
}

static bool add(void *state, void *to, const void *from, uint64_t floats, GError **error)
{
    lf_ascend *ascend = state;
    float one = 1;
    void *alpha = ascend->aclnn.aclCreateScalar(&one, ACL_FLOAT);
    operation op = {.left = vector(ascend, to, floats), .right = vector(ascend, from, floats)};

    bool ok = ACLNN(aclnnAddGetWorkspaceSize, op.left, op.right, alpha, op.left,
                    &op.workspace_bytes, &op.plan) &&
              LAUNCH(aclnnAdd, &op);
    destroy_tensors(ascend, &op);
    if (alpha) {
        ascend->aclnn.aclDestroyScalar(alpha);
    }
    return ok;
}

const lf_operator_binding lf_aclnn_binding = {
    .int8_product_bytes = 2, /* bf16 */
    .load = load,
    .unload = unload,
    .matmul = multiply,
    .add = add,
};
