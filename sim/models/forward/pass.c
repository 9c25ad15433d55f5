#include "sim/models/forward/pass.h"

#include <math.h>

static void share_batch(lf_pass *pass)
{
    const lf_workload *workload = pass->workload;
    double cached =
        workload->decode ? 0 : floor(workload->query_length * workload->prefix_cache_hit_rate);
    pass->sequences = ceil((double)workload->queries / pass->data_parallel.size);
    pass->query_length = workload->query_length - cached;
    pass->sequence_length = (double)workload->context_length + workload->query_length;
    pass->tokens = pass->sequences * pass->query_length;

    double later_tokens = workload->causal_attention ? (pass->query_length - 1) / 2 : 0;
    pass->attended_pairs = pass->tokens * (pass->sequence_length - later_tokens);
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
    const lf_workload *workload = pass->workload;
    lf_linear_quantization scheme = workload->linear_quantization;
    bool four_bits = scheme == LF_LINEAR_W4A8_STATIC || scheme == LF_LINEAR_W4A8_DYNAMIC;
    bool fp16_inputs = scheme == LF_LINEAR_W8A16_STATIC || scheme == LF_LINEAR_W8A16_DYNAMIC;

    pass->quantized = scheme != LF_LINEAR_DISABLED;
    pass->quantized_head =
        pass->quantized && workload->quantize_lm_head && lf_corrects(pass, LF_CORRECT_LM_HEAD);
    pass->weight_bytes = pass->quantized ? lf_int8(four_bits ? 0.5 : 1) : lf_fp16(1);
    pass->unpacking_ops = four_bits && !lf_corrects(pass, LF_CORRECT_W4_UNPACKING) ? 1 : 0;
    pass->linear_dtype = !pass->quantized || (fp16_inputs && lf_corrects(pass, LF_CORRECT_W8A16))
                             ? LF_DTYPE_FP16
                             : LF_DTYPE_INT8;
    pass->quantized_cache = workload->quantize_attention;
    pass->cache_bytes = pass->quantized_cache ? lf_int8(1) : lf_fp16(1);
}

lf_ranks lf_expert_parallel_ranks(const lf_layout *layout)
{
    return (lf_ranks){.size = layout->ep, .stride = layout->devices / layout->pp / layout->ep};
}

lf_pass lf_pass_start(const lf_workload *workload, const lf_observer *observer)
{
    const lf_layout *layout = &workload->layout;
    lf_ranks expert_parallel = lf_expert_parallel_ranks(layout);
    lf_pass pass = {
        .workload = workload,
        .model = &workload->model,
        .compiled = workload->compile,
        .tensor_parallel = {.size = layout->tp, .stride = 1},
        .data_parallel = {.size = lf_layout_dp(layout), .stride = layout->tp},
        .expert_parallel = expert_parallel,
        .expert_tensor_parallel = {.size = expert_parallel.stride, .stride = 1},
        .observer = observer,
        .calls = 1,
    };
    share_batch(&pass);
    share_model(&pass);
    choose_types(&pass);
    return pass;
}

void lf_begin_block(lf_pass *pass, const char *name, int repeats)
{
    pass->block.name = name;
    pass->block.number++;
    pass->block.repeats = repeats;
}

bool lf_corrects(const lf_pass *pass, lf_correction correction)
{
    return pass->workload->corrects[correction];
}

static void show(const lf_pass *pass, const char *name, const lf_work *work,
                 const lf_exchange *exchange)
{
    lf_operator call = {.name = name,
                        .work = work,
                        .exchange = exchange,
                        .block = &pass->block,
                        .calls = pass->calls};
    pass->observer->see(pass->observer->context, &call);
}

void lf_compute(const lf_pass *pass, const char *name, lf_work work)
{
    show(pass, name, &work, NULL);
}

void lf_move(const lf_pass *pass, const char *name, double read_bytes, double written_bytes)
{
    lf_compute(pass, name, (lf_work){.bytes = read_bytes + written_bytes});
}

static void collective(const lf_pass *pass, const lf_work *fused_work, lf_exchange exchange)
{
    if (exchange.ranks.size > 1) {
        exchange.concurrent = pass->workload->layout.devices / exchange.ranks.size;
        show(pass, fused_work ? "matmul_all_reduce" : lf_op_names[exchange.op], fused_work,
             &exchange);
    }
}

static lf_exchange all_reduce(lf_ranks ranks, double bytes)
{
    return (lf_exchange){
        .op = LF_OP_ALL_REDUCE, .ranks = ranks, .bytes = bytes, .memory_bytes = 2 * bytes};
}

void lf_all_reduce(const lf_pass *pass, lf_ranks ranks, double bytes)
{
    collective(pass, NULL, all_reduce(ranks, bytes));
}

void lf_compute_and_all_reduce(const lf_pass *pass, lf_work work, lf_ranks ranks, double bytes)
{
    collective(pass, &work, all_reduce(ranks, bytes));
}

void lf_all_gather(const lf_pass *pass, lf_ranks ranks, double bytes)
{
    collective(pass, NULL,
               (lf_exchange){.op = LF_OP_ALL_GATHER,
                             .ranks = ranks,
                             .bytes = bytes,
                             .memory_bytes = bytes + ranks.size * bytes});
}

void lf_all_to_all(const lf_pass *pass, lf_op op, lf_ranks ranks, double sent_bytes,
                   double received_bytes)
{
    collective(pass, NULL,
               (lf_exchange){.op = op,
                             .ranks = ranks,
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
    show(pass, name, NULL, &exchange);
}
