#include "sim/step/calls.h"

#include "runs/kernel_case.h"
#include "sim/models/forward/forward.h"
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

typedef struct {
    lf_run *calls;
    const lf_grid *grid;
} call_list;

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

static void add_exchange(void *context, const lf_operator *call)
{
    const call_list *list = context;
    const lf_exchange *exchange = call->exchange;
    if (exchange && !lf_ops[exchange->op].fused) {
        g_autofree lf_group *group = lf_ranks_group(exchange->ranks);
        add_row(list->calls, (lf_sample){.op = exchange->op,
                                         .group = group,
                                         .bytes = (uint64_t)ceil(exchange->bytes)});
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
static void add_routing(const call_list *list, const lf_operator *call)
{
    const lf_experts_shape *of = call->kernel->shape.experts;
    g_autofree lf_group *group = lf_ranks_group(call->exchange->ranks);
    lf_kernel_shape shape = {.of = {[LF_DIM_TOKENS] = of->tokens,
                                    [LF_DIM_HIDDEN] = of->hidden,
                                    [LF_DIM_EXPERTS] = of->experts,
                                    [LF_DIM_TOP_K] = of->top_k}};
    add_kernel(list->calls, call->exchange->op, call->kernel->precision, shape, group);
    int per_server = lf_grid_ranks_per_node(list->grid);
    if (per_server > 1 && group->ranks[group->size - 1] >= per_server &&
        of->experts % per_server == 0) {
        g_autofree lf_group *server = lf_group_strided(0, per_server, 1);
        add_kernel(list->calls, call->exchange->op, call->kernel->precision, shape, server);
    }
}

/* Serving finds no weights in the cache. Experts are timed as their two products alone. */
static void add_products(lf_run *calls, const lf_kernel_call *kernel)
{
    g_autofree lf_group *alone = lf_group_strided(0, 1, 1);
    lf_precision precision = kernel->precision;
    if (precision != LF_PRECISION_BF16 && precision != LF_PRECISION_INT8 &&
        precision != LF_PRECISION_W8A8_DYNAMIC) {
        return;
    }
    if (kernel->kind == LF_KERNEL_MATMUL) {
        const lf_matmul_shape *product = kernel->shape.matmul;
        lf_kernel_shape shape = {.of = {[LF_DIM_M] = product->m,
                                        [LF_DIM_N] = product->n,
                                        [LF_DIM_K] = product->k,
                                        [LF_DIM_COLD] = 1}};
        add_kernel(calls, LF_OP_MATMUL, precision, shape, alone);
    } else if (kernel->kind == LF_KERNEL_EXPERTS) {
        const lf_experts_shape *of = kernel->shape.experts;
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

static void add_operator(void *context, const lf_operator *call)
{
    const call_list *list = context;
    add_exchange(context, call);
    if (call->exchange && lf_ops[call->exchange->op].fused) {
        add_routing(list, call);
    } else if (call->kernel) {
        add_products(list->calls, call->kernel);
    }
}

static void run_batches(const lf_model *model, const lf_layout *layout, lf_execution execution,
                        const lf_observer *observer)
{
    for (size_t i = 0; i < G_N_ELEMENTS(batches); i++) {
        lf_workload step = lf_typical_step(model, layout, batches[i].step);
        step.execution = execution;
        step.batch.parts[0].count = batches[i].sequences * lf_layout_dp(layout);
        step.batch.parts[0].new_tokens = batches[i].new_tokens;
        lf_forward(&step, observer);
    }
}

lf_run *lf_deployment_calls(const lf_model *model, const lf_layout *layout, const lf_grid *grid)
{
    static const lf_linear_quantization schemes[] = {LF_LINEAR_W8A8_DYNAMIC, LF_LINEAR_DISABLED};
    lf_run *calls = lf_run_new();
    lf_facts_set(calls->facts, LF_FACT_MEASURED_ON, "nothing: these are calls to be measured");
    lf_facts_set(calls->facts, LF_FACT_STAND_IN, "yes");
    call_list list = {calls, grid};
    lf_execution engine = lf_serving_execution();
    for (size_t i = 0; i < G_N_ELEMENTS(schemes); i++) {
        engine.linear_quantization = schemes[i];
        run_batches(model, layout, engine, &(lf_observer){.see = add_operator, .context = &list});
    }
    /* `simulate` starts from the reference preset, whose steps use other collectives. */
    run_batches(model, layout, lf_reference_execution(),
                &(lf_observer){.see = add_exchange, .context = &list});
    return calls;
}
