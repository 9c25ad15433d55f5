#include "bench/transport/accelerator/ascend/call.h"

#include <string.h>

/* A tile of the NZ layout is 16 rows of 32 bytes. */
enum { TILE_ROWS = 16, TILE_ROW_BYTES = 32 };

/* Destroying a list destroys its tensors. */
void lf_aclnn_call_clear(lf_aclnn_call *call)
{
    const lf_aclnn_api *aclnn = &call->ascend->aclnn;
    for (int i = 0; i < call->count; i++) {
        if (call->handles[i]) {
            (call->is_list[i] ? aclnn->aclDestroyTensorList
                              : aclnn->aclDestroyTensor)(call->handles[i]);
        }
    }
}

/* [k, n] is stored as [n / n0, k / 16, 16, n0], both rounded up. Gives the new count. */
static uint64_t cut_into_tiles(int64_t *storage, uint64_t dimensions, int type)
{
    int64_t columns =
        TILE_ROW_BYTES / (int64_t)(type == ACL_INT8 ? sizeof(int8_t) : sizeof(uint16_t));
    int64_t *matrix = storage + dimensions - 2;
    const int64_t tiles[] = {(matrix[1] + columns - 1) / columns,
                             (matrix[0] + TILE_ROWS - 1) / TILE_ROWS, TILE_ROWS, columns};
    memcpy(matrix, tiles, sizeof tiles);
    return dimensions + 2;
}

void *lf_aclnn_tensor(lf_aclnn_call *call, lf_tensor tensor)
{
    int64_t shape[LF_MOST_TENSOR_DIMENSIONS] = {0};
    int64_t strides[LF_MOST_TENSOR_DIMENSIONS] = {0};
    int64_t storage[LF_MOST_TENSOR_DIMENSIONS + 2] = {0};
    uint64_t dimensions = 0;
    for (int i = 0; i < LF_MOST_TENSOR_DIMENSIONS; i++) {
        if (tensor.shape[i] > 0) {
            storage[dimensions] = shape[dimensions] = (int64_t)tensor.shape[i];
            dimensions++;
        }
    }
    for (uint64_t i = dimensions; i-- > 0;) {
        strides[i] = i + 1 < dimensions ? strides[i + 1] * shape[i + 1] : 1;
    }
    uint64_t stored = tensor.nz ? cut_into_tiles(storage, dimensions, tensor.type) : dimensions;
    g_assert(call->count < LF_MOST_TENSORS);
    return call->handles[call->count++] = call->ascend->aclnn.aclCreateTensor(
               shape, dimensions, tensor.type, strides, 0,
               tensor.nz ? ACL_FORMAT_FRACTAL_NZ : ACL_FORMAT_ND, storage, stored,
               (void *)tensor.memory);
}

void *lf_aclnn_list(lf_aclnn_call *call, lf_tensor tensor)
{
    const void *only = lf_aclnn_tensor(call, tensor);
    void *list = only ? call->ascend->aclnn.aclCreateTensorList(&only, 1) : NULL;
    if (list) {
        call->handles[call->count - 1] = list;
        call->is_list[call->count - 1] = true;
    }
    return list;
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

bool lf_aclnn_launch(lf_aclnn_call *call, const char *name, int (*launch)(LF_ACLNN_LAUNCH),
                     GError **error)
{
    lf_ascend *ascend = call->ascend;
    return grow_workspace(ascend, call->workspace_bytes, error) &&
           lf_acl_check(
               ascend, name,
               launch(ascend->workspace, call->workspace_bytes, call->plan, ascend->stream), error);
}
