/* One launch of an Ascend operator, and the handles that describe its tensors. */
#ifndef LINKFIT_BENCH_TRANSPORT_ACCELERATOR_ASCEND_CALL_H
#define LINKFIT_BENCH_TRANSPORT_ACCELERATOR_ASCEND_CALL_H

#include "bench/transport/accelerator/ascend/ascend.h"

enum { LF_MOST_TENSORS = 12, LF_MOST_TENSOR_DIMENSIONS = 3 };

typedef struct {
    lf_ascend *ascend;
    int count;
    void *handles[LF_MOST_TENSORS];
    bool is_list[LF_MOST_TENSORS];
    uint64_t workspace_bytes;
    void *plan;
} lf_aclnn_call;

void lf_aclnn_call_clear(lf_aclnn_call *call);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lf_aclnn_call, lf_aclnn_call_clear)

typedef struct {
    const void *memory;
    int type;
    uint64_t shape[LF_MOST_TENSOR_DIMENSIONS]; /* outermost first; those that are 0 are left out */
    bool nz;                                   /* its last two dimensions are stored in tiles */
} lf_tensor;

/* The call keeps the handle. One that could not be made is NULL, which planning refuses. */
void *lf_aclnn_tensor(lf_aclnn_call *call, lf_tensor tensor);
/* A list of just that tensor. */
void *lf_aclnn_list(lf_aclnn_call *call, lf_tensor tensor);

bool lf_aclnn_launch(lf_aclnn_call *call, const char *name, int (*launch)(LF_ACLNN_LAUNCH),
                     GError **error);

/* Plans the operator `name` of `api` with these arguments, and launches it. */
#define LF_ACLNN_RUN(call, api, name, ...)                                                         \
    (lf_acl_check((call)->ascend, #name "GetWorkspaceSize",                                        \
                  (call)->ascend->api.name##GetWorkspaceSize(                                      \
                      __VA_ARGS__, &(call)->workspace_bytes, &(call)->plan),                       \
                  error) &&                                                                        \
     lf_aclnn_launch(call, #name, (call)->ascend->api.name, error))

/* routing.c: entries of lf_operator_binding */
bool lf_aclnn_can_route(void *state, const lf_kernel_probe *probe, GError **error);
bool lf_aclnn_dispatch(void *state, const lf_routing_call *routing, GError **error);
bool lf_aclnn_combine(void *state, const lf_routing_call *routing, GError **error);

#endif
