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

static lf_linear qkv_projection(const lf_pass *pass, double outputs)
{
    return (lf_linear){"qkv_proj", pass->tokens, pass->hidden, outputs, pass->model->qkv_bias};
}

static void norm_and_project(const lf_pass *pass)
{
    if (pass->compiled && pass->quantized) {
        lf_work work = lf_quantizing("rms_norm_quantize", pass->tokens * pass->hidden);
        work.held_bytes = lf_fp16(pass->hidden);
        work.bytes += work.held_bytes;
        lf_vector(pass, pass->tokens, pass->hidden, &work);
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
        lf_vector(pass, pass->tokens, query_width(pass) + key_width(pass),
                  &(lf_work){.name = "rope",
                             .bytes = 2 * lf_fp16(queries + keys) + cos_and_sin,
                             .vector_fp16_ops = OPS_PER_VALUE * (queries + keys)});
    } else {
        rotate_eagerly(pass, queries);
        rotate_eagerly(pass, keys);
    }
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
    double queries = pass->tokens * query_width(pass);
    double keys = pass->tokens * key_width(pass);

    norm_and_project(pass);
    if (model->norms_heads) {
        lf_rms_norm(pass, pass->tokens * pass->heads, model->head_dim);
        lf_rms_norm(pass, pass->tokens * pass->kv_heads, model->head_dim);
    }
    rotate(pass, queries, keys);
    if (pass->quantized_cache) {
        lf_quantize(pass, "quantize.query", pass->tokens, query_width(pass));
        lf_quantize(pass, "quantize.key", pass->tokens, key_width(pass));
        lf_quantize(pass, "quantize.value", pass->tokens, key_width(pass));
    }
    lf_write_cache(pass, cached_values(pass));
    lf_attend(pass,
              (lf_attention_core){LF_KERNEL_ATTENTION, pass->kv_heads, model->head_dim, core});
    lf_project_and_reduce(
        pass,
        (lf_linear){"o_proj", pass->tokens, query_width(pass), pass->hidden, model->output_bias},
        pass->tensor_parallel);
}

static lf_state state(const lf_pass *pass, double length)
{
    return (lf_state){.cache_bytes = length * pass->cache_bytes * cached_values(pass)};
}

const lf_mixer lf_grouped_query_attention = {.run = run, .state = state};
