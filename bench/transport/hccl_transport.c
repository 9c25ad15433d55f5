/* HCCL on Huawei Ascend devices: the only transport that crosses SIO, HCCS and the NPU's own RoCE
 * port. It has run against test doubles only. */
#include "bench/transport/accelerator/ascend/ascend.h"
#include "bench/transport/accelerator/session.h"

/* HCCL itself names a peer that it cannot reach after 140 s. */
#define SETUP_S 150.0

static const lf_vendor huawei = {
    .name = "HUAWEI",
    .library = "HCCL",
    .device_files = LF_ASCEND_DEVICE_FILES,
    .visible_variable = LF_ASCEND_VISIBLE_VARIABLE,
    .recorded_prefixes = (const char *const[]){"HCCL_", "ASCEND_RT_", "ASCEND_HOME_PATH", NULL},
    .shared_variables =
        (const char *const[]){"HCCL_INTER_HCCS_DISABLE", "HCCL_INTRA_ROCE_ENABLE", "HCCL_BUFFSIZE",
                              "HCCL_ALGO", "HCCL_OP_EXPANSION_MODE", "HCCL_DETERMINISTIC",
                              "HCCL_RDMA_TC", "HCCL_RDMA_SL", "HCCL_RDMA_QPS_PER_CONNECTION", NULL},
    .stall_advice = LF_ASCEND_LINK_ADVICE,
    .state_bytes = sizeof(lf_ascend),
    .runtime = &lf_acl_binding,
    .collectives = &lf_hccl_binding,
    .operators = &lf_aclnn_binding,
    .survey = lf_ascend_survey,
};

static void probe(const lf_job *job, lf_availability *availability)
{
    lf_accelerator_probe(&huawei, job, availability);
}

static void *open_session(const lf_job *job, GError **error)
{
    return lf_accelerator_open(&huawei, job, error);
}

const lf_transport lf_transport_hccl = {
    .name = "hccl",
    .priority = 30,
    .setup_s = SETUP_S,
    .probe = probe,
    .open = open_session,
    .inspect = lf_ascend_inspect,
    .reach = lf_ascend_reach,
    .name_port = lf_ascend_name_port,
    .port_errors = lf_ascend_port_errors,
    LF_ACCELERATOR_ENTRIES,
};
