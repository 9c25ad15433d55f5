#include "sim/step/memory.h"

#include "sim/models/families/family.h"

#include <math.h>

enum { MLP_MATRICES = 3 }; /* gate, up and down */

/* The attention block, and the gains of the layer's two norms. */
static double attention_and_norm_bytes(const lf_pass *pass)
{
    return pass->model->family->attention->weight_bytes(pass) + lf_fp16(2 * pass->hidden);
}

static double dense_layer_bytes(const lf_pass *pass)
{
    double biases = pass->model->mlp_bias ? 2 * pass->mlp_width + pass->hidden : 0;
    return attention_and_norm_bytes(pass) + lf_fp16(biases) +
           pass->weight_bytes * MLP_MATRICES * pass->hidden * pass->mlp_width;
}

static double expert_layer_bytes(const lf_pass *pass)
{
    const lf_expert_shape *experts = &pass->model->experts;
    double width =
        pass->local_experts * pass->expert_width + (double)experts->shared * experts->width;
    double router = experts->routed * (pass->hidden + (pass->model->family->biases_router ? 1 : 0));
    return attention_and_norm_bytes(pass) + lf_fp16(router) +
           pass->weight_bytes * MLP_MATRICES * pass->hidden * width;
}

static double embedding_bytes(const lf_pass *pass)
{
    return lf_fp16(pass->model->vocabulary * pass->hidden);
}

static double lm_head_bytes(const lf_pass *pass)
{
    double weights = pass->hidden * pass->vocabulary_share;
    return pass->quantized_head ? pass->weight_bytes * weights : lf_fp16(weights);
}

/* As in msmodeling, the draft layers bring an embedding and an lm_head of their own. */
static double drafting_bytes(const lf_pass *pass)
{
    int layers = pass->workload->mtp_tokens;
    if (layers == 0) {
        return 0;
    }
    double gains = lf_fp16(2 * pass->hidden);
    double projection = pass->weight_bytes * 2 * pass->hidden * pass->hidden;
    return embedding_bytes(pass) + lm_head_bytes(pass) +
           layers * (gains + projection + expert_layer_bytes(pass));
}

static double weight_bytes(const lf_pass *pass, const lf_stage *stage)
{
    double cos_and_sin = 2 * lf_fp16((double)pass->model->positions * pass->model->rotary_dim);
    double bytes = cos_and_sin + stage->dense_layers * dense_layer_bytes(pass) +
                   stage->expert_layers * expert_layer_bytes(pass);
    if (stage->first) {
        bytes += embedding_bytes(pass);
    }
    if (stage->last) {
        bytes += lf_fp16(pass->hidden) + lm_head_bytes(pass) + drafting_bytes(pass);
    }
    return bytes;
}

static double layer_cache_bytes_per_token(const lf_pass *pass)
{
    return pass->cache_bytes * pass->model->family->attention->cached_values(pass);
}

static double kv_cache_bytes(const lf_pass *pass, const lf_stage *stage)
{
    int drafts = pass->workload->mtp_tokens;
    int layers = stage->dense_layers + stage->expert_layers + (stage->last ? drafts : 0);
    double tokens = pass->sequences * (pass->sequence_length + drafts + 1);
    double pages = ceil(tokens / LF_CACHE_PAGE_TOKENS);
    return layers * pages * LF_CACHE_PAGE_TOKENS * layer_cache_bytes_per_token(pass);
}

lf_memory lf_workload_memory(const lf_workload *workload, const lf_profile *profile)
{
    lf_pass pass = lf_pass_start(workload, NULL);
    lf_memory memory = {.reserved_bytes = workload->reserved_bytes,
                        .device_bytes = profile->memory_size_bytes};
    for (int i = 0; i < workload->layout.pp; i++) {
        lf_stage stage = lf_pipeline_stage(workload, i);
        double weights = weight_bytes(&pass, &stage);
        double cache = kv_cache_bytes(&pass, &stage);
        if (weights + cache > memory.weight_bytes + memory.kv_cache_bytes) {
            memory.weight_bytes = weights;
            memory.kv_cache_bytes = cache;
        }
    }
    memory.fits =
        memory.weight_bytes + memory.kv_cache_bytes + memory.reserved_bytes <= memory.device_bytes;
    return memory;
}

double lf_cache_bytes_per_token(const lf_workload *workload)
{
    lf_pass pass = lf_pass_start(workload, NULL);
    return (workload->model.layers + workload->mtp_tokens) * layer_cache_bytes_per_token(&pass) *
           workload->layout.tp;
}
