/* The calls of CANN that linkfit makes, declared from its public headers. Handles are pointers,
 * enums are ints, and a status of 0 is success. */
#ifndef LINKFIT_BENCH_TRANSPORT_ACCELERATOR_ASCEND_API_H
#define LINKFIT_BENCH_TRANSPORT_ACCELERATOR_ASCEND_API_H

#include "bench/transport/accelerator/library.h"

#include <stdint.h>

enum {
    ACL_ERROR_REPEAT_INITIALIZE = 100002,
    ACL_ERROR_RT_STREAM_SYNC_TIMEOUT = 507046,
    ACL_MEM_MALLOC_HUGE_FIRST = 0,
    ACL_MEMCPY_HOST_TO_DEVICE = 1,
    ACL_MEMCPY_DEVICE_TO_HOST = 2,
    ACL_MEMCPY_DEVICE_TO_DEVICE = 3,
    ACL_HBM_MEM = 1,
    ACL_EVENT_RECORDED_STATUS_COMPLETE = 1,
    ACL_DEV_ATTR_SUPER_POD_SERVER_ID = 404,
    ACL_DEV_ATTR_SUPER_POD_ID = 405,
    ACL_RT_DEVS_TOPOLOGY_SIO = 0x20,
    ACL_PKG_VERSION_MAX_SIZE = 128,
    ACL_FORMAT_ND = 2,
    ACL_FORMAT_FRACTAL_NZ = 29,
    ACL_FLOAT = 0,
    ACL_FLOAT16 = 1,
    ACL_INT8 = 2,
    ACL_INT32 = 3,
    ACL_INT64 = 9,
    ACL_BF16 = 27,
};

typedef struct {
    int32_t cube;
    int32_t vector;
    int32_t ai_cpu;
    int32_t memory;
    void *reserved;
} lf_acl_utilization;

#define LF_ACL_CALLS(CALL)                                                                         \
    CALL(NEEDED, int, aclInit, const char *config)                                                 \
    CALL(NEEDED, int, aclFinalize, void)                                                           \
    CALL(NEEDED, const char *, aclGetRecentErrMsg, void)                                           \
    CALL(NEEDED, const char *, aclrtGetSocName, void)                                              \
    CALL(NEEDED, int, aclrtGetDeviceCount, uint32_t *count)                                        \
    CALL(NEEDED, int, aclrtSetDevice, int32_t device)                                              \
    CALL(NEEDED, int, aclrtResetDevice, int32_t device)                                            \
    CALL(NEEDED, int, aclrtGetMemInfo, int kind, size_t *free_bytes, size_t *total_bytes)          \
    CALL(NEEDED, int, aclrtMalloc, void **memory, size_t bytes, int policy)                        \
    CALL(NEEDED, int, aclrtFree, void *memory)                                                     \
    CALL(NEEDED, int, aclrtMemset, void *memory, size_t room, int32_t value, size_t bytes)         \
    CALL(NEEDED, int, aclrtMemcpy, void *to, size_t room, const void *from, size_t bytes,          \
         int kind)                                                                                 \
    CALL(NEEDED, int, aclrtMemcpyAsync, void *to, size_t room, const void *from, size_t bytes,     \
         int kind, void *stream)                                                                   \
    CALL(NEEDED, int, aclrtCreateStream, void **stream)                                            \
    CALL(NEEDED, int, aclrtDestroyStream, void *stream)                                            \
    CALL(NEEDED, int, aclrtSynchronizeStreamWithTimeout, void *stream, int32_t ms)                 \
    CALL(NEEDED, int, aclrtCreateEvent, void **event)                                              \
    CALL(NEEDED, int, aclrtDestroyEvent, void *event)                                              \
    CALL(NEEDED, int, aclrtRecordEvent, void *event, void *stream)                                 \
    CALL(NEEDED, int, aclrtQueryEventStatus, void *event, int *status)                             \
    CALL(NEEDED, int, aclrtEventElapsedTime, float *ms, void *start, void *end)                    \
    /* CANN 8.1 lacks most of them. */                                                             \
    CALL(OPTIONAL, int, aclrtGetVersion, int32_t *major, int32_t *minor, int32_t *patch)           \
    CALL(OPTIONAL, int, aclsysGetVersionStr, char *package, char *version)                         \
    CALL(OPTIONAL, int, aclrtGetPhyDevIdByUserDevId, int32_t device, int32_t *physical_id)         \
    CALL(OPTIONAL, int, aclrtGetPhyDevIdByLogicDevId, int32_t device, int32_t *physical_id)        \
    CALL(OPTIONAL, int, aclrtGetDevicesTopo, uint32_t device, uint32_t other, uint64_t *links)     \
    CALL(OPTIONAL, int, aclrtGetDeviceInfo, uint32_t device, int attribute, int64_t *value)        \
    CALL(OPTIONAL, int, aclrtGetDeviceUtilizationRate, int32_t device, lf_acl_utilization *percent)
