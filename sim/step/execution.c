#include "sim/step/execution.h"

const char *const lf_linear_quantization_names[] = {
    "DISABLED",     "W8A16_STATIC", "W8A8_STATIC", "W4A8_STATIC",  "W8A16_DYNAMIC", "W8A8_DYNAMIC",
    "W4A8_DYNAMIC", "FP8",          "W4A16",       "W4A16_STATIC", "W4A16_DYNAMIC", NULL,
};
const char *const lf_routing_names[] = {"reference", "balanced", "random", NULL};
const char *const lf_expert_exchange_names[] = {"measured", "engine", "fused", "all-to-all", NULL};
const char *const lf_stage_order_names[] = {"interleaved", "contiguous", NULL};
const char *const lf_draft_names[] = {"mtp", "eagle3", NULL};
const char *const lf_correction_names[] = {
    "stage-placement", "lm-head",        "padding",     "lookups",  "w4-unpacking", "w8a16",
    "latent-context",  "split-experts",  "split-norms", "kv-pages", "embeddings",   "fp8",
    "drafts",          "engine-kernels", NULL,
};

/* What msmodeling's layout search keeps free. */
#define DEFAULT_RESERVED_BYTES (10 * LF_GIBIBYTE)

lf_execution lf_reference_execution(void)
{
    return (lf_execution){.linear_quantization = LF_LINEAR_W8A8_DYNAMIC,
                          .routing_skew = 1,
                          .reserved_bytes = DEFAULT_RESERVED_BYTES};
}

void lf_make_physical(lf_execution *execution)
{
    for (int i = 0; i < LF_CORRECTION_COUNT; i++) {
        execution->corrects[i] = true;
    }
    execution->causal_attention = true;
    execution->routing = LF_ROUTING_RANDOM;
    execution->expert_exchange = LF_EXCHANGE_ENGINE;
}

bool lf_is_physical(const lf_execution *execution)
{
    bool physical = execution->causal_attention && execution->routing != LF_ROUTING_REFERENCE;
    for (int i = 0; i < LF_CORRECTION_COUNT; i++) {
        physical &= execution->corrects[i];
    }
    return physical;
}

lf_execution lf_serving_execution(void)
{
    lf_execution execution = lf_reference_execution();
    execution.compile = true;
    lf_make_physical(&execution);
    return execution;
}

bool lf_execution_check(const lf_execution *execution, GError **error)
{
    if (!(execution->prefix_cache_hit_rate >= 0 && execution->prefix_cache_hit_rate < 1)) {
        return lf_refuse(error, "--prefix-cache-hit-rate must be 0 or more, and below 1");
    }
    if (execution->mtp_tokens < 0 || execution->mtp_tokens > LF_MAX_MTP_TOKENS) {
        return lf_refuse(error, "--num-mtp-tokens must be from 0 to %d", LF_MAX_MTP_TOKENS);
    }
    if (!(execution->routing_skew >= 1)) {
        return lf_refuse(error, "--routing-skew is the busiest rank's load over the mean, so it "
                                "must be 1 or more");
    }
    if (execution->routing_skew > 1 && execution->routing == LF_ROUTING_REFERENCE) {
        return lf_refuse(error, "--routing-skew needs --routing balanced or random");
    }
    return true;
}
