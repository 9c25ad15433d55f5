#include "sim/models/forward/pass.h"

#include <math.h>

/* The pairs of one sequence, where no token attends to more than `most_keys`. */
static double attended_pairs(const lf_pass *pass, double query_length, double length,
                             double most_keys)
{
    if (!pass->execution->causal_attention) {
        return query_length * MIN(length, most_keys);
    }
    double context = length - query_length;
    double see_all = CLAMP(most_keys - context, 0, query_length);
    return see_all * (context + (see_all + 1) / 2) + (query_length - see_all) * most_keys;
}

static void add_sequences(lf_pass *pass, const lf_sequences *part)
{
    const lf_execution *execution = pass->execution;
    double hits = part->decode ? 0 : floor(part->new_tokens * execution->prefix_cache_hit_rate);
    double sequences = ceil(part->count / pass->data_parallel.size);
    double query_length = part->new_tokens - hits;
    double length = part->cached_tokens + part->new_tokens;
    double tokens = sequences * query_length;

    lf_cohort *cohort = &pass->cohorts[part->decode ? LF_COHORT_DECODE : LF_COHORT_PREFILL];
    cohort->decode = part->decode;
    cohort->sequences += sequences;
    cohort->tokens += tokens;
    cohort->all_tokens += sequences * length;
    cohort->pages += sequences * ceil(length / LF_CACHE_PAGE_TOKENS);
    cohort->attended_pairs += sequences * attended_pairs(pass, query_length, length, length);
    cohort->selected_pairs +=
        sequences * attended_pairs(pass, query_length, length, pass->model->indexer.top_k);
    double share = tokens / cohort->tokens;
    cohort->query_length += share * (query_length - cohort->query_length);
    cohort->context_length += share * (length - query_length - cohort->context_length);
    pass->sequences += sequences;
    pass->tokens += tokens;
    pass->stage_tokens += part->count * query_length;
}

/* vllm-ascend's FlashComm1. Products that are fused with their all-reduce rule it out. */
static void share_tokens(lf_pass *pass)
{
    enum { MOST_UNSPLIT_TOKENS = 1000 }; /* its threshold in ascend_forward_context.py */
    pass->split_norms = lf_corrects(pass, LF_CORRECT_SPLIT_NORMS) &&
                        pass->tokens > MOST_UNSPLIT_TOKENS &&
                        !(pass->execution->compile && pass->execution->fuse_matmul_all_reduce);
    pass->kept_tokens =
        pass->split_norms ? ceil(pass->tokens / pass->tensor_parallel.size) : pass->tokens;
}

static void share_model(lf_pass *pass)
{
    const lf_model *model = pass->model;
    double tp = pass->tensor_parallel.size;
    pass->hidden = model->hidden;
    pass->heads = model->heads / tp;
    pass->kv_heads = MAX(model->kv_heads / tp, 1);
    pass->mlp_width = ceil(model->mlp_width / tp);
    pass->vocabulary_share = ceil(model->vocabulary / tp);
    pass->local_experts = ceil((double)model->experts.routed / pass->expert_parallel.size);
    pass->expert_width = ceil((double)model->experts.width / pass->expert_tensor_parallel.size);
}

