/* time = fixed cost + the longer of memory and arithmetic time + a share of the shorter.
 *
 * The roofline gives all three from a part's bytes and operations. Each kind of kernel then adds
 * the few effects that its measurements show. */
#include "sim/kernels/formula.h"

#include <math.h>

/* Rows of the left matrix that a core multiplies in one pass over the weights. */
static const double TILE_ROWS = 128;
/* A vector kernel pays half its spread cost at two rows for each of a die's 48 vector cores. */
static const double HALF_SPREAD_ROWS = 96;
/* Plain 16-bit weights pay half their penalty at rows of this many values. int8 weights pay none,
 * as engines store them in tiles (FRACTAL_NZ). */
static const double HALF_PENALTY_VALUES = 8192;

lf_kernel_rates lf_kernel_rates_of(const lf_profile *profile, lf_lean lean)
{
    lf_kernel_rates rates = {.profile = profile};
    for (int term = 0; term < LF_ADDED_TERM_COUNT; term++) {
        rates.of[term] = profile->kernel_formula[term].estimate.value;
    }
    double *of = rates.of;
    lf_lean opposite = (lf_lean)-lean; /* an efficiency is fast at its high end */
    of[LF_TERM_COMPUTE_EFFICIENCY] =
        lf_leaning_seconds(profile->compute_efficiency.estimate, opposite);
    of[LF_TERM_MEMORY_EFFICIENCY] =
        lf_leaning_seconds(profile->memory_efficiency.estimate, opposite);
    of[LF_TERM_MATRIX_COST] = lf_leaning_seconds(profile->mma_op_cost_s.estimate, lean);
    of[LF_TERM_VECTOR_COST] = lf_leaning_seconds(profile->gp_op_cost_s.estimate, lean);
    return rates;
}

/* Infinite for work that has no rate. */
static double seconds_for(const lf_kernel_rates *rates, double operations, double peak)
{
    return operations > 0 ? operations / (peak * rates->of[LF_TERM_COMPUTE_EFFICIENCY]) : 0;
}

static double vector_seconds(const lf_kernel_rates *rates, const lf_work *work)
{
    const double *peaks = rates->profile->gp_ops;
    return seconds_for(rates, work->vector_fp16_ops, peaks[LF_DTYPE_FP16]) +
           seconds_for(rates, work->vector_fp32_ops, peaks[LF_DTYPE_FP32]);
}

static double overlapped(const lf_kernel_rates *rates, double a_s, double b_s)
{
    return MAX(a_s, b_s) + rates->of[LF_TERM_SERIAL_SHARE] * MIN(a_s, b_s);
}

static double squared(double x)
{
    return x * x;
}

/* Rises from 0 to 1 around 1, in proportion at first. */
static double saturating(double x)
{
    return x / (1 + x);
}

/* The share of a repeated kernel's bytes that the L2 cache holds. It ends sharply. */
static double cache_hits(const lf_kernel_rates *rates, double bytes, lf_term capacity)
{
    return saturating(squared(squared(squared(rates->of[capacity] / bytes))));
}

static void add_rows(const lf_kernel_rates *rates, double rows, lf_work_time *time)
{
    time->fixed_s += rates->of[LF_TERM_SPREAD_COST] * saturating(rows / HALF_SPREAD_ROWS) +
                     rates->of[LF_TERM_ROW_COST] * rows;
}

static bool has_plain_weights(const lf_kernel_call *kernel)
{
    return kernel->precision == LF_PRECISION_BF16 || kernel->precision == LF_PRECISION_FP32;
}

static void read_weights(const lf_kernel_rates *rates, const lf_kernel_call *kernel,
                         double row_values, lf_work_time *time)
{
    if (has_plain_weights(kernel)) {
        time->memory_s *= 1 + rates->of[LF_TERM_LONG_ROWS] *
                                  saturating(squared(row_values / HALF_PENALTY_VALUES));
    } else {
        time->fixed_s += rates->of[LF_TERM_INT8_COST];
    }
}

static void add_product(const lf_kernel_rates *rates, const lf_kernel_call *kernel, bool warm,
                        const lf_work *work, lf_work_time *time)
{
    const lf_matmul_shape *shape = kernel->shape.matmul;
    read_weights(rates, kernel, shape->k, time);
    /* One core walks the whole of k, however few tiles there are. */
    time->arithmetic_s += rates->of[LF_TERM_DEPTH_COST] * shape->k;
    if (!has_plain_weights(kernel)) {
        /* The vector cores scale each output while the matrix cores go on. */
        double ops = rates->of[LF_TERM_DEQUANTISING] * shape->m * shape->n;
        time->arithmetic_s =
            overlapped(rates, time->arithmetic_s,
                       seconds_for(rates, ops, rates->profile->gp_ops[LF_DTYPE_FP16]));
        time->cost_term = LF_TERM_INT8_COST;
    } else if (warm) {
        time->memory_s /= 1 + rates->of[LF_TERM_CACHE_GAIN] *
                                  cache_hits(rates, work->bytes, LF_TERM_CACHED_WEIGHTS);
    }
}

