/* Attention in which several query heads share one key and value head. */
#include "sim/models/mixers/mixer.h"

static double query_width(const lf_pass *pass)
{
    return pass->heads * pass->model->head_dim;
}

static double key_width(const lf_pass *pass)
{
    return pass->kv_heads * pass->model->head_dim;
}

static double cached_values(const lf_pass *pass)
{
    return 2 * key_width(pass);
}

static void project_qkv(const lf_pass *pass)
{
    const lf_model *model = pass->model;
    double inputs = model->joins_embedding ? 2 * pass->hidden : pass->hidden;
    double queries = model->gates_attention ? 2 * query_width(pass) : query_width(pass);
    const double apart[] = {queries, key_width(pass), key_width(pass)};
    lf_project_together(pass, (lf_linear){"qkv_proj", pass->tokens, inputs, 0, model->qkv_bias},
                        apart, G_N_ELEMENTS(apart));
}

static void norm_queries_and_keys(const lf_pass *pass)
{
    const lf_model *model = pass->model;
    if (model->qk_norm == LF_QK_NORM_EACH_HEAD) {
        lf_rms_norm(pass, pass->tokens * pass->heads, model->head_dim);
        lf_rms_norm(pass, pass->tokens * pass->kv_heads, model->head_dim);
    } else if (model->qk_norm == LF_QK_NORM_ALL_HEADS) {
        /* The heads are split, so the ranks sum their two variances of each token. */
        lf_all_reduce(pass, NULL, pass->tensor_parallel, lf_fp32(2 * pass->tokens));
        lf_rms_norm(pass, pass->tokens, query_width(pass));
        lf_rms_norm(pass, pass->tokens, key_width(pass));
    }
}

static void rotate_unfused(const lf_pass *pass, double heads)
{
    const lf_model *model = pass->model;
    double values = pass->tokens * heads * model->rotary_dim;
    double tensor = lf_fp16(values);
    double table = lf_fp16(pass->tokens * model->rotary_dim);
    lf_move(pass, "rope.times_cos", tensor + table, tensor);
    lf_move(pass, "rope.negate_half", tensor / 2, tensor / 2);
    lf_move(pass, "rope.swap_halves", tensor, tensor);
    lf_move(pass, "rope.times_sin", tensor + table, tensor);
    lf_add(pass, "rope.add", values);
    if (model->rotary_dim < model->head_dim) {
        double whole = lf_fp16(pass->tokens * heads * model->head_dim);
        lf_move(pass, "rope.rejoin", whole, whole);
    }
}

static void rotate(const lf_pass *pass)
{
    const lf_model *model = pass->model;
    if (pass->engine_kernels || (pass->compiled && !model->unfused_rope)) {
        lf_rotate(pass, pass->heads + pass->kv_heads);
        return;
    }
    rotate_unfused(pass, pass->heads);
    rotate_unfused(pass, pass->kv_heads);
    if (model->unfused_rope) {
        double queries = lf_fp16(pass->tokens * query_width(pass));
        lf_move(pass, "rope.copy", queries, queries);
    }
}

static void gate_output(const lf_pass *pass)
{
    double output = lf_fp16(pass->tokens * query_width(pass));
    lf_move(pass, "attention_gate.split", 2 * output, 2 * output);
    lf_move(pass, "attention_gate.sigmoid", output, output);
    lf_move(pass, "attention_gate.multiply", 2 * output, output);
}

static lf_work core(const lf_pass *pass, const lf_cohort *cohort)
{
    enum { INT8_SCALES = 3, INT8_OPS_PER_SCORE = 4, INT8_OPS_PER_OUTPUT = 2 };
    double queries = cohort->tokens * query_width(pass);
    double scores = cohort->attended_pairs * pass->heads;
    double cached = cohort->all_tokens * cached_values(pass);
    double products = 2; /* queries by keys, then probabilities by values */
    lf_work work = {
        .name = "attention",
        .bytes = pass->cache_bytes * (queries + cached) + lf_fp16(queries),
        .matrix_ops = products * 2 * scores * pass->model->head_dim,
        .vector_fp16_ops = LF_SOFTMAX_OPS_PER_SCORE * scores,
    };
    if (pass->quantized_cache) {
        work.bytes += lf_fp32(INT8_SCALES);
        work.vector_fp16_ops += INT8_OPS_PER_SCORE * scores + INT8_OPS_PER_OUTPUT * queries;
    }
    return work;
}

static void run(const lf_pass *pass)
{
    const lf_model *model = pass->model;
    project_qkv(pass);
    norm_queries_and_keys(pass);
    rotate(pass);
    if (pass->quantized_cache) {
        lf_quantize(pass, "quantize.query", pass->tokens, query_width(pass));
        lf_quantize(pass, "quantize.key", pass->tokens, key_width(pass));
        lf_quantize(pass, "quantize.value", pass->tokens, key_width(pass));
    }
    lf_write_cache(pass, cached_values(pass));
    lf_attend(pass,
              (lf_attention_core){LF_KERNEL_ATTENTION, pass->kv_heads, model->head_dim, core});
    if (model->gates_attention) {
        gate_output(pass);
    }
    lf_project_and_reduce(
        pass,
        (lf_linear){"o_proj", pass->tokens, query_width(pass), pass->hidden, model->output_bias},
        pass->tensor_parallel);
}

static lf_state state(const lf_pass *pass, double length)
{
    return (lf_state){.cache_bytes = length * pass->cache_bytes * cached_values(pass)};
}

const lf_mixer lf_grouped_query_attention = {
    .run = run, .state = state, .takes_quantized_input = true};