static void choose_types(lf_pass *pass)
{
    static const lf_precision precisions[] = {
        [LF_LINEAR_DISABLED] = LF_PRECISION_BF16,
        [LF_LINEAR_W8A16_STATIC] = LF_PRECISION_W8A16,
        [LF_LINEAR_W8A8_STATIC] = LF_PRECISION_W8A8_STATIC,
        [LF_LINEAR_W4A8_STATIC] = LF_PRECISION_W4A8,
        [LF_LINEAR_W8A16_DYNAMIC] = LF_PRECISION_W8A16,
        [LF_LINEAR_W8A8_DYNAMIC] = LF_PRECISION_W8A8_DYNAMIC,
        [LF_LINEAR_W4A8_DYNAMIC] = LF_PRECISION_W4A8,
        [LF_LINEAR_FP8] = LF_PRECISION_W8A8_DYNAMIC,
        [LF_LINEAR_W4A16] = LF_PRECISION_W4A16,
        [LF_LINEAR_W4A16_STATIC] = LF_PRECISION_W4A16,
        [LF_LINEAR_W4A16_DYNAMIC] = LF_PRECISION_W4A16,
    };
    lf_linear_quantization scheme = pass->execution->linear_quantization;
    lf_precision precision = precisions[scheme];
    bool four_bits = precision == LF_PRECISION_W4A8 || precision == LF_PRECISION_W4A16;
    bool fp8 = scheme == LF_LINEAR_FP8 && lf_corrects(pass, LF_CORRECT_FP8);
    bool fp16_inputs = precision == LF_PRECISION_BF16 || precision == LF_PRECISION_W4A16 ||
                       (precision == LF_PRECISION_W8A16 && lf_corrects(pass, LF_CORRECT_W8A16));

    pass->precision = precision;
    pass->quantized = !fp16_inputs;
    pass->quantized_head =
        pass->execution->quantize_lm_head && lf_corrects(pass, LF_CORRECT_LM_HEAD);
    pass->weight_bytes = precision == LF_PRECISION_BF16 ? lf_fp16(1) : lf_int8(four_bits ? 0.5 : 1);
    pass->unpacking_ops =
        precision == LF_PRECISION_W4A8 && !lf_corrects(pass, LF_CORRECT_W4_UNPACKING) ? 1 : 0;
    pass->linear_dtype = fp16_inputs ? LF_DTYPE_FP16 : (fp8 ? LF_DTYPE_FP8 : LF_DTYPE_INT8);
    pass->quantized_cache = pass->execution->quantize_attention;
    pass->cache_bytes = pass->quantized_cache ? lf_int8(1) : lf_fp16(1);
}

lf_pass lf_pass_start(const lf_workload *workload, const lf_observer *observer)
{
    const lf_layout *layout = &workload->layout;
    lf_ranks expert_parallel = lf_expert_parallel_ranks(workload);
    bool engine_kernels = workload->execution.corrects[LF_CORRECT_ENGINE_KERNELS];
    lf_pass pass = {
        .workload = workload,
        .model = &workload->model,
        .execution = &workload->execution,
        .engine_kernels = engine_kernels,
        .compiled = workload->execution.compile || engine_kernels,
        .tensor_parallel = {.size = layout->tp, .stride = 1},
        .data_parallel = lf_stage_ranks(workload, lf_layout_dp(layout), layout->tp),
        .expert_parallel = expert_parallel,
        .expert_tensor_parallel = lf_stage_ranks(workload, expert_parallel.stride, 1),
        .observer = observer,
        .calls = 1,
    };
    for (int i = 0; i < workload->batch.part_count; i++) {
        add_sequences(&pass, &workload->batch.parts[i]);
    }
    share_tokens(&pass);
    share_model(&pass);
    choose_types(&pass);
    return pass;
}

void lf_begin_block(lf_pass *pass, const char *name, int repeats)
{
    pass->block.name = name;
    pass->block.number++;
    pass->block.repeats = repeats;
    pass->block.reuses_weights = false;
}

bool lf_corrects(const lf_pass *pass, lf_correction correction)
{
    return pass->execution->corrects[correction];
}

static void show(const lf_pass *pass, const lf_kernel_call *kernel, const lf_exchange *exchange,
                 const char *exchange_name)
{
    lf_operator call = {.kernel = kernel,
                        .exchange = exchange,
                        .exchange_name = exchange_name,
                        .block = &pass->block,
                        .calls = pass->calls};
    pass->observer->see(pass->observer->context, &call);
}

void lf_launch_kernel(const lf_pass *pass, const lf_kernel_call *kernel)
{
    show(pass, kernel, NULL, NULL);
}

