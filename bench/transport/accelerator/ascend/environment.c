/* HCCL's variables, set as an inference engine has them. HCCL reads them only once, so this comes
 * before it is loaded. */
#include "bench/transport/accelerator/ascend/ascend.h"

#include "core/host.h"

#include <math.h>

#define EXPANSION_VARIABLE "HCCL_OP_EXPANSION_MODE"

enum {
    DEFAULT_BUFFER_MIB = 200,
    MOST_BUFFER_MIB = 1 << 20,
    MOST_CHOSEN_MIB = 8192, /* a communicator takes twice this, which is a quarter of a die */
    STATE_MIB = 2,          /* of the buffer, that dispatch keeps for its own flags */
};

static bool is_set_to(const char *variable, const char *value)
{
    const char *text = g_getenv(variable);
    return text && g_ascii_strcasecmp(text, value) == 0;
}

bool lf_hccl_uses_vector_cores(void)
{
    return is_set_to(EXPANSION_VARIABLE, "AIV");
}

bool lf_hccl_avoids_hccs(void)
{
    return is_set_to(LF_FORCE_ROCE_VARIABLE, "TRUE");
}

uint64_t lf_hccl_buffer_bytes(void)
{
    const char *text = g_getenv("HCCL_BUFFSIZE");
    int64_t mib = 0;
    if (!text || !lf_parse_integer(text, 1, MOST_BUFFER_MIB, &mib, NULL)) {
        mib = DEFAULT_BUFFER_MIB;
    }
    return (uint64_t)mib << 20;
}

/* Serving forces RoCE by making each server a super pod of its own, which also gives it HCCL's
 * hierarchical algorithms. An id that the user exported may have reached every server, so it is
 * replaced. A user who serves with HCCS disabled instead is measured that way. */
static void force_roce(const lf_job *job)
{
    if (job->local_ranks < job->ranks && lf_profile_joins_servers_by_roce(job->profile) &&
        !lf_hccl_avoids_hccs()) {
        g_autofree char *id = g_strdup_printf(LF_OWN_POD_PREFIX "%d", job->host_id);
        g_setenv(LF_POD_VARIABLE, id, true);
    }
}

/* srun and Hydra pass the first server's address on to the others, where HCCL refuses it. */
static void drop_foreign_address(const lf_job *job)
{
    const char *address = g_getenv("HCCL_IF_IP");
    g_autoptr(GArray) interfaces = lf_host_interfaces();
    if (address && !lf_find_interface(interfaces, address)) {
        lf_job_trace(job, "HCCL_IF_IP=%s is not an address of %s, and is ignored", address,
                     job->host);
        g_unsetenv("HCCL_IF_IP");
    }
}

/* Dispatch refuses a batch that does not fit the communicator's buffer. */
static void make_room_for_routing(const lf_job *job)
{
    double mib = 0;
    for (guint i = 0; job->kernels && i < job->kernels->len; i++) {
        const lf_kernel_probe *probe = &g_array_index(job->kernels, lf_kernel_probe, i);
        if (lf_op_is_collective(probe->kernel.op)) {
            double bytes =
                fmax(lf_routing_buffer_bytes(&probe->kernel.shape, false),
                     lf_routing_buffer_bytes(&probe->kernel.shape, probe->between_hosts));
            mib = fmax(mib, ceil(ldexp(bytes, -20)) + STATE_MIB);
        }
    }
    if (mib > DEFAULT_BUFFER_MIB) {
        g_autofree char *text = g_strdup_printf("%.0f", fmin(mib, MOST_CHOSEN_MIB));
        g_setenv("HCCL_BUFFSIZE", text, false);
    }
}

void lf_hccl_prepare_environment(const lf_job *job)
{
    force_roce(job);
    drop_foreign_address(job);
    make_room_for_routing(job);
    /* Huawei recommends it for inference. It allows one communicator at a time, so a scan of the
     * pairs does without it: send and receive never use the vector cores. */
    if (!lf_argument_given(job->arguments, "all-pairs")) {
        g_setenv(EXPANSION_VARIABLE, "AIV", false);
    }
}
