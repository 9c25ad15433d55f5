/* NCCL on NVIDIA GPUs, the twin of the HCCL transport. It has run against test doubles only. */
#include "bench/transport/accelerator/cuda/cuda.h"
#include "bench/transport/accelerator/session.h"

/* The first communicator loads NCCL's kernels and searches the topology. */
#define SETUP_S 120.0

static const lf_vendor nvidia = {
    .name = "NVIDIA",
    .library = "NCCL",
    .device_files = "/dev/nvidia[0-9]*",
    .visible_variable = LF_CUDA_VISIBLE_VARIABLE,
    .recorded_prefixes = (const char *const[]){"NCCL_", "CUDA_", NULL},
    .shared_variables =
        (const char *const[]){"NCCL_ALGO", "NCCL_PROTO", "NCCL_BUFFSIZE", "NCCL_NET",
                              "NCCL_IB_DISABLE", "NCCL_P2P_DISABLE", NULL},
    .stall_advice = "check that every rank is alive, and run again with NCCL_DEBUG=INFO",
    .state_bytes = sizeof(lf_cuda),
    .runtime = &lf_cuda_binding,
    .collectives = &lf_nccl_binding,
    .operators = &lf_cublas_binding,
};

static void probe(const lf_job *job, lf_availability *availability)
{
    lf_accelerator_probe(&nvidia, job, availability);
}

static void *open_session(const lf_job *job, GError **error)
{
    return lf_accelerator_open(&nvidia, job, error);
}

const lf_transport lf_transport_nccl = {
    .name = "nccl",
    .priority = 20,
    .setup_s = SETUP_S,
    .probe = probe,
    .open = open_session,
    LF_ACCELERATOR_ENTRIES,
};
