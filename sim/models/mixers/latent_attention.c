/* Multi-head latent attention: the cache holds one compressed vector a token, for all heads. */
#include "sim/models/mixers/mixer.h"

/* A prefill expands the latents to keys and values. A decode folds that expansion into its queries
 * and outputs, and attends in the latent space. msmodeling tells them apart by length alone. */
static bool expands(const lf_pass *pass, const lf_cohort *cohort)
{
    enum { SHORTEST_EXPANDED_QUERY = 6 };
    return cohort->query_length >= SHORTEST_EXPANDED_QUERY &&
           !(cohort->decode && lf_corrects(pass, LF_CORRECT_LATENT_CONTEXT));
}

static double expanded_tokens(const lf_pass *pass, const lf_cohort *cohort)
{
    return expands(pass, cohort) && lf_corrects(pass, LF_CORRECT_LATENT_CONTEXT)
               ? cohort->all_tokens
               : cohort->tokens;
}

static double query_head_dim(const lf_model *model)
{
    return (double)model->latent.plain_dim + model->rotary_dim;
}

static double cached_values(const lf_pass *pass)
{
    return (double)pass->model->latent.kv_rank + pass->model->rotary_dim;
}

static double query_width(const lf_pass *pass)
{
    return pass->heads * query_head_dim(pass->model);
}

/* The queries' down- and up-projection, or their plain one, and the down-projection of keys and
 * values. */
static double prologue_weights(const lf_pass *pass)
{
    double query_rank = pass->model->latent.query_rank;
    double query_inputs = query_rank > 0 ? query_rank : pass->hidden;
    return pass->hidden * (query_rank + cached_values(pass)) + query_inputs * query_width(pass);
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

/* Three projections, two norms and the rotary embedding, as msmodeling's one operator. */
static void compound_prologue(const lf_pass *pass)
{
    enum { LAUNCHES = 16, SCALES = 3, NORM_OPS_PER_VALUE = 5 };
    double query_rank = pass->model->latent.query_rank;
    double rotary_dim = pass->model->rotary_dim;
    double weights = prologue_weights(pass);

    double inputs = pass->hidden + 2 * rotary_dim;
    double outputs = query_width(pass) + cached_values(pass) + query_rank;
    double intermediates = 2 * cached_values(pass) + 3 * query_rank;
    double rotated = rotary_dim * (pass->heads + 1);
    double held = pass->weight_bytes * weights + lf_fp16(norm_gains(pass));
    lf_work work = {
        .name = "latent_prologue",
        .bytes = held + lf_fp16(pass->tokens * (inputs + intermediates + outputs)),
        .held_bytes = held,
        .matrix_ops = 2 * pass->tokens * weights,
        .matrix_dtype = pass->linear_dtype,
        .vector_fp16_ops = pass->tokens * (NORM_OPS_PER_VALUE * norm_gains(pass) +
                                           LF_ROPE_OPS_PER_VALUE * rotated),
        .launches = LAUNCHES,
    };
    if (pass->quantized) {
        work.bytes += lf_fp32(SCALES);
        work.vector_fp16_ops += weights + pass->tokens * (2 * pass->hidden + query_rank);
    }
    lf_compound(pass, &work);
}

static void engine_prologue(const lf_pass *pass)
{
    const lf_latent_shape *latent = &pass->model->latent;
    double queries = latent->query_rank ? latent->query_rank : query_width(pass);
    lf_project(pass, (lf_linear){"latent_down_proj", pass->tokens, pass->hidden,
                                 queries + cached_values(pass), false});
    if (latent->query_rank) {
        lf_rms_norm(pass, pass->tokens, queries);
        lf_project(pass,
                   (lf_linear){"query_up_proj", pass->tokens, queries, query_width(pass), false});
    }
    lf_rms_norm(pass, pass->tokens, latent->kv_rank);
    lf_rotate(pass, pass->heads + 1);
}

/* An engine runs the expansion outside the core, in fp16: on the latents, or head by head on the
 * queries and again on the outputs. */
static void engine_expansion(const lf_pass *pass, const lf_cohort *cohort)
{
    const lf_latent_shape *latent = &pass->model->latent;
    double weights = expansion_weights(pass);
    double head_values = pass->heads * ((double)latent->plain_dim + latent->value_dim);
    if (expands(pass, cohort)) {
        lf_matmul(pass, (lf_linear){"latent_expansion", expanded_tokens(pass, cohort),
                                    latent->kv_rank, head_values, false});
        return;
    }
    double values = cohort->tokens * (head_values + 2 * pass->heads * latent->kv_rank);
    lf_compound(pass, &(lf_work){.name = "latent_expansion",
                                 .bytes = lf_fp16(weights + values),
                                 .held_bytes = lf_fp16(weights),
                                 .matrix_ops = 2 * cohort->tokens * weights,
                                 .matrix_dtype = LF_DTYPE_FP16,
                                 .launches = 2});
}

static lf_work core(const lf_pass *pass, const lf_cohort *cohort)
{
    enum { INT8_SCALES = 8, INT8_OPS_PER_VALUE = 2 };
    const lf_latent_shape *latent = &pass->model->latent;
    bool expanded = expands(pass, cohort);
    double queries = cohort->tokens * query_width(pass);
    double key_dim = expanded ? query_head_dim(pass->model) : cached_values(pass);
    double value_dim = expanded ? latent->value_dim : latent->kv_rank;
    double scores = cohort->attended_pairs * pass->heads;
    double outputs = cohort->tokens * pass->heads * latent->value_dim;
    double weights = pass->engine_kernels ? 0 : expansion_weights(pass);

    double inputs = queries + weights + cohort->all_tokens * cached_values(pass);
    lf_work work = {
        .name = "latent_attention",
        .bytes = pass->cache_bytes * inputs + lf_fp16(outputs),
        .held_bytes = pass->weight_bytes * weights,
        .matrix_ops =
            2 * expanded_tokens(pass, cohort) * weights + 2 * scores * (key_dim + value_dim),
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

void lf_project_latents(const lf_pass *pass)
{
    (pass->engine_kernels ? engine_prologue : compound_prologue)(pass);
    if (pass->quantized_cache) {
        lf_quantize(pass, "quantize.query", pass->tokens, query_width(pass));
        lf_quantize(pass, "quantize.latent", pass->tokens, pass->model->latent.kv_rank);
        lf_quantize(pass, "quantize.key", pass->tokens, pass->model->rotary_dim);
    }
    lf_write_cache(pass, cached_values(pass));
}

void lf_attend_to_latents(const lf_pass *pass)
{
    double output_width = pass->heads * pass->model->latent.value_dim;
    for (int i = 0; pass->engine_kernels && i < LF_COHORT_COUNT; i++) {
        if (pass->cohorts[i].tokens > 0) {
            engine_expansion(pass, &pass->cohorts[i]);
        }
    }
    lf_attend(pass, (lf_attention_core){LF_KERNEL_LATENT_ATTENTION, 1, cached_values(pass), core});
    lf_project_and_reduce(pass,
                          (lf_linear){"o_proj", pass->tokens, output_width, pass->hidden, false},
                          pass->tensor_parallel);
}

static void run(const lf_pass *pass)
{
    lf_project_latents(pass);
    lf_attend_to_latents(pass);
}

static lf_state state(const lf_pass *pass, double length)
{
    return (lf_state){.cache_bytes = length * pass->cache_bytes * cached_values(pass)};
}

const lf_mixer lf_latent_attention = {.run = run, .state = state};
