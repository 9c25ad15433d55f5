#include "sim/models/forward/operators.h"

lf_work lf_quantizing(const char *name, double values)
{
    return (lf_work){.name = name, .bytes = lf_fp16(values) + lf_int8(values) + lf_fp32(1)};
}

void lf_quantize(const lf_pass *pass, const char *name, double rows, double width)
{
    lf_work work = lf_quantizing(name, rows * width);
    lf_vector(pass, rows, width, &work);
}

/* `follows_scheme` is false for a layer that stays in fp16 whatever the quantisation. */
static lf_work product(const lf_pass *pass, const lf_linear *linear, bool follows_scheme)
{
    double inputs = linear->rows * linear->inputs;
    double weights = linear->inputs * linear->outputs;
    double biases = linear->bias ? linear->outputs : 0;
    double held =
        (follows_scheme ? pass->weight_bytes * weights : lf_fp16(weights)) + lf_fp16(biases);
    lf_work work = {.name = linear->name,
                    .bytes = held + lf_fp16(linear->rows * linear->outputs),
                    .held_bytes = held,
                    .matrix_ops = 2 * linear->rows * weights,
                    .matrix_dtype = follows_scheme ? pass->linear_dtype : LF_DTYPE_FP16};
    if (follows_scheme && pass->quantized) {
        double scales = 2; /* of the input and of the weights */
        work.bytes += lf_int8(inputs) + lf_fp32(scales);
        work.vector_fp16_ops = linear->rows * biases;
        work.vector_fp32_ops = pass->unpacking_ops * weights;
    } else {
        work.bytes += lf_fp16(inputs);
    }
    return work;
}

static void run_matmul(const lf_pass *pass, const lf_linear *linear, lf_precision precision,
                       const lf_work *parts, int part_count)
{
    lf_matmul_shape shape = {.m = linear->rows, .n = linear->outputs, .k = linear->inputs};
    lf_launch_kernel(pass, &(lf_kernel_call){
                               LF_KERNEL_MATMUL, precision, {.matmul = &shape}, parts, part_count});
}

static lf_precision precision_after_quantizing(const lf_pass *pass)
{
    bool w8a8 =
        pass->precision == LF_PRECISION_W8A8_DYNAMIC || pass->precision == LF_PRECISION_W8A8_STATIC;
    return w8a8 ? LF_PRECISION_INT8 : pass->precision;
}

void lf_fp32_matmul(const lf_pass *pass, lf_linear linear, double held_bytes)
{
    double weights = linear.inputs * linear.outputs;
    lf_work work = {.name = linear.name,
                    .bytes = lf_fp32(linear.rows * (linear.inputs + linear.outputs) + weights),
                    .held_bytes = held_bytes,
                    .matrix_ops = 2 * linear.rows * weights,
                    .matrix_dtype = LF_DTYPE_FP32};
    run_matmul(pass, &linear, LF_PRECISION_FP32, &work, 1);
}

static void project(const lf_pass *pass, const lf_linear *linear, bool follows_scheme,
                    bool borrowed)
{
    lf_work parts[] = {lf_quantizing("quantize", linear->rows * linear->inputs),
                       product(pass, linear, follows_scheme)};
    if (borrowed) {
        parts[1].held_bytes = 0;
    }
    if (follows_scheme && pass->quantized) {
        run_matmul(pass, linear, pass->precision, parts, 2);
    } else {
        run_matmul(pass, linear, follows_scheme ? pass->precision : LF_PRECISION_BF16, &parts[1],
                   1);
    }
}

void lf_matmul(const lf_pass *pass, lf_linear linear)
{
    project(pass, &linear, false, false);
}

void lf_project(const lf_pass *pass, lf_linear linear)
{
    project(pass, &linear, true, false);
}

static void project_normed(const lf_pass *pass, const lf_linear *linear)
{
    if (!pass->input_quantized) {
        project(pass, linear, true, false);
        return;
    }
    lf_work work = product(pass, linear, true);
    run_matmul(pass, linear, precision_after_quantizing(pass), &work, 1);
}

void lf_project_together(const lf_pass *pass, lf_linear linear, const double *outputs, int count)
{
    linear.outputs = 0;
    for (int i = 0; i < count; i++) {
        linear.outputs += outputs[i];
        if (!pass->compiled || i == count - 1) {
            project_normed(pass, &linear);
            linear.outputs = 0;
        }
    }
}