LF_API(lf_acl_api, LF_ACL_CALLS);

enum {
    HCCL_ROOT_INFO_BYTES = 4108,
    HCCL_DATA_TYPE_INT8 = 0,
    HCCL_DATA_TYPE_FP32 = 4,
    HCCL_REDUCE_SUM = 0,
    HCCL_SEND = 0,
    HCCL_RECV = 1,
    HCCL_E_PARA = 1,
    HCCL_E_MEMORY = 3,
    HCCL_E_UNAVAIL = 7,
    HCCL_E_TIMEOUT = 9,
    HCCL_E_TCP_CONNECT = 11,
    HCCL_E_ROCE_CONNECT = 12,
    HCCL_E_TCP_TRANSFER = 13,
    HCCL_E_ROCE_TRANSFER = 14,
    HCCL_E_NETWORK = 19,
    HCCL_E_REMOTE = 21,
    HCCL_E_OOM = 24,
};

typedef struct {
    int kind;
    void *buffer;
    uint64_t count;
    int type;
    uint32_t peer;
} lf_hccl_item;

#define LF_HCCL_CALLS(CALL)                                                                        \
    CALL(NEEDED, const char *, HcclGetErrorString, int status)                                     \
    CALL(NEEDED, int, HcclGetRootInfo, void *root_info)                                            \
    CALL(NEEDED, int, HcclCommInitRootInfo, uint32_t ranks, const void *root_info, uint32_t rank,  \
         void **comm)                                                                              \
    CALL(NEEDED, int, HcclCommDestroy, void *comm)                                                 \
    CALL(NEEDED, int, HcclAllReduce, void *send, void *receive, uint64_t count, int type, int op,  \
         void *comm, void *stream)                                                                 \
    CALL(NEEDED, int, HcclAllGather, void *send, void *receive, uint64_t count, int type,          \
         void *comm, void *stream)                                                                 \
    CALL(NEEDED, int, HcclReduceScatter, void *send, void *receive, uint64_t count, int type,      \
         int op, void *comm, void *stream)                                                         \
    CALL(NEEDED, int, HcclAlltoAll, const void *send, uint64_t send_count, int send_type,          \
         const void *receive, uint64_t receive_count, int receive_type, void *comm, void *stream)  \
    CALL(NEEDED, int, HcclBroadcast, void *buffer, uint64_t count, int type, uint32_t root,        \
         void *comm, void *stream)                                                                 \
    CALL(NEEDED, int, HcclScatter, void *send, void *receive, uint64_t count, int type,            \
         uint32_t root, void *comm, void *stream)                                                  \
    CALL(NEEDED, int, HcclSend, void *buffer, uint64_t count, int type, uint32_t peer, void *comm, \
         void *stream)                                                                             \
    CALL(NEEDED, int, HcclRecv, void *buffer, uint64_t count, int type, uint32_t peer, void *comm, \
         void *stream)                                                                             \
    CALL(NEEDED, int, HcclBatchSendRecv, lf_hccl_item *items, uint32_t count, void *comm,          \
         void *stream)                                                                             \
    CALL(OPTIONAL, int, HcclGetCommName, void *comm, char *name)                                   \
    CALL(OPTIONAL, int, HcclGetCommAsyncError, void *comm, int *status)
LF_API(lf_hccl_api, LF_HCCL_CALLS);