void lf_vector(const lf_pass *pass, double rows, double width, const lf_work *work)
{
    lf_launch_kernel(pass, &(lf_kernel_call){.kind = LF_KERNEL_VECTOR,
                                             .shape.vector = &(lf_vector_shape){rows, width},
                                             .parts = work,
                                             .part_count = 1});
}

void lf_compound(const lf_pass *pass, const lf_work *work)
{
    static const lf_precision precisions[LF_DTYPE_COUNT] = {
        [LF_DTYPE_FP32] = LF_PRECISION_FP32,
        [LF_DTYPE_FP16] = LF_PRECISION_BF16,
        [LF_DTYPE_INT8] = LF_PRECISION_INT8,
        [LF_DTYPE_FP8] = LF_PRECISION_INT8,
    };
    lf_launch_kernel(pass, &(lf_kernel_call){.kind = LF_KERNEL_COMPOUND,
                                             .precision = precisions[work->matrix_dtype],
                                             .parts = work,
                                             .part_count = 1});
}

void lf_move(const lf_pass *pass, const char *name, double read_bytes, double written_bytes)
{
    lf_vector(pass, pass->tokens, 0, &(lf_work){.name = name, .bytes = read_bytes + written_bytes});
}

static void collective(const lf_pass *pass, const lf_kernel_call *fused, lf_exchange exchange)
{
    if (exchange.ranks.size > 1) {
        exchange.concurrent = pass->workload->layout.devices / exchange.ranks.size;
        show(pass, fused, &exchange, fused ? fused->parts->name : lf_op_names[exchange.op]);
    }
}

void lf_all_reduce(const lf_pass *pass, const lf_kernel_call *fused, lf_ranks ranks, double bytes)
{
    collective(
        pass, fused,
        (lf_exchange){
            .op = LF_OP_ALL_REDUCE, .ranks = ranks, .bytes = bytes, .memory_bytes = 2 * bytes});
}

void lf_all_gather(const lf_pass *pass, lf_ranks ranks, double bytes)
{
    collective(pass, NULL,
               (lf_exchange){.op = LF_OP_ALL_GATHER,
                             .ranks = ranks,
                             .bytes = bytes,
                             .memory_bytes = bytes + ranks.size * bytes});
}

void lf_reduce_scatter(const lf_pass *pass, lf_ranks ranks, double bytes)
{
    collective(pass, NULL,
               (lf_exchange){.op = LF_OP_REDUCE_SCATTER,
                             .ranks = ranks,
                             .bytes = bytes,
                             .memory_bytes = bytes + bytes / ranks.size});
}

void lf_gather_tokens(const lf_pass *pass, int ranks)
{
    if (pass->split_norms) {
        lf_all_gather(pass, (lf_ranks){.size = ranks, .stride = 1},
                      lf_fp16(pass->kept_tokens * pass->hidden));
    }
}

void lf_sum_tokens(const lf_pass *pass, lf_ranks ranks, double bytes)
{
    if (pass->split_norms) {
        lf_reduce_scatter(pass, ranks, bytes);
    } else {
        lf_all_reduce(pass, NULL, ranks, bytes);
    }
}

void lf_all_to_all(const lf_pass *pass, const lf_kernel_call *fused, lf_op op, double sent_bytes,
                   double received_bytes)
{
    collective(pass, fused,
               (lf_exchange){.op = op,
                             .ranks = pass->expert_parallel,
                             .bytes = MAX(sent_bytes, received_bytes),
                             .memory_bytes = sent_bytes + received_bytes});
}

void lf_send(const lf_pass *pass, const char *name, int from, int to, double bytes)
{
    const lf_layout *layout = &pass->workload->layout;
    lf_exchange exchange = {.op = LF_OP_PINGPONG,
                            .ranks = {.first = from, .size = 2, .stride = to - from},
                            .concurrent = layout->devices / layout->pp,
                            .bytes = bytes};
    show(pass, NULL, &exchange, name);
}
