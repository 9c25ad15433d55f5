#include "sim/models/forward/operators.h"

void lf_quantize(const lf_pass *pass, const char *name, double values)
{
    lf_move(pass, name, lf_fp16(values), lf_int8(values) + lf_fp32(1));
}

void lf_quantize_input(const lf_pass *pass, double values)
{
    if (pass->quantized) {
        lf_quantize(pass, "quantize", values);
    }
}

static lf_work fp16_product(lf_linear linear)
{
    double weights = linear.inputs * linear.outputs;
    double biases = linear.bias ? linear.outputs : 0;
    return (lf_work){
        .bytes = lf_fp16(linear.rows * (linear.inputs + linear.outputs) + weights + biases),
        .matrix_ops = 2 * linear.rows * weights,
        .matrix_dtype = LF_DTYPE_FP16,
    };
}

static lf_work product(const lf_pass *pass, lf_linear linear)
{
    if (!pass->quantized) {
        return fp16_product(linear);
    }
    double weights = linear.inputs * linear.outputs;
    double biases = linear.bias ? linear.outputs : 0;
    double scales = 2; /* of the input and of the weights */
    return (lf_work){
        .bytes = lf_int8(linear.rows * linear.inputs) + pass->weight_bytes * weights +
                 lf_fp32(scales) + lf_fp16(biases + linear.rows * linear.outputs),
        .matrix_ops = 2 * linear.rows * weights,
        .matrix_dtype = pass->linear_dtype,
        .vector_fp16_ops = linear.rows * biases,
        .vector_fp32_ops = pass->unpacking_ops * weights,
    };
}

void lf_matmul(const lf_pass *pass, lf_linear linear)
{
    lf_compute(pass, linear.name, fp16_product(linear));
}

void lf_multiply(const lf_pass *pass, lf_linear linear)
{
    lf_compute(pass, linear.name, product(pass, linear));
}

void lf_project(const lf_pass *pass, lf_linear linear)
{
    lf_quantize_input(pass, linear.rows * linear.inputs);
    lf_multiply(pass, linear);
}

void lf_project_and_reduce(const lf_pass *pass, lf_linear linear, lf_ranks ranks)
{
    double output = lf_fp16(linear.rows * linear.outputs);
    lf_quantize_input(pass, linear.rows * linear.inputs);
    bool has_fused_kernel = pass->quantized || !linear.bias;
    if (pass->compiled && pass->workload->fuse_matmul_all_reduce && has_fused_kernel &&
        ranks.size > 1) {
        lf_compute_and_all_reduce(pass, product(pass, linear), ranks, output);
    } else {
        lf_multiply(pass, linear);
        lf_all_reduce(pass, ranks, output);
    }
}

static void rms_norm(const lf_pass *pass, double rows, double width, bool fp32_gain)
{
    enum { OPS_PER_VALUE = 5 };
    double narrow = lf_fp16(rows * width);
    double gain = lf_fp16(width);
    if (pass->compiled) {
        lf_compute(pass, "rms_norm",
                   (lf_work){.bytes = narrow + gain + narrow,
                             .vector_fp32_ops = OPS_PER_VALUE * rows * width});
        return;
    }
    double wide = lf_fp32(rows * width);
    double variance = lf_fp32(rows);
    double scaled = fp32_gain ? wide : narrow;
    lf_move(pass, "rms_norm.to_fp32", narrow, wide);
    lf_move(pass, "rms_norm.square", wide, wide);
    lf_move(pass, "rms_norm.mean", wide, variance);
    lf_move(pass, "rms_norm.add_epsilon", variance, variance);
    lf_move(pass, "rms_norm.rsqrt", variance, variance);
    lf_move(pass, "rms_norm.divide", wide + variance, wide);
    lf_move(pass, "rms_norm.to_fp16", wide, narrow);
    lf_move(pass, "rms_norm.gain", scaled + gain, scaled);
}

void lf_rms_norm(const lf_pass *pass, double rows, double width)
{
    rms_norm(pass, rows, width, false);
}

void lf_rms_norm_fp32_gain(const lf_pass *pass, double rows, double width)
{
    rms_norm(pass, rows, width, true);
}

void lf_add(const lf_pass *pass, const char *name, double values)
{
    lf_move(pass, name, 2 * lf_fp16(values), lf_fp16(values));
}

void lf_embed(const lf_pass *pass, double rows)
{
    double vectors = lf_fp16(rows * pass->hidden);
    lf_move(pass, "embedding", lf_int64(rows) + vectors, vectors);
}

void lf_select_rows(const lf_pass *pass, const char *name, double rows, double of, double width)
{
    bool reads_all = pass->compiled && !lf_corrects(pass, LF_CORRECT_LOOKUPS);
    lf_move(pass, name, lf_int64(rows) + lf_fp16((reads_all ? of : rows) * width),
            lf_fp16(rows * width));
}

void lf_swiglu_mlp(const lf_pass *pass, lf_mlp mlp)
{
    double activations = lf_fp16(mlp.rows * mlp.width);
    lf_linear up = {mlp.gate_up_name, mlp.rows, pass->hidden, mlp.width, mlp.bias};
    lf_linear down = {mlp.down_name, mlp.rows, mlp.width, pass->hidden, mlp.bias};
    if (pass->compiled) {
        lf_linear gate_and_up = up;
        gate_and_up.outputs *= 2;
        if (!mlp.input_quantized) {
            lf_quantize_input(pass, mlp.rows * pass->hidden);
        }
        lf_multiply(pass, gate_and_up);
        lf_move(pass, "swiglu", 2 * activations, activations);
    } else {
        lf_linear gate = up;
        lf_project(pass, gate);
        lf_project(pass, up);
        lf_move(pass, "swiglu.silu", activations, activations);
        lf_move(pass, "swiglu.multiply", 2 * activations, activations);
    }
    lf_project_and_reduce(pass, down, mlp.ranks);
}

void lf_lm_head(const lf_pass *pass, double rows)
{
    lf_linear head = {"lm_head", rows, pass->hidden, pass->vocabulary_share, false};
    if (pass->quantized_head) {
        lf_project(pass, head);
    } else {
        lf_matmul(pass, head);
    }
    lf_all_gather(pass, pass->tensor_parallel, lf_fp16(rows * pass->vocabulary_share));
}