/* An operator takes two calls: the first plans it, and the second launches the plan, once. */
#define LF_ACLNN_LAUNCH void *workspace, uint64_t workspace_bytes, void *plan, void *stream
#define LF_OPERATOR(CALL, need, name, ...)                                                         \
    CALL(need, int, name##GetWorkspaceSize, __VA_ARGS__, uint64_t *workspace_bytes, void **plan)   \
    CALL(need, int, name, LF_ACLNN_LAUNCH)

/* A tensor, or a list of tensors; NULL where it is optional and left out. */
typedef const void *lf_handle;

#define LF_ACLNN_CALLS(CALL)                                                                       \
    CALL(NEEDED, void *, aclCreateTensor, const int64_t *shape, uint64_t dimensions, int type,     \
         const int64_t *strides, int64_t offset, int format, const int64_t *storage_shape,         \
         uint64_t storage_dimensions, void *memory)                                                \
    CALL(NEEDED, int, aclDestroyTensor, lf_handle tensor)                                          \
    CALL(NEEDED, void *, aclCreateTensorList, const lf_handle *tensors, uint64_t count)            \
    CALL(NEEDED, int, aclDestroyTensorList, lf_handle list)                                        \
    CALL(NEEDED, void *, aclCreateScalar, void *value, int type)                                   \
    CALL(NEEDED, int, aclDestroyScalar, const void *scalar)                                        \
    LF_OPERATOR(CALL, NEEDED, aclnnAdd, lf_handle left, lf_handle right, const void *alpha,        \
                lf_handle sum)                                                                     \
    LF_OPERATOR(CALL, NEEDED, aclnnMatmul, lf_handle input, lf_handle weights, lf_handle output,   \
                int8_t math_type)                                                                  \
    LF_OPERATOR(CALL, OPTIONAL, aclnnMatmulWeightNz, lf_handle input, lf_handle weights,           \
                lf_handle output, int8_t math_type)                                                \
    LF_OPERATOR(CALL, OPTIONAL, aclnnDynamicQuant, lf_handle input, lf_handle smoothing,           \
                lf_handle output, lf_handle scales)                                                \
    LF_OPERATOR(CALL, OPTIONAL, aclnnQuantMatmulWeightNz, lf_handle input, lf_handle weights,      \
                lf_handle token_scales, lf_handle channel_scales, lf_handle output_scales,         \
                lf_handle input_offsets, lf_handle weight_offsets, lf_handle output_offsets,       \
                lf_handle bias, bool transpose_input, bool transpose_weights, int64_t group_size,  \
                lf_handle output)                                                                  \
    LF_OPERATOR(CALL, OPTIONAL, aclnnQuantMatmulV4, lf_handle input, lf_handle weights,            \
                lf_handle channel_scales, lf_handle offsets, lf_handle token_scales,               \
                lf_handle bias, bool transpose_input, bool transpose_weights, lf_handle output)
LF_API(lf_aclnn_api, LF_ACLNN_CALLS);

/* All handles but `group_rows` are lists. */
#define LF_GROUPED_CALLS(CALL)                                                                     \
    LF_OPERATOR(CALL, NEEDED, aclnnGroupedMatmulV4, lf_handle inputs, lf_handle weights,           \
                lf_handle bias, lf_handle channel_scales, lf_handle offsets,                       \
                lf_handle weight_scales, lf_handle weight_offsets, lf_handle token_scales,         \
                lf_handle group_rows, lf_handle activation_inputs, lf_handle activation_scales,    \
                lf_handle activation_offsets, int64_t split, int64_t axis, int64_t list_style,     \
                int64_t activation, lf_handle outputs, lf_handle activation_outputs,               \
                lf_handle output_scales)
LF_API(lf_grouped_api, LF_GROUPED_CALLS);

#define LF_ROUTING_GROUPS                                                                          \
    const char *communicator, int64_t ranks, int64_t rank, int64_t experts,                        \
        const char *tp_communicator, int64_t tp_ranks, int64_t tp_rank, int64_t shard_type,        \
        int64_t shared_experts, int64_t shared_ranks

/* The later versions add arguments that are not needed here, and share one implementation. */
#define LF_ROUTING_CALLS(CALL)                                                                     \
    LF_OPERATOR(CALL, NEEDED, aclnnMoeDistributeDispatchV2, lf_handle tokens,                      \
                lf_handle expert_ids, lf_handle smoothing, lf_handle mask,                         \
                lf_handle expert_weights, LF_ROUTING_GROUPS, int64_t quantisation,                 \
                int64_t global_batch, int64_t count_style, const char *algorithm, lf_handle rows,  \
                lf_handle row_scales, lf_handle bookkeeping, lf_handle rows_by_expert,             \
                lf_handle rows_by_sender, lf_handle tp_counts, lf_handle row_weights)              \
    LF_OPERATOR(CALL, NEEDED, aclnnMoeDistributeCombineV2, lf_handle rows, lf_handle expert_ids,   \
                lf_handle bookkeeping, lf_handle rows_by_sender, lf_handle expert_weights,         \
                lf_handle tp_counts, lf_handle mask, lf_handle activation_scales,                  \
                lf_handle weight_scales, lf_handle group_rows, lf_handle row_weights,              \
                lf_handle shared_output, LF_ROUTING_GROUPS, int64_t global_batch,                  \
                int64_t output_type, int64_t quantisation, int64_t list_style,                     \
                const char *algorithm, lf_handle output)
LF_API(lf_routing_api, LF_ROUTING_CALLS);

#endif
