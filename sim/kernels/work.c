#include "sim/kernels/work.h"

#include <math.h>

enum {
    ACTIVATION_BYTES = 2,
    QUANTISING_BYTES = 3, /* for each value: two read and one written */
    SWIGLU_OPS_PER_VALUE = 7,
};

static const struct {
    double weight_bytes;
    double input_bytes;
    lf_dtype dtype;
    bool quantises;
} types[] = {
    [LF_PRECISION_BF16] = {2, 2, LF_DTYPE_FP16, false},
    [LF_PRECISION_FP32] = {4, 4, LF_DTYPE_FP32, false},
    [LF_PRECISION_INT8] = {1, 1, LF_DTYPE_INT8, false},
    [LF_PRECISION_W8A8_DYNAMIC] = {1, 1, LF_DTYPE_INT8, true},
    [LF_PRECISION_W8A8_STATIC] = {1, 1, LF_DTYPE_INT8, true},
    [LF_PRECISION_W8A16] = {1, 2, LF_DTYPE_FP16, false},
    [LF_PRECISION_W4A8] = {0.5, 1, LF_DTYPE_INT8, true},
    [LF_PRECISION_W4A16] = {0.5, 2, LF_DTYPE_FP16, false},
};

bool lf_multiplies_int8(lf_precision precision)
{
    return types[precision].dtype == LF_DTYPE_INT8;
}

static lf_work *add_part(lf_kernel_work *work, const char *name, double bytes)
{
    lf_work *part = &work->parts[work->part_count++];
    *part = (lf_work){.name = name, .bytes = bytes};
    return part;
}

/* `matrices` of k x n weights share the m rows, and each row leaves `outputs` values. */
static lf_work *add_product(lf_kernel_work *work, lf_matmul_shape shape, double matrices,
                            double outputs)
{
    double input_bytes = types[work->precision].input_bytes;
    if (types[work->precision].quantises) {
        add_part(work, "quantize", QUANTISING_BYTES * shape.m * shape.k);
    }
    double weight_bytes = types[work->precision].weight_bytes * matrices * shape.n * shape.k;
    double row_bytes = input_bytes * shape.k + MAX(input_bytes, ACTIVATION_BYTES) * outputs;
    lf_work *part = add_part(work, "product", weight_bytes + shape.m * row_bytes);
    part->held_bytes = weight_bytes;
    part->matrix_ops = 2 * shape.m * shape.n * shape.k;
    part->matrix_dtype = types[work->precision].dtype;
    return part;
}

static void count_matmul(const double *size, lf_kernel_work *work)
{
    work->kind = LF_KERNEL_MATMUL;
    work->setting.warm = size[LF_DIM_COLD] == 0;
    work->shape.matmul = (lf_matmul_shape){size[LF_DIM_M], size[LF_DIM_N], size[LF_DIM_K]};
    add_product(work, work->shape.matmul, 1, size[LF_DIM_N]);
}

/* Causal. A latent cache holds one vector a token, which serves as key and as value. */
static void count_attention(const double *size, bool latent, lf_kernel_work *work)
{
    lf_attention_shape shape = {.batch = size[LF_DIM_BATCH],
                                .query = size[LF_DIM_QUERY],
                                .context = size[LF_DIM_CONTEXT],
                                .heads = size[LF_DIM_HEADS],
                                .kv_heads = size[LF_DIM_KV_HEADS],
                                .head_dim = size[LF_DIM_HEAD_DIM]};
    work->kind = latent ? LF_KERNEL_LATENT_ATTENTION : LF_KERNEL_ATTENTION;
    work->setting.warm = size[LF_DIM_COLD] == 0;
    work->shape.attention = shape;
    double queries = shape.batch * shape.query * shape.heads;
    double scores = queries * (shape.context + (shape.query + 1) / 2);
    double value_dim = latent ? MAX(shape.head_dim - LF_LATENT_ROTARY_DIM, 1) : shape.head_dim;
    double cached = shape.batch * (shape.context + shape.query) * shape.kv_heads *
                    (shape.head_dim + (latent ? 0 : value_dim));
    lf_work *part =
        add_part(work, "attention",
                 types[work->precision].input_bytes * (cached + queries * shape.head_dim) +
                     ACTIVATION_BYTES * queries * value_dim);
    part->matrix_ops = 2 * scores * (shape.head_dim + value_dim);
    part->matrix_dtype = types[work->precision].dtype;
    part->vector_fp16_ops = LF_SOFTMAX_OPS_PER_SCORE * scores;
}

