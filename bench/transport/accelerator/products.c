/* A linear layer's product, and the two grouped products of a die's experts. */
#include "bench/transport/accelerator/kernels.h"

#include "bench/transport/accelerator/operands.h"

#include <math.h>

/* Serving reads each weight from memory, since a whole model has passed through the cache since its
 * last use. So calls take turns over copies that fill an A3 die's 192 MiB of L2 several times. */
#define COLD_BYTES (UINT64_C(512) << 20)
#define MOST_OPERAND_BYTES (UINT64_C(8) << 30)

enum {
    NZ_ROWS = 16, /* a tile of the NZ layout */
    NZ_ROW_BYTES = 32,
    CHECKED_ELEMENTS = 8,
    BF16_ONE = 0x3f80,
    MOST_PRODUCTS = 2,
};

/* Of the root of the sum of the squared terms. Quantising the input gives about 1% of that, and
 * weights in another layout about 140%. */
static const double TOLERANCE = 0.05;
/* Of the result, for its rounding to bf16. */
static const double ROUNDING = 0.01;

/* All that one call runs. Addresses are set once the memory is there. */
typedef struct {
    lf_product products[MOST_PRODUCTS];
    int count;
    bool quantises; /* a bf16 input, ahead of its int8 product */
    uint64_t input_bytes;
    uint64_t weight_bytes; /* of one copy */
    uint64_t copies;
    struct {
        uint64_t weights[MOST_PRODUCTS]; /* within a copy */
        uint64_t outputs[MOST_PRODUCTS]; /* this and the rest, in the scratch memory */
        uint64_t quantised, token_scales, channel_scales, group_rows, end;
    } at;
} product_call;

static uint64_t round_up(uint64_t count, uint64_t unit)
{
    return (count + unit - 1) / unit * unit;
}

static uint64_t matrix_bytes(const lf_product *product)
{
    uint64_t row_bytes = product->n * lf_element_bytes(product->dtype);
    return round_up(product->k, NZ_ROWS) * round_up(row_bytes, NZ_ROW_BYTES);
}

static uint64_t weight_offset(const lf_product *product, uint64_t row, uint64_t column)
{
    uint64_t bytes = lf_element_bytes(product->dtype);
    switch (product->layout) {
    case LF_WEIGHTS_BY_ROW:
        return (row * product->n + column) * bytes;
    case LF_WEIGHTS_BY_COLUMN:
        return (column * product->k + row) * bytes;
    default:
        return (column * bytes / NZ_ROW_BYTES * round_up(product->k, NZ_ROWS) + row) *
                   NZ_ROW_BYTES +
               column * bytes % NZ_ROW_BYTES;
    }
}

static lf_dtype dtype_of(const lf_kernel_case *kernel)
{
    if (kernel->op == LF_OP_LAUNCH || g_str_equal(kernel->variant, "fp16")) {
        return LF_DTYPE_FP16;
    }
    return kernel->precision == LF_PRECISION_BF16 ? LF_DTYPE_BF16 : LF_DTYPE_INT8;
}

static product_call list_products(const lf_kernel_probe *probe)
{
    lf_dtype dtype = dtype_of(&probe->kernel);
    if (probe->kernel.op != LF_OP_EXPERTS) {
        return (product_call){.products = {{.dtype = dtype,
                                            .m = lf_dimension(probe, LF_DIM_M),
                                            .n = lf_dimension(probe, LF_DIM_N),
                                            .k = lf_dimension(probe, LF_DIM_K)}},
                              .count = 1,
                              .quantises = probe->kernel.precision == LF_PRECISION_W8A8_DYNAMIC};
    }
    uint64_t rows = lf_dimension(probe, LF_DIM_ROWS);
    uint64_t hidden = lf_dimension(probe, LF_DIM_HIDDEN);
    uint64_t width = lf_dimension(probe, LF_DIM_WIDTH);
    uint64_t experts = lf_dimension(probe, LF_DIM_ACTIVE);
    lf_product gate_and_up = {
        .dtype = dtype, .m = rows, .n = 2 * width, .k = hidden, .groups = experts};
    lf_product down = {.dtype = dtype, .m = rows, .n = hidden, .k = width, .groups = experts};
    return (product_call){.products = {gate_and_up, down}, .count = 2};
}

