#include "sim/plan/deployment.h"

/* An engine admits this many times the planned batch, and two more, so that a burst of arrivals
 * slows the steps a little and does not wait for a whole answer to end. */
static const double ADMISSION_SLACK = 1.5;

int lf_prefill_batch_size(const lf_deployment *deployment)
{
    return (int)ceil(deployment->prompts / lf_layout_dp(&lf_prefilling_pool(deployment)->layout));
}

static bool same_pools(const lf_replicas *a, const lf_replicas *b)
{
    return a->replicas == b->replicas && (!a->replicas || lf_layout_equal(&a->layout, &b->layout));
}

bool lf_same_layouts(const lf_deployment *a, const lf_deployment *b)
{
    return a->mtp_tokens == b->mtp_tokens && same_pools(&a->prefill, &b->prefill) &&
           same_pools(&a->decode, &b->decode);
}

lf_serving_setup lf_deployment_setup(const lf_question *question, const lf_deployment *deployment)
{
    lf_serving_setup setup = question->setup;
    setup.settings.execution.mtp_tokens = deployment->mtp_tokens;
    setup.prefill = deployment->prefill;
    setup.decode = deployment->decode;
    double sequences = (double)deployment->batch * deployment->decode.layout.pp;
    double admitted = ceil(ADMISSION_SLACK * (sequences + lf_prefill_batch_size(deployment))) + 2;
    setup.max_num_seqs = (int)fmin(admitted, setup.max_num_seqs);
    if (deployment->prefill_tokens > 0) {
        /* A larger budget lets one rank take more prompts than the others, which then wait for it.
         * The decode pool has the same, and must be able to fill its batch. */
        double decode_tokens = setup.max_num_seqs * (deployment->mtp_tokens + 1.0);
        double tokens = fmax(deployment->prefill_tokens, decode_tokens);
        setup.max_batched_tokens = (int)fmin(tokens, setup.max_batched_tokens);
    }
    return setup;
}

char *lf_deployment_describe(const lf_question *question, const lf_deployment *deployment)
{
    lf_serving_setup setup = lf_deployment_setup(question, deployment);
    return lf_setup_describe(&setup);
}

static lf_workload workload_on(const lf_question *question, const lf_layout *layout, int mtp_tokens)
{
    lf_workload workload = question->setup.settings;
    workload.layout = *layout;
    workload.execution.mtp_tokens = mtp_tokens;
    return workload;
}

lf_workload lf_prefill_workload(const lf_question *question, const lf_deployment *deployment)
{
    const lf_layout *layout = &lf_prefilling_pool(deployment)->layout;
    lf_workload workload = workload_on(question, layout, deployment->mtp_tokens);
    workload.batch = lf_prefill_batch(deployment->prompts, question->load.input_length, 0);
    return workload;
}

lf_workload lf_decode_workload(const lf_question *question, const lf_deployment *deployment)
{
    const lf_layout *layout = &deployment->decode.layout;
    int context = question->load.input_length + question->load.output_length / 2;
    lf_workload workload = workload_on(question, layout, deployment->mtp_tokens);
    workload.batch = lf_decode_batch((double)deployment->batch * lf_layout_dp(layout),
                                     deployment->mtp_tokens + 1, context);
    return workload;
}

const lf_rule *lf_deployment_broken_rule(const lf_question *question, const lf_profile *profile,
                                         lf_engine_kind engine, const lf_deployment *deployment)
{
    lf_replica replica = {.profile = profile,
                          .settings = &question->setup.settings,
                          .mtp_tokens = deployment->mtp_tokens};
    const lf_rule *rule = NULL;
    if (lf_is_disaggregated(deployment)) {
        replica.role = LF_ROLE_PREFILL;
        replica.layout = deployment->prefill.layout;
        rule = lf_broken_rule(engine, &replica);
        replica.role = LF_ROLE_DECODE;
        replica.prefill = &deployment->prefill.layout;
    }
    replica.layout = deployment->decode.layout;
    return rule || !deployment->decode.replicas ? rule : lf_broken_rule(engine, &replica);
}

static int next_server_start(int device, int server)
{
    return (device + server - 1) / server * server;
}

int lf_replica_start(const lf_layout *layout, int replica, int from, int server)
{
    int size = layout->devices;
    int whole = next_server_start(from, server);
    int before = (whole - from) / size;
    if (replica < before) {
        return from + replica * size;
    }
    int in_server = MAX(server / size, 1);
    int later = replica - before;
    return whole + later / in_server * MAX(size, server) + later % in_server * size;
}

int lf_pool_end(const lf_replicas *pool, int from, int server)
{
    return pool->replicas == 0 ? from
                               : lf_replica_start(&pool->layout, pool->replicas - 1, from, server) +
                                     pool->layout.devices;
}

int lf_replicas_fitting(const lf_layout *layout, int from, int to, int server)
{
    int size = layout->devices;
    int whole = MIN(next_server_start(from, server), to);
    int block = MAX(size, server);
    return (whole - from) / size + (to - whole) / block * (block / size) +
           (to - whole) % block / size;
}

int lf_deployment_servers(const lf_deployment *deployment, int server)
{
    int decode_end = lf_pool_end(&deployment->decode, 0, server);
    return next_server_start(lf_pool_end(&deployment->prefill, decode_end, server), server) /
           server;
}
