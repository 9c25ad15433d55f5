/* The bindings for Huawei Ascend devices. */
#ifndef LINKFIT_BENCH_TRANSPORT_ACCELERATOR_ASCEND_ASCEND_H
#define LINKFIT_BENCH_TRANSPORT_ACCELERATOR_ASCEND_ASCEND_H

#include "bench/transport/accelerator/ascend/api.h"
#include "bench/transport/accelerator/vendor.h"
#include "profiles/hardware.h"

#define LF_ASCEND_DEVICE_FILES "/dev/davinci[0-9]*"
#define LF_ASCEND_VISIBLE_VARIABLE "ASCEND_RT_VISIBLE_DEVICES"
#define LF_ASCEND_LINK_ADVICE                                                                      \
    "check that every rank is alive, and that the NPU ports are up and reach each other "          \
    "(hccn_tool -i N -link -g; hccn_tool -i N -ping -g address PEER); HCCL's own log is under "    \
    "~/ascend/log"

enum { LF_PORT_ADDRESS_BYTES = 64 };

typedef struct {
    lf_acl_api acl;
    lf_hccl_api hccl;
    lf_aclnn_api aclnn;
    lf_grouped_api grouped; /* these two are bound at their first use */
    lf_routing_api routing;

    int devices;
    int device;
    bool device_set;
    const char *soc;
    void *stream;
    void *events[LF_MARK_COUNT];

    void *workspace;
    uint64_t workspace_bytes;

    bool uses_roce;                           /* between some of the job's servers */
    char port_address[LF_PORT_ADDRESS_BYTES]; /* empty where it is unknown */
} lf_ascend;

extern const lf_toolkit lf_cann_toolkit;
extern const lf_runtime_binding lf_acl_binding;
extern const lf_collective_binding lf_hccl_binding;
extern const lf_operator_binding lf_aclnn_binding;

/* True for a status of 0. Else the error names the call and carries CANN's own account. */
bool lf_acl_check(const lf_ascend *ascend, const char *call, int status, GError **error);
/* Whether the runtime has an optional call and it succeeds. A failure leaves no account behind
 * to confuse the next error. */
#define LF_ACL_ANSWERS(ascend, call, ...)                                                          \
    ((ascend)->acl.call && lf_acl_check(ascend, #call, (ascend)->acl.call(__VA_ARGS__), NULL))
/* CANN's account of the last failure, on one line that starts with "; ", or else empty. */
char *lf_acl_recent_error(const lf_ascend *ascend);

/* topology.c: entries of lf_runtime_binding and lf_vendor */
int lf_ascend_physical_id(void *state, int device);
lf_link_type lf_ascend_link(void *state, int physical_id, int other_physical_id);
bool lf_ascend_survey(void *state, const lf_job *job, GArray *facts, GError **error);
bool lf_ascend_is_a3(const lf_ascend *ascend);

/* routing.c: the HCCL_BUFFSIZE that dispatch and combine need */
double lf_routing_buffer_bytes(const lf_kernel_shape *shape, bool across_roce);

/* environment.c */
#define LF_POD_VARIABLE "HCCL_LOGIC_SUPERPOD_ID"
#define LF_OWN_POD_PREFIX "linkfit-host-" /* of the ids that the bench gives */
void lf_hccl_prepare_environment(const lf_job *job);
bool lf_hccl_uses_vector_cores(void);
bool lf_hccl_avoids_hccs(void);
uint64_t lf_hccl_buffer_bytes(void);

/* ports.c: entries of lf_transport */
bool lf_ascend_inspect(void *session, GArray *findings, GError **error);
bool lf_ascend_reach(void *session, const lf_team *pair, double deadline_s, GError **error);
char *lf_ascend_name_port(void *session);
void lf_ascend_port_errors(void *session, GArray *counters);

#endif
