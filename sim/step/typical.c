#include "sim/step/typical.h"

#include "profiles/calibration.h"

enum {
    /* The batch with which msmodeling introduces its RoCE profile. */
    PROMPTS = 2,
    PROMPT_TOKENS = 3500,
    DECODES = 16,        /* of each data-parallel rank */
    DEFAULT_SERVERS = 2, /* the fewest that use the network */
    USUAL_TP = 8,        /* the most that vllm-ascend's recipes use as a rule */
};

static int widest_tp(const lf_model *model, int most)
{
    int tp = CLAMP(most, 1, model->heads);
    while (!lf_model_splits(model, tp)) {
        tp--;
    }
    return tp;
}

/* Nobody spreads experts so thinly that most of a die's memory stays empty. */
static int most_expert_ranks(const lf_model *model)
{
    const double least_weights = 4 * LF_GIBIBYTE; /* of a rank, at one byte each */
    const lf_expert_shape *experts = &model->experts;
    double weights = 3.0 * model->layers * experts->routed * model->hidden * experts->width;
    int ranks = 1;
    while (2 * ranks <= experts->routed && 2 * ranks * least_weights <= weights) {
        ranks *= 2;
    }
    return ranks;
}

lf_layout lf_typical_layout(const lf_model *model, int devices)
{
    /* A power of two lies evenly on a server, and more ranks than KV heads repeat the cache. */
    int tp = USUAL_TP;
    while (tp > 1 && (tp > MIN(devices, model->kv_heads) || !lf_model_splits(model, tp))) {
        tp /= 2;
    }
    int used = tp * MAX(MIN(devices, most_expert_ranks(model)) / tp, 1);
    return (lf_layout){.devices = used, .tp = tp, .pp = 1, .ep = model->experts.routed ? used : 1};
}

lf_workload lf_typical_step(const lf_model *model, const lf_layout *layout, int step)
{
    int dp = lf_layout_dp(layout);
    return (lf_workload){
        .model = *model,
        .layout = *layout,
        .batch = step == LF_TYPICAL_DECODE ? lf_decode_batch(1.0 * DECODES * dp, 1, PROMPT_TOKENS)
                                           : lf_prefill_batch(1.0 * PROMPTS * dp, PROMPT_TOKENS, 0),
        .execution = lf_serving_execution(),
    };
}

lf_workload lf_default_workload(const lf_model *model, const lf_profile *profile)
{
    lf_layout layout = lf_typical_layout(model, lf_default_devices(profile));
    return lf_typical_step(model, &layout, LF_TYPICAL_PREFILL);
}

/* How far from rank 0 a measured group reaches: a pair between two servers reaches over both. */
static int measured_reach(const lf_profile *profile)
{
    int reach = 0;
    for (size_t i = 0; profile->calibration && i < profile->calibration->curves->len; i++) {
        const lf_shape *shape = &lf_calibration_curve(profile->calibration, i)->shape;
        int ranks = shape->span[shape->tier] * lf_grid_stride(&profile->grid, shape->tier);
        reach = MAX(reach, shape->ranks > 1 ? ranks : 0);
    }
    return reach;
}

int lf_default_devices(const lf_profile *profile)
{
    const lf_grid *grid = &profile->grid;
    int devices = lf_grid_ranks(grid);
    if (!grid->flat) {
        devices = MIN(devices, DEFAULT_SERVERS * lf_grid_ranks_per_node(grid));
    }
    int reach = measured_reach(profile);
    return reach ? MIN(reach, devices) : devices;
}

lf_workload lf_spread_workload(const lf_model *model, int devices)
{
    int tp = widest_tp(model, devices);
    lf_workload workload = lf_workload_for(model);
    workload.layout = (lf_layout){.devices = tp, .tp = tp, .pp = 1, .ep = 1};
    if (model->experts.routed) {
        workload.layout.ep = tp;
        workload.execution.routing = LF_ROUTING_BALANCED;
    }
    workload.batch = lf_prefill_batch(PROMPTS, PROMPT_TOKENS, 0);
    workload.execution.compile = true;
    return workload;
}
