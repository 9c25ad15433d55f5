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

/* False for a kernel that is known by its work alone. */
static bool copy_shape(const lf_kernel_call *kernel, lf_listed_kernel *listed)
{
    if (kernel->kind == LF_KERNEL_MATMUL) {
        listed->shape.matmul = *kernel->shape.matmul;
    } else if (kernel->kind == LF_KERNEL_ATTENTION || kernel->kind == LF_KERNEL_LATENT_ATTENTION) {
        listed->shape.attention = *kernel->shape.attention;
    } else if (kernel->kind != LF_KERNEL_VECTOR && kernel->kind != LF_KERNEL_COMPOUND) {
        listed->shape.experts = *kernel->shape.experts;
    } else {
        return false;
    }
    return true;
}

/* The work and the first three dimensions, whichever the kind, tell two shapes apart. */
static bool same_kernel(const lf_listed_kernel *a, const lf_listed_kernel *b)
{
    const lf_matmul_shape *x = &a->shape.matmul;
    const lf_matmul_shape *y = &b->shape.matmul;
    return a->kind == b->kind && a->precision == b->precision && a->bytes == b->bytes &&
           x->m == y->m && x->n == y->n && x->k == y->k;
}

static void add_kernel(GArray *kernels, const lf_kernel_call *kernel, double calls)
{
    lf_listed_kernel fresh = {.kind = kernel->kind, .precision = kernel->precision, .calls = calls};
    if (!copy_shape(kernel, &fresh)) {
        return;
    }
    for (int i = 0; i < kernel->part_count; i++) {
        fresh.bytes += kernel->parts[i].bytes;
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
