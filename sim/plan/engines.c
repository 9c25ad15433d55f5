#include "sim/plan/engines.h"

const char *const lf_engine_names[] = {"vllm-ascend", "sglang", "any", NULL};

/* The names that profiles give to a network of RoCE; the second is that of a plain --grid. */
static const char *const roce_names[] = {"roce", "inter-node", NULL};

bool lf_crosses_roce(const lf_profile *profile, int devices)
{
    int tier = lf_grid_tier(&profile->grid, 0, devices - 1);
    return tier < profile->grid.network_dimensions &&
           lf_find_name(roce_names, profile->tiers[tier].name) >= 0;
}

static int stage_devices(const lf_replica *replica)
{
    return replica->layout.devices / replica->layout.pp;
}

static bool mixes_expert_splits(const lf_replica *replica)
{
    return replica->layout.ep != 1 && replica->layout.ep != stage_devices(replica);
}

static bool deals_experts_unevenly(const lf_replica *replica)
{
    return replica->settings->model.experts.routed % replica->layout.ep != 0;
}

static bool pipes_data_parallel_experts_over_roce(const lf_replica *replica)
{
    const lf_layout *layout = &replica->layout;
    return replica->settings->model.experts.routed > 0 && layout->pp > 1 &&
           lf_layout_dp(layout) > 1 && lf_crosses_roce(replica->profile, layout->devices);
}

static bool lays_ranks_unevenly_on_servers(const lf_replica *replica)
{
    int server = lf_grid_ranks_per_node(&replica->profile->grid);
    int rank = replica->layout.tp * replica->layout.pp;
    return replica->layout.devices > server && server % rank != 0 && rank % server != 0;
}

static bool has_too_many_experts_for_roce(const lf_replica *replica)
{
    return replica->settings->model.experts.routed > 512 && replica->layout.ep > 1 &&
           lf_crosses_roce(replica->profile, stage_devices(replica));
}

static bool pipes_decode_pool(const lf_replica *replica)
{
    return replica->role == LF_ROLE_DECODE && replica->layout.pp > 1;
}

static bool decodes_wider_than_prefill(const lf_replica *replica)
{
    return replica->prefill && replica->prefill->tp % replica->layout.tp != 0;
}

static bool drafts_too_deep(const lf_replica *replica)
{
    return replica->mtp_tokens > 15;
}

static bool leaves_one_wide_head(const lf_replica *replica)
{
    const lf_model *model = &replica->settings->model;
    return model->latent.kv_rank == 0 && model->head_dim == 256 &&
           replica->layout.tp >= model->heads;
}

static bool splits_4_bit_experts_too_far(const lf_replica *replica)
{
    lf_linear_quantization scheme = replica->settings->execution.linear_quantization;
    return (scheme == LF_LINEAR_W4A8_DYNAMIC || scheme == LF_LINEAR_W4A8_STATIC) &&
           replica->settings->model.experts.routed > 0 &&
           stage_devices(replica) / replica->layout.ep > 16;
}

static bool pipes_drafts_outside_prefill(const lf_replica *replica)
{
    return replica->role != LF_ROLE_PREFILL && replica->layout.pp > 1 && replica->mtp_tokens > 0;
}

static bool pipes_decode_unlike_prefill(const lf_replica *replica)
{
    return replica->prefill && replica->layout.pp > 1 && replica->layout.pp != replica->prefill->pp;
}

/* The sources are files of vllm-project/vllm-ascend at 182b75e, unless they say otherwise. */
static const lf_rule vllm_ascend_rules[] = {
    {"ep must be 1 or tp x dp", "distributed/parallel_state.py", mixes_expert_splits},
    {"ep must divide the number of experts", "CANN's MoeDistributeDispatch",
     deals_experts_unevenly},
    {"a mixture of experts cannot have both pp and dp above 1 across RoCE", "pipeline_parallel.md",
     pipes_data_parallel_experts_over_roce},
    {"across servers, tp x pp must divide a server or be whole servers", "vLLM's arg_utils.py",
     lays_ranks_unevenly_on_servers},
    {"at most 512 experts can be spread across RoCE", "ascend_config.py",
     has_too_many_experts_for_roce},
    {"a decode pool must have pp 1", "mooncake_connector.py", pipes_decode_pool},
    {"the prefill pool's tp must be a multiple of the decode pool's", "pipeline_parallel.md",
     decodes_wider_than_prefill},
    {"the MTP depth must be 15 or less", "attention/attention_v1.py", drafts_too_deep},
    {"tp must leave each rank two or more heads of 256 dimensions", "Qwen3-Next.md",
     leaves_one_wide_head},
    {"a W4A8 expert can be split over 16 devices at most", "quantization/methods/w4a8.py",
     splits_4_bit_experts_too_far},
    {0},
};

/* The sources are files of sgl-project/sglang. */
static const lf_rule sglang_rules[] = {
    {"ep must be 1 or tp x dp", "server_args.py", mixes_expert_splits},
    {"ep must divide the number of experts", "fused_moe_triton/layer.py", deals_experts_unevenly},
    {"only a prefill pool can have both pp above 1 and MTP", "arg_groups/validation_hook.py",
     pipes_drafts_outside_prefill},
    {"a decode pool's pp must be 1 or the prefill pool's", "disaggregation/common/conn.py",
     pipes_decode_unlike_prefill},
    {0},
};

const lf_rule *lf_broken_rule(lf_engine_kind engine, const lf_replica *replica)
{
    static const lf_rule *const tables[] = {[LF_ENGINE_VLLM_ASCEND] = vllm_ascend_rules,
                                            [LF_ENGINE_SGLANG] = sglang_rules,
                                            [LF_ENGINE_ANY] = NULL};
    for (const lf_rule *rule = tables[engine]; rule && rule->text; rule++) {
        if (rule->forbids(replica)) {
            return rule;
        }
    }
    return NULL;
}
