/* Multi-head latent attention: the cache holds one compressed vector a token, for all heads. */
#include "sim/models/mixers/mixer.h"

/* Below this many new tokens, msmodeling folds the expansion into the queries and attends in the
 * latent space; --decode has no say in it. */
enum { EXPANDED_QUERY_LENGTH = 6 };

static double query_head_dim(const lf_model *model)
{
    return (double)model->latent.plain_dim + model->rotary_dim;
}

static double cached_values(const lf_pass *pass)
{
    return (double)pass->model->latent.kv_rank + pass->model->rotary_dim;
}

/* The queries' down- and up-projection, and the down-projection of keys and values. */
static double prologue_weights(const lf_pass *pass)
{
    double query_rank = pass->model->latent.query_rank;
    return pass->hidden * query_rank + query_rank * pass->heads * query_head_dim(pass->model) +
           pass->hidden * cached_values(pass);
}

/* The up-projection from the latent to each head's key and value. */
static double expansion_weights(const lf_pass *pass)
{
    const lf_latent_shape *latent = &pass->model->latent;
    return pass->heads * latent->kv_rank * ((double)latent->plain_dim + latent->value_dim);
}

static double norm_gains(const lf_pass *pass)
{
    return (double)pass->model->latent.query_rank + pass->model->latent.kv_rank;
}

/* Three projections, two norms and the rotary embedding, as one operator. */
static void prologue(const lf_pass *pass)
{
    enum { LAUNCHES = 16, SCALES = 3, NORM_OPS_PER_VALUE = 5, ROPE_OPS_PER_VALUE = 3 };
    double query_rank = pass->model->latent.query_rank;
    double rotary_dim = pass->model->rotary_dim;
    double weights = prologue_weights(pass);

    double inputs = pass->hidden + 2 * rotary_dim;
    double outputs = pass->heads * query_head_dim(pass->model) + cached_values(pass) + query_rank;
    double intermediates = 2 * cached_values(pass) + 3 * query_rank;
    double rotated = rotary_dim * (pass->heads + 1);
    double held = pass->weight_bytes * weights + lf_fp16(norm_gains(pass));
    lf_work work = {
        .name = "latent_prologue",
        .bytes = held + lf_fp16(pass->tokens * (inputs + intermediates + outputs)),
        .held_bytes = held,
        .matrix_ops = 2 * pass->tokens * weights,
        .matrix_dtype = pass->linear_dtype,
        .vector_fp16_ops =
            pass->tokens * (NORM_OPS_PER_VALUE * norm_gains(pass) + ROPE_OPS_PER_VALUE * rotated),
        .launches = LAUNCHES,
    };
    if (pass->quantized) {
        work.bytes += lf_fp32(SCALES);
        work.vector_fp16_ops += weights + pass->tokens * (2 * pass->hidden + query_rank);
    }
    lf_launch_kernel(pass, &(lf_kernel_call){LF_KERNEL_COMPOUND, pass->precision, .parts = &work,
                                             .part_count = 1});
}

static lf_work core(const lf_pass *pass, const lf_cohort *cohort)
{
    enum { INT8_SCALES = 8, INT8_OPS_PER_VALUE = 2 };
    const lf_latent_shape *latent = &pass->model->latent;
    bool expanded = cohort->query_length >= EXPANDED_QUERY_LENGTH;
    double queries = cohort->tokens * pass->heads * query_head_dim(pass->model);
    double expanded_tokens = expanded && lf_corrects(pass, LF_CORRECT_LATENT_CONTEXT)
                                 ? cohort->all_tokens
                                 : cohort->tokens;
    double key_dim = expanded ? query_head_dim(pass->model) : cached_values(pass);
    double value_dim = expanded ? latent->value_dim : latent->kv_rank;
    double scores = cohort->attended_pairs * pass->heads;
    double outputs = cohort->tokens * pass->heads * latent->value_dim;

    double inputs = queries + expansion_weights(pass) + cohort->all_tokens * cached_values(pass);
    lf_work work = {
        .name = "latent_attention",
        .bytes = pass->cache_bytes * inputs + lf_fp16(outputs),
        .held_bytes = pass->weight_bytes * expansion_weights(pass),
        .matrix_ops =
            2 * expanded_tokens * expansion_weights(pass) + 2 * scores * (key_dim + value_dim),
        .vector_fp16_ops = LF_SOFTMAX_OPS_PER_SCORE * scores,
    };
    if (pass->quantized_cache) {
        double intermediates =
            cohort->tokens * pass->heads * ((expanded ? latent->plain_dim : value_dim) + value_dim);
        work.bytes += lf_fp32(INT8_SCALES);
        work.vector_fp16_ops += INT8_OPS_PER_VALUE * (scores + intermediates + outputs);
    }
    return work;
}

static void run(const lf_pass *pass)
{
    const lf_model *model = pass->model;
    double output_width = pass->heads * model->latent.value_dim;

    lf_rms_norm(pass, pass->tokens, pass->hidden);
    prologue(pass);
    if (pass->quantized_cache) {
        lf_quantize(pass, "quantize.query", pass->tokens, pass->heads * query_head_dim(model));
        lf_quantize(pass, "quantize.latent", pass->tokens, model->latent.kv_rank);
        lf_quantize(pass, "quantize.key", pass->tokens, model->rotary_dim);
    }
    lf_write_cache(pass, cached_values(pass));
    lf_attend(pass, (lf_attention_core){LF_KERNEL_LATENT_ATTENTION, 1, cached_values(pass), core});
    lf_project_and_reduce(pass,
                          (lf_linear){"o_proj", pass->tokens, output_width, pass->hidden, false},
                          pass->tensor_parallel);
}

static lf_state state(const lf_pass *pass, double length)
{
    return (lf_state){.cache_bytes = length * pass->cache_bytes * cached_values(pass)};
}

const lf_mixer lf_latent_attention = {.run = run, .state = state};
