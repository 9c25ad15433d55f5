#include "sim/step/calls.h"

#include "runs/kernel_case.h"
#include "sim/step/inventory.h"
#include "sim/step/typical.h"

#include <math.h>

/* For each data-parallel rank: from one request up to what vLLM and SGLang put into a step by
 * default, about four times apart. */
static const struct {
    int step;
    double sequences;
    double new_tokens;
} batches[] = {
    {LF_TYPICAL_DECODE, 1, 1},     {LF_TYPICAL_DECODE, 4, 1},     {LF_TYPICAL_DECODE, 16, 1},
    {LF_TYPICAL_DECODE, 64, 1},    {LF_TYPICAL_DECODE, 256, 1},   {LF_TYPICAL_PREFILL, 1, 1024},
    {LF_TYPICAL_PREFILL, 1, 4096}, {LF_TYPICAL_PREFILL, 4, 4096},
};

static lf_inventory take_inventory(const lf_model *model, const lf_layout *layout,
                                   lf_execution execution)
{
    lf_workload steps[G_N_ELEMENTS(batches)];
    for (size_t i = 0; i < G_N_ELEMENTS(batches); i++) {
        steps[i] = lf_typical_step(model, layout, batches[i].step);
        steps[i].execution = execution;
        steps[i].batch.parts[0].count = batches[i].sequences * lf_layout_dp(layout);
        steps[i].batch.parts[0].new_tokens = batches[i].new_tokens;
    }
    return lf_take_inventory(steps, G_N_ELEMENTS(steps));
}

static void add_row(lf_run *calls, lf_sample row)
{
    row.seconds = 1;
    for (guint i = 0; i < calls->samples->len; i++) {
        const lf_sample *known = lf_run_sample(calls, i);
        if (known->op == row.op && known->bytes == row.bytes &&
            lf_group_equal(known->group, row.group) &&
            g_strcmp0(known->variant, row.variant) == 0 &&
            g_strcmp0(known->shape, row.shape) == 0) {
            return;
        }
    }
    lf_run_add(calls, &row);
}

static void add_exchanges(lf_run *calls, const GArray *exchanges)
{
    for (guint i = 0; i < exchanges->len; i++) {
        const lf_exchange *exchange = &g_array_index(exchanges, lf_listed_exchange, i).exchange;
        g_autofree lf_group *group = lf_ranks_group(exchange->ranks);
        if (!lf_ops[exchange->op].fused && group->size > 1) {
            add_row(calls, (lf_sample){.op = exchange->op,
                                       .group = group,
                                       .bytes = (uint64_t)ceil(exchange->bytes)});
        }
    }
}

static void add_kernel(lf_run *calls, lf_op op, lf_precision precision, lf_kernel_shape shape,
                       const lf_group *group)
{
    for (int dim = 0; dim < LF_DIM_COUNT; dim++) {
        shape.of[dim] = ceil(shape.of[dim]); /* some are means */
    }
    g_autofree char *text = lf_kernel_shape_format(&shape);
    add_row(calls,
            (lf_sample){
                .op = op, .group = group, .variant = lf_precision_names[precision], .shape = text});
}

/* Where the experts span servers they are also timed within one, to show what the network costs. */
static void add_routing(lf_run *calls, const lf_listed_kernel *kernel, const lf_group *group,
                        const lf_grid *grid)
{
    const lf_experts_shape *of = &kernel->shape.experts;
    lf_op op = kernel->kind == LF_KERNEL_DISPATCH ? LF_OP_DISPATCH : LF_OP_COMBINE;
    lf_precision precision = op == LF_OP_COMBINE || kernel->precision == LF_PRECISION_BF16
                                 ? LF_PRECISION_BF16
                                 : LF_PRECISION_INT8;
    lf_kernel_shape shape = {.of = {[LF_DIM_TOKENS] = of->tokens,
                                    [LF_DIM_HIDDEN] = of->hidden,
                                    [LF_DIM_EXPERTS] = of->experts,
                                    [LF_DIM_TOP_K] = of->top_k}};
    add_kernel(calls, op, precision, shape, group);
    int per_server = lf_grid_ranks_per_node(grid);
    if (per_server > 1 && group->ranks[group->size - 1] >= per_server &&
        of->experts % per_server == 0) {
        g_autofree lf_group *server = lf_group_strided(0, per_server, 1);
        add_kernel(calls, op, precision, shape, server);
    }
}

