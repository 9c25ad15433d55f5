#include "sim/step/inventory.h"

static void add_exchange(GArray *exchanges, const lf_exchange *exchange, double calls)
{
    for (guint i = 0; i < exchanges->len; i++) {
        lf_listed_exchange *listed = &g_array_index(exchanges, lf_listed_exchange, i);
        if (listed->exchange.op == exchange->op && listed->exchange.bytes == exchange->bytes &&
            memcmp(&listed->exchange.ranks, &exchange->ranks, sizeof(lf_ranks)) == 0) {
            listed->calls += calls;
            return;
        }
    }
    lf_listed_exchange fresh = {*exchange, calls};
    g_array_append_val(exchanges, fresh);
}

/* False for a kernel that has none. */
static bool copy_shape(const lf_kernel_call *kernel, lf_listed_kernel *listed)
{
    switch (kernel->kind) {
    case LF_KERNEL_VECTOR:
        listed->shape.vector = *kernel->shape.vector;
        return kernel->shape.vector->hidden > 0;
    case LF_KERNEL_MATMUL:
        listed->shape.matmul = *kernel->shape.matmul;
        return true;
    case LF_KERNEL_ATTENTION:
    case LF_KERNEL_LATENT_ATTENTION:
        listed->shape.attention = *kernel->shape.attention;
        return true;
    case LF_KERNEL_EXPERTS:
    case LF_KERNEL_DISPATCH:
    case LF_KERNEL_COMBINE:
        listed->shape.experts = *kernel->shape.experts;
        return true;
    default:
        return false;
    }
}

/* The first two dimensions and the work tell two shapes apart. */
static bool same_kernel(const lf_listed_kernel *a, const lf_listed_kernel *b)
{
    return a->kind == b->kind && a->precision == b->precision && a->bytes == b->bytes &&
           a->matrix_ops == b->matrix_ops && a->shape.vector.tokens == b->shape.vector.tokens &&
           a->shape.vector.hidden == b->shape.vector.hidden;
}

static void add_kernel(GArray *kernels, const lf_kernel_call *kernel, double calls)
{
    lf_listed_kernel fresh = {.kind = kernel->kind, .precision = kernel->precision, .calls = calls};
    if (!copy_shape(kernel, &fresh)) {
        return;
    }
    for (int i = 0; i < kernel->part_count; i++) {
        fresh.bytes += kernel->parts[i].bytes;
        fresh.matrix_ops += kernel->parts[i].matrix_ops;
    }
    for (guint i = 0; i < kernels->len; i++) {
        lf_listed_kernel *listed = &g_array_index(kernels, lf_listed_kernel, i);
        if (same_kernel(listed, &fresh)) {
            listed->calls += calls;
            return;
        }
    }
    g_array_append_val(kernels, fresh);
}

static void add_operator(void *context, const lf_operator *call)
{
    lf_inventory *inventory = context;
    double calls = (double)call->calls * call->block->repeats;
    if (call->exchange) {
        add_exchange(inventory->exchanges, call->exchange, calls);
    }
    if (call->kernel) {
        add_kernel(inventory->kernels, call->kernel, calls);
    }
}

lf_inventory lf_take_inventory(const lf_workload *workloads, int count)
{
    lf_inventory inventory = {g_array_new(FALSE, FALSE, sizeof(lf_listed_exchange)),
                              g_array_new(FALSE, FALSE, sizeof(lf_listed_kernel))};
    for (int i = 0; i < count; i++) {
        lf_forward(&workloads[i], &(lf_observer){.see = add_operator, .context = &inventory});
    }
    return inventory;
}

void lf_inventory_clear(lf_inventory *inventory)
{
    g_clear_pointer(&inventory->exchanges, g_array_unref);
    g_clear_pointer(&inventory->kernels, g_array_unref);
}
