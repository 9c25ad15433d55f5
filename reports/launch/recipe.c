#include "reports/launch/recipe.h"

enum {
    FIRST_HTTP_PORT = 8100,
    PORTS_OF_A_DIE = 20,
    /* Of CANN's MoeDistributeDispatch, whose tiling check also gives the formula of its buffer. */
    MOST_DISPATCHED_TOKENS = 512,
    DISPATCH_PADDING_BYTES = 512,
    BUFFER_STEP_MIB = 64,
};

int lf_instance_port(const lf_instance *instance, int base)
{
    return base + PORTS_OF_A_DIE * instance->first_die;
}

int lf_http_port(const lf_instance *instance)
{
    return lf_instance_port(instance, FIRST_HTTP_PORT);
}

int lf_dispatched_tokens(const lf_launch_spec *spec, const lf_instance *instance)
{
    double tokens = spec->setup.max_num_seqs * (spec->setup.settings.execution.mtp_tokens + 1.0);
    return (int)fmin(ceil(tokens / instance->layout.tp), MOST_DISPATCHED_TOKENS);
}

int lf_hccl_buffer_mib(const lf_launch_spec *spec, const lf_instance *instance, int usual)
{
    const lf_model *model = &spec->setup.settings.model;
    double row_bytes = 2.0 * model->hidden;
    double token_bytes = (row_bytes + DISPATCH_PADDING_BYTES) * model->experts.routed +
                         row_bytes * (model->experts.per_token + (model->experts.shared_width > 0));
    double mib = 2 * token_bytes * lf_dispatched_tokens(spec, instance) / (1 << 20);
    int needed = ((int)(mib / BUFFER_STEP_MIB) + 1) * BUFFER_STEP_MIB;
    return instance->layout.ep > 1 ? MAX(needed, usual) : usual;
}

double lf_memory_share(const lf_launch_spec *spec, double reserve_share)
{
    return 1 - reserve_share * spec->setup.settings.execution.reserved_bytes /
                   spec->plan->profile->memory_size_bytes;
}