/* Serving finds no weights in the cache. Experts are timed as their two products alone. */
static void add_products(lf_run *calls, const lf_listed_kernel *kernel)
{
    g_autofree lf_group *alone = lf_group_strided(0, 1, 1);
    const lf_matmul_shape *product = &kernel->shape.matmul;
    const lf_experts_shape *of = &kernel->shape.experts;
    lf_precision precision = kernel->precision;
    if (precision != LF_PRECISION_BF16 && precision != LF_PRECISION_INT8 &&
        precision != LF_PRECISION_W8A8_DYNAMIC) {
        return;
    }
    if (kernel->kind == LF_KERNEL_MATMUL) {
        lf_kernel_shape shape = {.of = {[LF_DIM_M] = product->m,
                                        [LF_DIM_N] = product->n,
                                        [LF_DIM_K] = product->k,
                                        [LF_DIM_COLD] = 1}};
        add_kernel(calls, LF_OP_MATMUL, precision, shape, alone);
    } else if (kernel->kind == LF_KERNEL_EXPERTS && of->rows > 0) {
        lf_kernel_shape shape = {.of = {[LF_DIM_TOKENS] = of->tokens,
                                        [LF_DIM_HIDDEN] = of->hidden,
                                        [LF_DIM_WIDTH] = of->width,
                                        [LF_DIM_EXPERTS] = of->experts,
                                        [LF_DIM_TOP_K] = of->top_k,
                                        [LF_DIM_RANKS] = of->ranks,
                                        [LF_DIM_ROWS] = of->rows,
                                        [LF_DIM_ACTIVE] = MIN(of->active, of->rows),
                                        [LF_DIM_COLD] = 1}};
        add_kernel(calls, LF_OP_EXPERTS,
                   precision == LF_PRECISION_BF16 ? precision : LF_PRECISION_INT8, shape, alone);
    }
}

lf_run *lf_deployment_calls(const lf_model *model, const lf_layout *layout, const lf_grid *grid)
{
    static const lf_linear_quantization schemes[] = {LF_LINEAR_W8A8_DYNAMIC, LF_LINEAR_DISABLED};
    lf_run *calls = lf_run_new();
    lf_facts_set(calls->facts, LF_FACT_MEASURED_ON, "nothing: these are calls to be measured");
    lf_facts_set(calls->facts, LF_FACT_STAND_IN, "yes");
    lf_workload workload = lf_typical_step(model, layout, LF_TYPICAL_DECODE);
    g_autofree lf_group *expert_ranks = lf_ranks_group(lf_expert_parallel_ranks(&workload));
    for (size_t i = 0; i < G_N_ELEMENTS(schemes); i++) {
        workload.execution.linear_quantization = schemes[i];
        g_auto(lf_inventory) engine = take_inventory(model, layout, workload.execution);
        add_exchanges(calls, engine.exchanges);
        for (guint j = 0; j < engine.kernels->len; j++) {
            const lf_listed_kernel *kernel = &g_array_index(engine.kernels, lf_listed_kernel, j);
            if (kernel->kind == LF_KERNEL_DISPATCH || kernel->kind == LF_KERNEL_COMBINE) {
                add_routing(calls, kernel, expert_ranks, grid);
            } else {
                add_products(calls, kernel);
            }
        }
    }
    /* `simulate` starts from the reference preset, whose steps use other collectives. */
    g_auto(lf_inventory) reference = take_inventory(model, layout, lf_reference_execution());
    add_exchanges(calls, reference.exchanges);
    return calls;
}
