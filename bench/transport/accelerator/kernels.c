/* The kernels that a device can time. Beside a model's own there are general probes: large square
 * products, additions that stream through memory, and operators so small that only their launch is
 * left. */
#include "bench/transport/accelerator/kernels.h"

#include "bench/transport/accelerator/operands.h"

/* Two vectors of half this size are five times an Atlas A3 die's 192 MiB of L2 cache. */
#define VECTOR_BYTES (UINT64_C(1) << 30)

enum {
    LARGEST_SIDE = 8192,
    SMALLEST_SIDE = 2048,
    LAUNCH_SIDE = 16,  /* one tile of a matrix unit */
    ADDED_VECTORS = 3, /* an addition reads two and writes one */
};

static bool load_operators(lf_accelerator *accelerator, GError **error)
{
    if (!accelerator->operators_tried) {
        accelerator->operators_tried = true;
        accelerator->vendor->operators->load(accelerator->state, &accelerator->operators_error);
    }
    if (accelerator->operators_error) {
        g_propagate_error(error, g_error_copy(accelerator->operators_error));
        return false;
    }
    return true;
}

bool lf_accelerator_add(void *session, void *to, const void *from, uint64_t floats, GError **error)
{
    lf_accelerator *accelerator = session;
    return floats == 0 ||
           (load_operators(accelerator, error) &&
            accelerator->vendor->operators->add(accelerator->state, to, from, floats, error));
}

static bool is_addition(const lf_kernel_probe *probe)
{
    return lf_dimension(probe, LF_DIM_M) + lf_dimension(probe, LF_DIM_TOKENS) == 0;
}

static bool enqueue_additions(lf_accelerator *accelerator, const lf_kernel_probe *probe, int count,
                              GError **error)
{
    char *memory = accelerator->scratch.memory;
    uint64_t floats = MAX(probe->bytes / ADDED_VECTORS / sizeof(float), 1);
    bool enqueued = true;
    for (int i = 0; i < count && enqueued; i++) {
        enqueued = lf_accelerator_add(accelerator, memory, memory + VECTOR_BYTES, floats, error);
    }
    return enqueued;
}

bool lf_accelerator_check_kernel(void *session, const lf_team *team, const lf_kernel_probe *probe,
                                 GError **error)
{
    lf_accelerator *accelerator = session;
    if (!load_operators(accelerator, error)) {
        return false;
    }
    if (is_addition(probe)) {
        return lf_prepare_scratch(accelerator, 2 * VECTOR_BYTES, error) &&
               enqueue_additions(accelerator, probe, 1, error) &&
               lf_accelerator_drain(accelerator, NULL, error);
    }
    return lf_op_is_collective(probe->kernel.op) ? lf_check_routing(accelerator, team, probe, error)
                                                 : lf_check_products(accelerator, probe, error);
}

bool lf_accelerator_time_kernel(void *session, const lf_team *team, const lf_kernel_probe *probe,
                                int count, double *seconds, GError **error)
{
    lf_accelerator *accelerator = session;
    const lf_runtime_binding *runtime = accelerator->vendor->runtime;
    accelerator->stuck = true; /* until it is seen to drain */
    if (lf_op_is_collective(probe->kernel.op)) {
        return lf_enqueue_routing(accelerator, team, probe, error) &&
               lf_accelerator_read_marks(accelerator, team, seconds, error);
    }
    return runtime->mark(accelerator->state, LF_MARK_START, error) &&
           (is_addition(probe) ? enqueue_additions : lf_enqueue_products)(accelerator, probe, count,
                                                                          error) &&
           runtime->mark(accelerator->state, LF_MARK_END, error) &&
           lf_accelerator_read_marks(accelerator, NULL, seconds, error);
}

