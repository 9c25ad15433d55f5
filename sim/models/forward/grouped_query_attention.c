/* Attention in which several query heads share one key and value head. */
#include "sim/models/families/family.h"
#include "sim/models/forward/operators.h"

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

static lf_linear qkv_projection(const lf_pass *pass, double outputs)
{
    return (lf_linear){"qkv_proj", pass->tokens, pass->hidden, outputs, pass->model->qkv_bias};
}

static void norm_and_project(const lf_pass *pass)
{
    double values = pass->tokens * pass->hidden;
    if (pass->compiled && pass->quantized) {
        lf_move(pass, "rms_norm_quantize", lf_fp16(values + pass->hidden),
                lf_int8(values) + lf_fp32(1));
    } else {
        lf_rms_norm(pass, pass->tokens, pass->hidden);
    }
    if (pass->compiled) {
        lf_multiply(pass, qkv_projection(pass, query_width(pass) + 2 * key_width(pass)));
    } else {
        lf_project(pass, qkv_projection(pass, query_width(pass)));
        lf_project(pass, qkv_projection(pass, key_width(pass)));
        lf_project(pass, qkv_projection(pass, key_width(pass)));
    }
}

static void rotate_eagerly(const lf_pass *pass, double values)
{
    double tensor = lf_fp16(values);
    double table = lf_fp16(pass->tokens * pass->model->head_dim);
    lf_move(pass, "rope.times_cos", tensor + table, tensor);
    lf_move(pass, "rope.negate_half", tensor / 2, tensor / 2);
    lf_move(pass, "rope.swap_halves", tensor, tensor);
    lf_move(pass, "rope.times_sin", tensor + table, tensor);
    lf_add(pass, "rope.add", values);
}

static void rotate(const lf_pass *pass, double queries, double keys)
{
    enum { OPS_PER_VALUE = 3 };
    if (pass->compiled) {
        double cos_and_sin = 2 * lf_fp16(pass->tokens * pass->model->head_dim);
        lf_compute(pass, "rope",
                   (lf_work){.bytes = 2 * lf_fp16(queries + keys) + cos_and_sin,
                             .vector_fp16_ops = OPS_PER_VALUE * (queries + keys)});
    } else {
        rotate_eagerly(pass, queries);
        rotate_eagerly(pass, keys);
    }
}

static void attend(const lf_pass *pass, double queries)
{
    enum { INT8_SCALES = 3, INT8_OPS_PER_SCORE = 4, INT8_OPS_PER_OUTPUT = 2 };
    double scores = pass->attended_pairs * pass->heads;
    double cached = pass->sequences * pass->sequence_length * cached_values(pass);
    double products = 2; /* queries by keys, then probabilities by values */
    lf_work work = {
        .bytes = pass->cache_bytes * (queries + cached) + lf_attention_metadata_bytes(pass) +
                 lf_fp16(queries),
        .matrix_ops = products * 2 * scores * pass->model->head_dim,
        .matrix_dtype = pass->quantized_cache ? LF_DTYPE_INT8 : LF_DTYPE_FP16,
        .vector_fp16_ops = LF_SOFTMAX_OPS_PER_SCORE * scores,
    };
    if (pass->quantized_cache) {
        work.bytes += lf_fp32(INT8_SCALES);
        work.vector_fp16_ops += INT8_OPS_PER_SCORE * scores + INT8_OPS_PER_OUTPUT * queries;
    }
    lf_compute(pass, "attention", work);
}

static void run(const lf_pass *pass)
{
    const lf_model *model = pass->model;
    double queries = pass->tokens * query_width(pass);
    double keys = pass->tokens * key_width(pass);

    norm_and_project(pass);
    if (model->family->norms_heads) {
        lf_rms_norm(pass, pass->tokens * pass->heads, model->head_dim);
        lf_rms_norm(pass, pass->tokens * pass->kv_heads, model->head_dim);
    }
    rotate(pass, queries, keys);
    if (pass->quantized_cache) {
        lf_quantize(pass, "quantize.query", queries);
        lf_quantize(pass, "quantize.key", keys);
        lf_quantize(pass, "quantize.value", keys);
    }
    lf_write_cache(pass, cached_values(pass));
    attend(pass, queries);
    lf_project_and_reduce(
        pass,
        (lf_linear){"o_proj", pass->tokens, query_width(pass), pass->hidden, model->output_bias},
        pass->tensor_parallel);
}

static double weight_bytes(const lf_pass *pass)
{
    const lf_model *model = pass->model;
    double qkv_width = query_width(pass) + 2 * key_width(pass);
    double gains = model->family->norms_heads ? 2.0 * model->head_dim : 0;
    double biases = (model->qkv_bias ? qkv_width : 0) + (model->output_bias ? pass->hidden : 0);
    return pass->weight_bytes * pass->hidden * (qkv_width + query_width(pass)) +
           lf_fp16(gains + biases);
}

const lf_attention lf_grouped_query_attention = {
    .run = run,
    .weight_bytes = weight_bytes,
    .cached_values = cached_values,
};