static product_call lay_out(const lf_accelerator *accelerator, const lf_kernel_probe *probe)
{
    product_call call = list_products(probe);
    const lf_product *first = &call.products[0];
    uint64_t groups = MAX(first->groups, 1);
    uint64_t widest = 0;
    for (int i = 0; i < call.count; i++) {
        lf_product *product = &call.products[i];
        product->layout =
            accelerator->vendor->operators->weight_layout(accelerator->state, product);
        call.at.weights[i] = lf_take_room(&call.weight_bytes, groups * matrix_bytes(product));
        call.at.outputs[i] = lf_take_room(&call.at.end, product->m * product->n * sizeof(int32_t));
        widest = MAX(widest, MAX(product->n, product->k));
    }
    lf_take_room(&call.input_bytes,
                 first->m * MAX(first->k, call.products[call.count - 1].k) * sizeof(uint16_t));
    call.copies = lf_dimension(probe, LF_DIM_COLD) ? MAX(COLD_BYTES / call.weight_bytes, 1) : 1;
    call.at.quantised = lf_take_room(&call.at.end, call.quantises ? first->m * first->k : 0);
    call.at.token_scales = lf_take_room(&call.at.end, first->m * sizeof(float));
    call.at.channel_scales = lf_take_room(&call.at.end, groups * widest * sizeof(uint16_t));
    call.at.group_rows = lf_take_room(&call.at.end, groups * sizeof(int64_t));
    return call;
}

/* Points the products at their memory, with the copy of the weights whose turn it is. The copies
 * lie at the far end from the input. */
static void set_addresses(lf_accelerator *accelerator, product_call *call)
{
    char *scratch = accelerator->scratch.memory;
    char *inputs = accelerator->inputs.memory;
    char *copy = inputs + accelerator->inputs.bytes -
                 (accelerator->turn++ % call->copies + 1) * call->weight_bytes;
    for (int i = 0; i < call->count; i++) {
        lf_product *product = &call->products[i];
        product->input = call->quantises ? scratch + call->at.quantised : inputs;
        product->weights = copy + call->at.weights[i];
        product->output = scratch + call->at.outputs[i];
        product->token_scales = scratch + call->at.token_scales;
        product->channel_scales = scratch + call->at.channel_scales;
        product->group_rows = scratch + call->at.group_rows;
    }
}

static bool enqueue_call(lf_accelerator *accelerator, product_call *call, GError **error)
{
    const lf_operator_binding *operators = accelerator->vendor->operators;
    set_addresses(accelerator, call);
    bool enqueued =
        !call->quantises || operators->quantise(accelerator->state, accelerator->inputs.memory,
                                                &call->products[0], error);
    for (int i = 0; i < call->count && enqueued; i++) {
        enqueued = operators->multiply(accelerator->state, &call->products[i], error);
    }
    return enqueued;
}

/* The rows are dealt evenly. */
static uint64_t first_row_of(const lf_product *product, uint64_t group)
{
    return group * product->m / MAX(product->groups, 1);
}

static bool upload_constants(lf_accelerator *accelerator, const product_call *call, GError **error)
{
    const lf_product *first = &call->products[0];
    char *scratch = accelerator->scratch.memory;
    g_autofree int64_t *rows = g_new0(int64_t, first->groups + 1);
    for (uint64_t group = 0; group < first->groups; group++) {
        rows[group] = (int64_t)(first_row_of(first, group + 1) - first_row_of(first, group));
    }
    uint64_t channels = (call->at.group_rows - call->at.channel_scales) / sizeof(uint16_t);
    return lf_upload_repeated(accelerator, scratch + call->at.token_scales, &(float){1},
                              sizeof(float), first->m, error) &&
           lf_upload_repeated(accelerator, scratch + call->at.channel_scales, &(uint16_t){BF16_ONE},
                              sizeof(uint16_t), channels, error) &&
           lf_accelerator_upload(accelerator, scratch + call->at.group_rows, rows,
                                 first->groups * sizeof *rows, error);
}