static lf_kernel_probe *add_probe(GArray *probes, lf_op op, const char *variant, double side)
{
    lf_kernel_probe probe = {
        .kernel = {.op = op, .shape.of = {[LF_DIM_M] = side, [LF_DIM_N] = side, [LF_DIM_K] = side}},
        .general = true};
    g_strlcpy(probe.kernel.variant, variant, sizeof probe.kernel.variant);
    g_array_append_val(probes, probe);
    return &g_array_index(probes, lf_kernel_probe, probes->len - 1);
}

static void add_general_probes(const lf_accelerator *accelerator, GArray *probes)
{
    static const lf_dtype dtypes[] = {LF_DTYPE_FP16, LF_DTYPE_BF16, LF_DTYPE_INT8};
    add_probe(probes, LF_OP_MEMORY, "", 0)->bytes = ADDED_VECTORS * VECTOR_BYTES;
    add_probe(probes, LF_OP_MEMORY, "", 0)->bytes = ADDED_VECTORS * VECTOR_BYTES / 2;
    add_probe(probes, LF_OP_LAUNCH, "gp", 0);
    add_probe(probes, LF_OP_LAUNCH, "mma", LAUNCH_SIDE);
    for (size_t i = 0; i < G_N_ELEMENTS(dtypes); i++) {
        bool integers = dtypes[i] == LF_DTYPE_INT8;
        uint64_t output_bytes = integers
                                    ? (uint64_t)accelerator->vendor->operators->int8_product_bytes
                                    : sizeof(uint16_t);
        /* The largest comes first, so that the memory is set up once. */
        for (uint64_t side = LARGEST_SIDE; side >= SMALLEST_SIDE; side /= 2) {
            lf_kernel_probe *probe =
                add_probe(probes, LF_OP_MATMUL, lf_dtype_names[dtypes[i]], (double)side);
            probe->kernel.precision = integers ? LF_PRECISION_INT8 : LF_PRECISION_BF16;
            probe->bytes = side * side * (2 * lf_element_bytes(dtypes[i]) + output_bytes);
            probe->flops = (double)(2 * side * side * side);
        }
    }
}

/* A kernel that one rank runs is tried. Those of a team can only be looked at. */
static bool can_time(lf_accelerator *accelerator, lf_kernel_probe *probe, GError **error)
{
    const lf_operator_binding *operators = accelerator->vendor->operators;
    lf_kernel_case *kernel = &probe->kernel;
    if (kernel->precision == LF_PRECISION_W8A8_DYNAMIC && !operators->quantise) {
        kernel->precision = LF_PRECISION_INT8;
        g_strlcpy(kernel->variant, lf_precision_names[kernel->precision], sizeof kernel->variant);
    }
    if (!lf_op_is_collective(kernel->op)) {
        return lf_accelerator_check_kernel(accelerator, NULL, probe, error);
    }
    return operators->can_route
               ? operators->can_route(accelerator->state, probe, error)
               : lf_refuse(error, "%s has no such kernel", accelerator->vendor->library);
}

/* Operators are installed apart from the runtime, and a device may lack a type. Neither is a
 * reason to give up the rest. */
void lf_accelerator_kernels(void *session, const bool *ops, GArray *probes)
{
    lf_accelerator *accelerator = session;
    GPtrArray *warnings = accelerator->job->warnings;
    g_autoptr(GError) absence = NULL;
    if (!load_operators(accelerator, &absence)) {
        lf_note(warnings, "compute cannot be measured: %s", absence->message);
        return;
    }
    add_general_probes(accelerator, probes);
    for (guint i = 0; i < probes->len; i++) {
        lf_kernel_probe *probe = &g_array_index(probes, lf_kernel_probe, i);
        const lf_kernel_case *kernel = &probe->kernel;
        g_autoptr(GError) error = NULL;
        probe->runs = ops[kernel->op] && can_time(accelerator, probe, &error);
        if (error) {
            lf_note(warnings, "%s%s%s cannot be measured%s: %s", kernel->variant,
                    *kernel->variant ? " " : "", lf_op_names[kernel->op],
                    probe->general ? "" : " at one or more shapes", error->message);
        }
    }
}
