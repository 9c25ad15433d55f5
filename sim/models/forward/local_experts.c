/* A rank's experts run as two grouped products where the compiler can arrange it, and else one by
 * one. */
#include "sim/models/forward/experts.h"
#include "sim/models/forward/operators.h"

#include <math.h>

static const char gate_up_name[] = "expert_gate_up_proj";
static const char down_name[] = "expert_down_proj";

/* Whether an expert is split over other ranks than attention is, so that its rows change hands
 * around every projection. */
static bool regroups(const lf_pass *pass)
{
    int split = pass->expert_tensor_parallel.size;
    return pass->expert_parallel.size > 1 && split > 1 && split != pass->tensor_parallel.size &&
           pass->workload->layout.pp == 1;
}

static bool never_pads(const lf_pass *pass)
{
    return !regroups(pass) && (pass->execution->routing != LF_ROUTING_REFERENCE ||
                               lf_corrects(pass, LF_CORRECT_PADDING));
}

static double padded_rows(const lf_pass *pass, double rows)
{
    double multiple = pass->expert_parallel.size > 1 ? pass->tensor_parallel.size
                                                     : pass->expert_tensor_parallel.size;
    return never_pads(pass) ? rows : ceil(rows / multiple) * multiple;
}

static bool can_group(const lf_pass *pass, const lf_routes *routes)
{
    for (int i = 0; i < LF_EXPERT_LOADS; i++) {
        const lf_expert_load *load = &routes->loads[i];
        if (load->experts > 0 && padded_rows(pass, load->rows) > load->rows) {
            return false;
        }
    }
    return pass->compiled && (routes->active_experts > 1 || pass->engine_kernels) &&
           !regroups(pass);
}

/* Each active expert applies its own `weights` to its rows, which have `inputs` values. */
static lf_work grouped_product(const lf_pass *pass, const lf_routes *routes, const char *name,
                               double inputs, double weights, double outputs)
{
    double rows = routes->received_rows;
    double input_bytes = pass->quantized ? lf_int8(rows * inputs) : lf_fp16(rows * inputs);
    double scale_bytes = pass->quantized ? lf_fp32(2) : 0;
    return (lf_work){
        .name = name,
        .held_bytes = routes->active_experts * pass->weight_bytes * weights,
        .bytes = input_bytes + lf_fp16(rows * outputs) +
                 routes->active_experts * (pass->weight_bytes * weights + scale_bytes),
        .matrix_ops = 2 * rows * weights,
        .matrix_dtype = pass->linear_dtype,
        .vector_fp32_ops = pass->unpacking_ops * routes->active_experts * weights,
    };
}

static void grouped_experts(const lf_pass *pass, const lf_routes *routes)
{
    enum { SWIGLU_OPS_PER_VALUE = 7 };
    double rows = routes->received_rows;
    double hidden = pass->hidden;
    double width = pass->expert_width;
    lf_work gate_up =
        grouped_product(pass, routes, gate_up_name, hidden, 2 * hidden * width, width);
    gate_up.vector_fp16_ops = SWIGLU_OPS_PER_VALUE * rows * width;
    lf_work down = grouped_product(pass, routes, down_name, width, width * hidden, hidden);

    lf_experts_shape shape = lf_routed_shape(pass, routes);
    lf_work plain[] = {gate_up, down};
    lf_work quantized[] = {lf_quantizing("quantize", rows * hidden), gate_up,
                           lf_quantizing("quantize", rows * width), down};
    lf_launch_kernel(pass, &(lf_kernel_call){.kind = LF_KERNEL_EXPERTS,
                                             .precision = pass->precision,
                                             .shape.experts = &shape,
                                             .parts = pass->quantized ? quantized : plain,
                                             .part_count = pass->quantized ? G_N_ELEMENTS(quantized)
                                                                           : G_N_ELEMENTS(plain)});
    lf_all_reduce(pass, NULL, pass->expert_tensor_parallel, lf_fp16(rows * hidden));
}

/* Before each projection the rows go from the tensor-parallel ranks' slices to the expert's own
 * ranks, and after it they come back whole. */
static void regrouped_expert(const lf_pass *pass, double rows)
{
    lf_ranks expert_ranks = pass->expert_tensor_parallel;
    double slice_rows = rows / pass->tensor_parallel.size;
    double gathered_rows = slice_rows * expert_ranks.size;
    double whole_width = pass->expert_width * expert_ranks.size;
    double slice = lf_fp16(slice_rows * pass->hidden);
    double wide_slice = lf_fp16(slice_rows * whole_width);
    double shard = lf_fp16(gathered_rows * pass->expert_width);
    double activations = lf_fp16(rows * whole_width);

    int products = pass->compiled ? 1 : 2;
    double outputs = 2 * pass->expert_width / products;
    for (int i = 0; i < products; i++) {
        lf_all_gather(pass, expert_ranks, slice);
        lf_project(pass, (lf_linear){gate_up_name, gathered_rows, pass->hidden, outputs, false});
    }
    for (int gate_then_up = 0; gate_then_up < 2; gate_then_up++) {
        lf_all_gather(pass, expert_ranks, shard);
        lf_all_gather(pass, pass->tensor_parallel, wide_slice);
    }
    if (!pass->compiled) {
        lf_move(pass, "swiglu.silu", activations, activations);
        lf_move(pass, "routing.clear", 0, shard);
    }
    lf_move(pass, "swiglu", 2 * activations, activations);
    lf_all_gather(pass, expert_ranks, wide_slice);
    lf_move(pass, "routing.copy", 2 * shard, shard);
    lf_project_and_reduce(
        pass, (lf_linear){down_name, gathered_rows, pass->expert_width, pass->hidden, false},
        expert_ranks);
    lf_all_gather(pass, pass->tensor_parallel, slice);
}

static void single_expert(const lf_pass *pass, double given_rows)
{
    double rows = padded_rows(pass, given_rows);
    if (rows > given_rows) {
        lf_move(pass, "routing.pad", lf_fp16(given_rows * pass->hidden),
                lf_fp16(rows * pass->hidden));
    }
    if (regroups(pass)) {
        regrouped_expert(pass, rows);
    } else {
        lf_swiglu_mlp(pass, (lf_mlp){.gate_up_name = gate_up_name,
                                     .down_name = down_name,
                                     .rows = rows,
                                     .width = pass->expert_width,
                                     .ranks = pass->expert_tensor_parallel});
    }
}

void lf_local_experts(const lf_pass *pass, const lf_routes *routes)
{
    lf_pass local = *pass;
    local.split_norms = false; /* rows are not the tokens that ranks keep slices of */
    if (lf_corrects(pass, LF_CORRECT_SPLIT_EXPERTS)) {
        local.expert_tensor_parallel.size = 1; /* the parts meet after the rows are summed */
    }
    if (can_group(&local, routes)) {
        grouped_experts(&local, routes);
        return;
    }
    for (int i = 0; i < LF_EXPERT_LOADS; i++) {
        local.calls = routes->loads[i].experts;
        if (local.calls > 0) {
            single_expert(&local, routes->loads[i].rows);
        }
    }
}
