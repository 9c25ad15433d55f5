/* Gated DeltaNet. In place of a cache, each value head keeps one matrix from keys to values, which
 * every token decays, corrects and reads. A short convolution over the tokens comes first. */
#include "sim/models/mixers/mixer.h"

#include <math.h>

/* This rank's share. */
typedef struct {
    double heads; /* value heads, each of which has a state */
    double key_dim;
    double value_dim;
    double channels; /* of the convolution: queries, keys and values */
    double taps;
    double matrix_bytes;  /* these two are the state of one sequence */
    double history_bytes; /* the convolution's last inputs */
} sizes;

static sizes sizes_of(const lf_pass *pass)
{
    const lf_linear_attention_shape *shape = &pass->model->linear;
    double tp = pass->tensor_parallel.size;
    double heads = shape->value_heads / tp;
    double channels = 2 * shape->key_heads / tp * shape->key_dim + heads * shape->value_dim;
    return (sizes){
        .heads = heads,
        .key_dim = shape->key_dim,
        .value_dim = shape->value_dim,
        .channels = channels,
        .taps = shape->convolution_width,
        .matrix_bytes = heads * shape->key_dim * shape->value_dim * shape->state_value_bytes,
        .history_bytes = lf_fp16(channels * (shape->convolution_width - 1)),
    };
}

static void convolve(const lf_pass *pass, const sizes *size)
{
    enum { SILU_OPS_PER_VALUE = 6 };
    double values = pass->tokens * size->channels;
    double weights = lf_fp16(size->channels * size->taps);
    lf_vector(pass, pass->tokens, size->channels,
              &(lf_work){.name = "linear_attention.convolution",
                         .bytes = 2 * lf_fp16(values) + weights +
                                  2 * pass->sequences * size->history_bytes,
                         .held_bytes = weights,
                         .vector_fp16_ops = (2 * size->taps + SILU_OPS_PER_VALUE) * values});
}

/* Works out each head's decay and step size, and norms the queries and keys, which it repeats for
 * each value head. */
static void gate(const lf_pass *pass, const sizes *size)
{
    double read = size->channels - size->heads * size->value_dim;
    double written = 2 * size->heads * size->key_dim;
    lf_vector(pass, pass->tokens, written,
              &(lf_work){.name = "linear_attention.gate",
                         .bytes = lf_fp16(pass->tokens * (read + written))});
}

static double operand_bytes(const sizes *size, const lf_cohort *cohort)
{
    return lf_fp16(cohort->tokens * size->heads * 2 * (size->key_dim + size->value_dim));
}

/* Token by token. It writes the state after each, so that a rejected draft can be undone. */
static lf_work recurrent_rule(const sizes *size, const lf_cohort *cohort)
{
    double state_values = cohort->tokens * size->heads * size->key_dim * size->value_dim;
    double products = 2; /* of the state with the key, and with the query */
    return (lf_work){
        .name = "linear_attention",
        .bytes =
            operand_bytes(size, cohort) + (cohort->sequences + cohort->tokens) * size->matrix_bytes,
        .matrix_ops = products * 2 * state_values,
        .matrix_dtype = LF_DTYPE_FP32,
        .vector_fp32_ops = 2 * state_values, /* the decay and the correction */
    };
}

/* Chunk by chunk: a triangular solve inside each, and the state from one to the next. The counts
 * are for a token of a head, in the algorithm of transformers' torch_chunk_gated_delta_rule. */
static lf_work chunked_rule(const lf_pass *pass, const sizes *size, const lf_cohort *cohort)
{
    enum {
        CHUNK = 64,
        LAUNCHES = 9,
        CHUNK_PRODUCTS = 5, /* among the tokens of a chunk */
        STATE_PRODUCTS = 3, /* with the state */
        FP32_PASSES = 8,    /* over a head's values, and as many over a row of the chunk */
        SCALINGS = 6,       /* of both, by the decay and the step size */
    };
    double dim = (size->key_dim + size->value_dim) / 2;
    double state_values = size->key_dim * size->value_dim;
    double sequences = cohort->tokens / cohort->query_length;
    double rows = size->heads * sequences * CHUNK * ceil(cohort->query_length / CHUNK);
    double solve_ops = 2.0 / 3 * CHUNK * CHUNK;
    return (lf_work){
        .name = "linear_attention",
        .bytes = operand_bytes(size, cohort) + 2 * cohort->sequences * size->matrix_bytes +
                 lf_fp32(rows * FP32_PASSES * (dim + CHUNK)),
        .matrix_ops = 2 * rows * (CHUNK_PRODUCTS * CHUNK * dim + STATE_PRODUCTS * state_values),
        .matrix_dtype = pass->engine_kernels ? LF_DTYPE_FP16 : LF_DTYPE_FP32,
        .vector_fp32_ops = rows * (solve_ops + SCALINGS * (dim + CHUNK) + 2 * state_values / CHUNK),
        .launches = LAUNCHES,
    };
}

static void gated_norm(const lf_pass *pass, const sizes *size)
{
    enum { OPS_PER_VALUE = 13 }; /* the norm's, and those of the gate's SiLU */
    double values = pass->tokens * size->heads * size->value_dim;
    double gain = lf_fp16(size->value_dim);
    lf_vector(pass, pass->tokens * size->heads, size->value_dim,
              &(lf_work){.name = "linear_attention.norm",
                         .bytes = 3 * lf_fp16(values) + gain,
                         .held_bytes = gain,
                         .vector_fp32_ops = OPS_PER_VALUE * values});
}

static void run(const lf_pass *pass)
{
    sizes size = sizes_of(pass);
    double value_width = size.heads * size.value_dim;
    /* Queries, keys and values; the output's gate; each head's decay and step size. */
    const double apart[] = {size.channels, value_width, size.heads, size.heads};
    lf_project_together(pass,
                        (lf_linear){"linear_attention.proj", pass->tokens, pass->hidden, 0, false},
                        apart, G_N_ELEMENTS(apart));
    convolve(pass, &size);
    gate(pass, &size);
    for (int i = 0; i < LF_COHORT_COUNT; i++) {
        const lf_cohort *cohort = &pass->cohorts[i];
        if (cohort->tokens > 0) {
            lf_work work =
                cohort->decode ? recurrent_rule(&size, cohort) : chunked_rule(pass, &size, cohort);
            lf_compound(pass, &work);
        }
    }
    gated_norm(pass, &size);
    lf_project_and_reduce(pass,
                          (lf_linear){"o_proj", pass->tokens, value_width, pass->hidden, false},
                          pass->tensor_parallel);
}

static lf_state state(const lf_pass *pass, G_GNUC_UNUSED double length)
{
    sizes size = sizes_of(pass);
    return (lf_state){.recurrent_bytes = size.matrix_bytes + size.history_bytes};
}

const lf_mixer lf_linear_attention = {.run = run, .state = state, .takes_quantized_input = true};