void lf_project_and_reduce(const lf_pass *pass, lf_linear linear, lf_ranks ranks)
{
    double output = lf_fp16(linear.rows * linear.outputs);
    bool has_fused_kernel = pass->execution->compile && (pass->quantized || !linear.bias);
    if (!has_fused_kernel || !pass->execution->fuse_matmul_all_reduce || ranks.size == 1) {
        lf_project(pass, linear);
        lf_sum_tokens(pass, ranks, output);
        return;
    }
    if (pass->quantized) {
        lf_quantize(pass, "quantize", linear.rows, linear.inputs);
    }
    linear.name = "matmul_all_reduce";
    lf_work work = product(pass, &linear, true);
    lf_matmul_shape shape = {.m = linear.rows, .n = linear.outputs, .k = linear.inputs};
    lf_kernel_call kernel = {
        LF_KERNEL_MATMUL, precision_after_quantizing(pass), {.matmul = &shape}, &work, 1};
    lf_all_reduce(pass, &kernel, ranks, output);
}

bool lf_fuses_norms(const lf_pass *pass)
{
    return pass->engine_kernels || (pass->compiled && !pass->model->unfused_norms);
}

static void rms_norm(const lf_pass *pass, double rows, double width, bool fp32_gain)
{
    enum { OPS_PER_VALUE = 5 };
    double narrow = lf_fp16(rows * width);
    double gain = lf_fp16(width);
    if (lf_fuses_norms(pass)) {
        lf_vector(pass, rows, width,
                  &(lf_work){.name = "rms_norm",
                             .bytes = narrow + gain + narrow,
                             .held_bytes = gain,
                             .vector_fp32_ops = OPS_PER_VALUE * rows * width});
        return;
    }
    double wide = lf_fp32(rows * width);
    double variance = lf_fp32(rows);
    double scaled = fp32_gain || pass->model->unfused_norms ? wide : narrow;
    lf_move(pass, "rms_norm.to_fp32", narrow, wide);
    lf_move(pass, "rms_norm.square", wide, wide);
    lf_move(pass, "rms_norm.mean", wide, variance);
    lf_move(pass, "rms_norm.add_epsilon", variance, variance);
    lf_move(pass, "rms_norm.rsqrt", variance, variance);
    lf_move(pass, "rms_norm.divide", wide + variance, wide);
    if (pass->model->unfused_norms && !pass->compiled) {
        /* These norms scale by one plus the gain, which the compiler works out beforehand. */
        lf_move(pass, "rms_norm.to_fp32", gain, lf_fp32(width));
        lf_move(pass, "rms_norm.add_one", lf_fp32(width), lf_fp32(width));
    }
    lf_move(pass, "rms_norm.to_fp16", wide, narrow);
    lf_vector(pass, rows, width,
              &(lf_work){.name = "rms_norm.gain", .bytes = 2 * scaled + gain, .held_bytes = gain});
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
    bool split = lf_corrects(pass, LF_CORRECT_EMBEDDINGS);
    double table =
        lf_fp16((split ? pass->vocabulary_share : pass->model->vocabulary) * pass->hidden);
    lf_vector(pass, rows, pass->hidden,
              &(lf_work){.name = "embedding",
                         .bytes = lf_int64(rows) + 2 * lf_fp16(rows * pass->hidden),
                         .held_bytes = pass->borrows_embedding ? 0 : table});
    if (split) {
        lf_sum_tokens(pass, pass->tensor_parallel, lf_fp16(rows * pass->hidden));
    }
}

void lf_select_rows(const lf_pass *pass, const char *name, double rows, double of, double width,
                    bool from_table)
{
    bool reads_all = pass->compiled && !lf_corrects(pass, LF_CORRECT_LOOKUPS);
    lf_vector(
        pass, rows, width,
        &(lf_work){.name = name,
                   .bytes = lf_int64(rows) + lf_fp16(((reads_all ? of : rows) + rows) * width),
                   .held_bytes = from_table ? lf_fp16(of * width) : 0});
}

void lf_swiglu_mlp(const lf_pass *pass, lf_mlp mlp)
{
    double activations = lf_fp16(mlp.rows * mlp.width);
    lf_linear gate_up = {mlp.gate_up_name, mlp.rows, pass->hidden, 0, mlp.bias};
    lf_linear down = {mlp.down_name, mlp.rows, mlp.width, pass->hidden, mlp.bias};
    lf_project_together(pass, gate_up, (const double[]){mlp.width, mlp.width}, 2);
    if (pass->compiled) {
        lf_vector(pass, mlp.rows, 2 * mlp.width,
                  &(lf_work){.name = "swiglu", .bytes = 3 * activations});
    } else {
        lf_move(pass, "swiglu.silu", activations, activations);
        lf_move(pass, "swiglu.multiply", 2 * activations, activations);
    }
    lf_project_and_reduce(pass, down, mlp.ranks);
}

void lf_lm_head(const lf_pass *pass, double rows)
{
    lf_linear head = {"lm_head", rows, pass->hidden, pass->vocabulary_share, false};
    project(pass, &head, pass->quantized_head, pass->borrows_head);
    lf_all_gather(pass, pass->tensor_parallel, lf_fp16(rows * pass->vocabulary_share));
}