static void add_grouped_product(const lf_kernel_rates *rates, const lf_kernel_call *kernel,
                                int part, lf_work_time *time)
{
    const lf_experts_shape *shape = kernel->shape.experts;
    bool is_down = part == kernel->part_count - 1; /* grouped weights lie as k x n */
    read_weights(rates, kernel, is_down ? shape->hidden : 2 * shape->width, time);
    /* An expert with more than a tile of rows reads its weights again, but not its rows. Loads
     * scatter about their mean, so that sets in gradually. */
    double tiles = shape->rows / MAX(shape->active, 1) / TILE_ROWS;
    double rereads = rates->of[LF_TERM_REREADING] * tiles * saturating(squared(squared(tiles)));
    time->memory_s *= 1 + rereads * kernel->parts[part].held_bytes / kernel->parts[part].bytes;
    time->fixed_s += rates->of[LF_TERM_GROUPED_COST];
    time->cost_term = LF_TERM_GROUPED_COST;
}

static void add_attention(const lf_kernel_rates *rates, const lf_attention_shape *shape, bool warm,
                          const lf_work *work, lf_work_time *time)
{
    /* The cores set up, and take keys and values from the L2 cache, while memory fills it. */
    time->setup_s = rates->of[LF_TERM_ATTENTION_COST];
    time->cost_term = LF_TERM_ATTENTION_COST;
    time->arithmetic_s += rates->of[LF_TERM_KV_LOADING] * time->memory_s;
    time->memory_s /= rates->of[LF_TERM_KV_SPEED];
    time->memory_term = LF_TERM_KV_SPEED;
    if (warm) {
        time->memory_s *= 1 - cache_hits(rates, work->bytes, LF_TERM_CACHED_KV);
    }
    /* The softmax, not the matrix unit, is what keeps attention far below the peak. */
    time->arithmetic_s +=
        rates->of[LF_TERM_SOFTMAX] * vector_seconds(rates, work) +
        shape->batch * (rates->of[LF_TERM_QUERY_COST] * shape->query * shape->heads +
                        rates->of[LF_TERM_SEQUENCE_COST] * shape->kv_heads);
}

static lf_work_time vector_time(const lf_kernel_rates *rates, const lf_kernel_call *kernel,
                                const lf_work *work)
{
    lf_work_time time = {.fixed_s = MAX(work->launches, 1) * rates->of[LF_TERM_VECTOR_COST],
                         .memory_s = work->bytes / lf_memory_bytes_ps(rates),
                         .arithmetic_s = vector_seconds(rates, work),
                         .cost_term = LF_TERM_VECTOR_COST,
                         .memory_term = LF_TERM_MEMORY_EFFICIENCY};
    if (kernel->kind == LF_KERNEL_MATMUL) {
        add_rows(rates, kernel->shape.matmul->m, &time);
        time.cost_term = LF_TERM_SPREAD_COST;
    } else if (kernel->kind == LF_KERNEL_VECTOR && kernel->shape.vector->hidden > 0) {
        add_rows(rates, kernel->shape.vector->tokens, &time);
    }
    time.seconds = MAX(time.memory_s, time.arithmetic_s) + time.fixed_s;
    return time;
}

lf_work_time lf_part_time(const lf_kernel_rates *rates, const lf_kernel_call *kernel,
                          lf_kernel_setting setting, int part)
{
    const lf_work *work = &kernel->parts[part];
    if (work->matrix_ops <= 0) {
        return vector_time(rates, kernel, work);
    }
    lf_work_time time = {.fixed_s = MAX(work->launches, 1) * rates->of[LF_TERM_MATRIX_COST],
                         .memory_s = work->bytes / lf_memory_bytes_ps(rates),
                         .arithmetic_s = seconds_for(rates, work->matrix_ops,
                                                     rates->profile->mma_ops[work->matrix_dtype]),
                         .cost_term = LF_TERM_MATRIX_COST,
                         .memory_term = LF_TERM_MEMORY_EFFICIENCY};
    if (kernel->kind == LF_KERNEL_ATTENTION || kernel->kind == LF_KERNEL_LATENT_ATTENTION) {
        add_attention(rates, kernel->shape.attention, setting.warm, work, &time);
    } else {
        time.arithmetic_s += vector_seconds(rates, work);
    }
    if (kernel->kind == LF_KERNEL_MATMUL) {
        add_product(rates, kernel, setting.warm, work, &time);
    } else if (kernel->kind == LF_KERNEL_EXPERTS) {
        add_grouped_product(rates, kernel, part, &time);
    }
    time.seconds =
        overlapped(rates, time.memory_s, time.setup_s + time.arithmetic_s) + time.fixed_s;
    time.fixed_s += time.setup_s;
    return time;
}

double lf_kernel_seconds(const lf_kernel_rates *rates, const lf_kernel_call *kernel,
                         lf_kernel_setting setting)
{
    double seconds = 0;
    for (int part = 0; part < kernel->part_count; part++) {
        seconds += lf_part_time(rates, kernel, setting, part).seconds;
    }
    return seconds;
}