static bool read_output(lf_accelerator *accelerator, const lf_product *product, uint64_t index,
                        double *value, GError **error)
{
    bool integers = product->dtype == LF_DTYPE_INT8;
    bool whole = integers && accelerator->vendor->operators->int8_product_bytes == sizeof(int32_t);
    uint64_t bytes = whole ? sizeof(int32_t) : sizeof(uint16_t);
    int32_t element = 0;
    bool read = lf_accelerator_download(accelerator, &element, product->output + index * bytes,
                                        bytes, error);
    *value =
        whole ? element : lf_element_value(integers ? LF_DTYPE_BF16 : product->dtype, &element);
    return read;
}

static bool check_element(lf_accelerator *accelerator, const lf_product *product,
                          lf_dtype input_dtype, GRand *random, GError **error)
{
    uint64_t group = g_rand_int(random) % MAX(product->groups, 1);
    uint64_t first_row = first_row_of(product, group);
    uint64_t row = first_row + g_rand_int(random) % (first_row_of(product, group + 1) - first_row);
    uint64_t column = g_rand_int(random) % product->n;
    const char *weights = product->weights + group * matrix_bytes(product);
    double sum = 0;
    double squares = 0;
    for (uint64_t i = 0; i < product->k; i++) {
        const char *input =
            accelerator->inputs.memory + (row * product->k + i) * lf_element_bytes(input_dtype);
        double term = lf_input_value(accelerator, input_dtype, input) *
                      lf_input_value(accelerator, product->dtype,
                                     weights + weight_offset(product, i, column));
        sum += term;
        squares += term * term;
    }
    double got = 0;
    return read_output(accelerator, product, row * product->n + column, &got, error) &&
           (fabs(got - sum) <= TOLERANCE * sqrt(squares) + ROUNDING * fabs(sum) ||
            lf_fail(error, LF_RUN_FAILED,
                    "wrong result: an element of the product is %g and should be %g", got, sum));
}

bool lf_check_products(lf_accelerator *accelerator, const lf_kernel_probe *probe, GError **error)
{
    const double *of = probe->kernel.shape.of;
    double elements =
        of[LF_DIM_M] * (of[LF_DIM_N] + of[LF_DIM_K]) + of[LF_DIM_N] * of[LF_DIM_K] +
        (of[LF_DIM_ROWS] + 3 * of[LF_DIM_ACTIVE] * of[LF_DIM_WIDTH]) * of[LF_DIM_HIDDEN];
    if (elements * (double)lf_element_bytes(dtype_of(&probe->kernel)) >
        (double)MOST_OPERAND_BYTES) {
        return lf_refuse(error, "its operands take more than %s",
                         lf_format_bytes((double)MOST_OPERAND_BYTES).text);
    }
    product_call call = lay_out(accelerator, probe);
    bool right =
        lf_prepare_inputs(
            accelerator, MAX(call.input_bytes + call.weight_bytes, call.copies * call.weight_bytes),
            error) &&
        lf_prepare_scratch(accelerator, call.at.end, error) &&
        upload_constants(accelerator, &call, error) && enqueue_call(accelerator, &call, error) &&
        lf_accelerator_drain(accelerator, NULL, error);
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)accelerator->turn);
    for (int i = 0; right && i < call.count * CHECKED_ELEMENTS; i++) {
        const lf_product *product = &call.products[i % call.count];
        right = check_element(accelerator, product, call.quantises ? LF_DTYPE_BF16 : product->dtype,
                              random, error);
    }
    return right;
}

bool lf_enqueue_products(lf_accelerator *accelerator, const lf_kernel_probe *probe, int count,
                         GError **error)
{
    product_call call = lay_out(accelerator, probe);
    bool enqueued = true;
    for (int i = 0; i < count && enqueued; i++) {
        enqueued = enqueue_call(accelerator, &call, error);
    }
    return enqueued;
}