/* Where the load is not stated, it is the mean of random routing, on a die that has any. The
 * tokens of fused experts are those of each rank. */
static lf_experts_shape experts_shape(const double *size, bool fused)
{
    lf_experts_shape shape = {.tokens = size[LF_DIM_TOKENS],
                              .hidden = size[LF_DIM_HIDDEN],
                              .width = size[LF_DIM_WIDTH],
                              .experts = (int)size[LF_DIM_EXPERTS],
                              .top_k = (int)size[LF_DIM_TOP_K],
                              .ranks = (int)size[LF_DIM_RANKS]};
    double all_tokens = shape.tokens * (fused ? shape.ranks : 1);
    double rows =
        size[LF_DIM_ROWS] > 0 ? size[LF_DIM_ROWS] : all_tokens * shape.top_k / shape.ranks;
    double chosen = 1 - pow(1 - (double)shape.top_k / shape.experts, all_tokens);
    double active = size[LF_DIM_ACTIVE] > 0 ? size[LF_DIM_ACTIVE]
                                            : MIN(chosen * shape.experts / shape.ranks, rows);
    shape.active = MAX(active, 1);
    shape.rows = MAX(rows, shape.active);
    return shape;
}

static void count_experts(const double *size, bool fused, lf_kernel_work *work)
{
    lf_experts_shape shape = experts_shape(size, fused);
    work->kind = LF_KERNEL_EXPERTS;
    work->shape.experts = shape;
    work->setting.routes = !fused && size[LF_DIM_ROWS] == 0;
    if (work->setting.routes) {
        /* Every routed row is read and written as it is sorted, and again as it is summed. */
        add_part(work, "routing", 4 * ACTIVATION_BYTES * shape.tokens * shape.top_k * shape.hidden);
    }
    lf_matmul_shape gate_up = {shape.rows, 2 * shape.width, shape.hidden};
    lf_matmul_shape down = {shape.rows, shape.hidden, shape.width};
    add_product(work, gate_up, shape.active, shape.width)->vector_fp16_ops =
        SWIGLU_OPS_PER_VALUE * shape.rows * shape.width;
    add_product(work, down, shape.active, shape.hidden);
}

/* For each value of its input; most kernels read it and write one like it. */
static double vector_bytes(const char *name)
{
    if (g_str_equal(name, "add_rms_norm")) {
        return 4 * ACTIVATION_BYTES;
    }
    bool writes_half = g_str_equal(name, "swiglu") || g_str_has_suffix(name, "_quant");
    return writes_half ? QUANTISING_BYTES : 2 * ACTIVATION_BYTES;
}

static void count_vector(const lf_kernel_case *kernel, lf_kernel_work *work)
{
    lf_vector_shape shape = {kernel->shape.of[LF_DIM_TOKENS], kernel->shape.of[LF_DIM_HIDDEN]};
    double values = shape.tokens * shape.hidden;
    bool by_rows = !g_str_equal(kernel->variant, "copy");
    work->kind = LF_KERNEL_VECTOR;
    work->shape.vector = by_rows ? shape : (lf_vector_shape){1, values};
    add_part(work, kernel->variant,
             kernel->bytes > 0 ? kernel->bytes : values * vector_bytes(kernel->variant));
}

lf_kernel_work lf_work_of_case(const lf_kernel_case *kernel, lf_mode mode)
{
    const double *size = kernel->shape.of;
    lf_kernel_work work = {.precision = kernel->precision, .setting.mode = mode};
    switch (kernel->op) {
    case LF_OP_MATMUL:
        count_matmul(size, &work);
        break;
    case LF_OP_ATTENTION:
    case LF_OP_LATENT_ATTENTION:
        count_attention(size, kernel->op == LF_OP_LATENT_ATTENTION, &work);
        break;
    case LF_OP_EXPERTS:
    case LF_OP_FUSED_EXPERTS:
        count_experts(size, kernel->op == LF_OP_FUSED_EXPERTS, &work);
        break;
    case LF_OP_VECTOR:
        count_vector(kernel, &work);
        break;
    default:
        work.kind = kernel->op == LF_OP_DISPATCH ? LF_KERNEL_DISPATCH : LF_KERNEL_COMBINE;
    }
    return work;
}
