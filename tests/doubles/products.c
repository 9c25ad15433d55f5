/* Matrix products, and the quantising of their input. */
#include "tests/doubles/device.h"

#include <math.h>
#include <string.h>

/* Weights that the product before has just read come from the L2 cache, this much faster. */
#define CACHE_BYTES (UINT64_C(192) << 20)
enum { CACHE_SPEEDUP = 4, TILE_ROWS = 16, TILE_ROW_BYTES = 32, LARGEST_INT8 = 127 };
enum {
    FP16_SIGN = 0x8000,
    FP16_FRACTION = 0x3ff,
    FP16_REBIAS = 112,
    FP16_SHIFT = 13,
    BF16_SHIFT = 16
};

float from_bf16(uint16_t bits)
{
    uint32_t wide = (uint32_t)bits << BF16_SHIFT;
    float value = 0;
    memcpy(&value, &wide, sizeof value);
    return value;
}

uint16_t to_bf16(float value)
{
    uint32_t wide = 0;
    memcpy(&wide, &value, sizeof wide);
    return (uint16_t)((wide + (1U << (BF16_SHIFT - 1))) >> BF16_SHIFT);
}

/* These two are for normal numbers. */
static float from_fp16(uint16_t bits)
{
    float size = ldexpf(1 + (float)(bits & FP16_FRACTION) / 1024, (bits >> 10 & 31) - 15);
    return bits & FP16_SIGN ? -size : size;
}

static uint16_t to_fp16(float value)
{
    uint32_t wide = 0;
    float size = fmaxf(fabsf(value), 1e-4F);
    memcpy(&wide, &size, sizeof wide);
    return (uint16_t)((value < 0 ? FP16_SIGN : 0) | ((wide >> FP16_SHIFT) - (FP16_REBIAS << 10)));
}

static uint64_t element_bytes(matrix_type type)
{
    return type == INT8 ? 1 : 2;
}

static float element(matrix_type type, const void *memory, uint64_t index)
{
    const void *contents = memory_contents(memory);
    if (type == INT8) {
        return ((const int8_t *)contents)[index];
    }
    return (type == FP16 ? from_fp16 : from_bf16)(((const uint16_t *)contents)[index]);
}

static uint64_t tiles(uint64_t count, uint64_t side)
{
    return (count + side - 1) / side;
}

static uint64_t stored_weights(const matmul_call *call)
{
    uint64_t columns = TILE_ROW_BYTES / element_bytes(call->type);
    return call->layout == TILED
               ? tiles(call->n, columns) * tiles(call->k, TILE_ROWS) * TILE_ROWS * columns
               : call->k * call->n;
}

static uint64_t weight_index(const matmul_call *call, uint64_t k, uint64_t n)
{
    uint64_t columns = TILE_ROW_BYTES / element_bytes(call->type);
    if (call->layout == TILED) {
        uint64_t tile = n / columns * tiles(call->k, TILE_ROWS) + k / TILE_ROWS;
        return (tile * TILE_ROWS + k % TILE_ROWS) * columns + n % columns;
    }
    return call->layout == ROW_MAJOR ? k * call->n + n : n * call->k + k;
}

static uint64_t group_of(const matmul_call *call, uint64_t row)
{
    uint64_t group = 0;
    for (uint64_t end = 0; call->group_rows && group + 1 < call->groups; group++) {
        end += ((const uint64_t *)(const void *)memory_contents(call->group_rows))[group];
        if (row < end) {
            break;
        }
    }
    return group;
}

static void work_out_element(const void *arguments, uint64_t index)
{
    const matmul_call *call = arguments;
    uint64_t row = index / call->n;
    uint64_t column = index % call->n;
    uint64_t group = group_of(call, row);
    uint64_t row_bytes = call->k * element_bytes(call->type);
    result_settle((const char *)call->input + row * row_bytes, row_bytes);
    double sum = 0;
    for (uint64_t k = 0; k < call->k; k++) {
        sum += (double)element(call->type, call->input, row * call->k + k) *
               element(call->type, call->weights,
                       group * stored_weights(call) + weight_index(call, k, column));
    }
    if (call->token_scales) {
        sum *= (double)((const float *)(const void *)memory_contents(call->token_scales))[row] *
               element(BF16, call->channel_scales, group * call->n + column);
    }
    sum *= has_fault("miscount", device_current() + 1) ? 3 : 1; /* strikes the device of rank 0 */
    void *output = memory_contents(call->output);
    if (call->type == INT8 && !call->token_scales) {
        ((int32_t *)output)[index] = (int32_t)sum;
    } else {
        ((uint16_t *)output)[index] = (call->type == FP16 ? to_fp16 : to_bf16)((float)sum);
    }
}

bool enqueue_matmul(const matmul_call *call)
{
    static const void *last_weights;
    uint64_t output_element_bytes = call->type == INT8 && !call->token_scales ? 4 : 2;
    uint64_t input_bytes = call->m * call->k * element_bytes(call->type);
    uint64_t weight_bytes = call->groups * stored_weights(call) * element_bytes(call->type);
    uint64_t output_bytes = call->m * call->n * output_element_bytes;
    if (!memory_holds(call->input, input_bytes) || !memory_holds(call->weights, weight_bytes) ||
        !memory_holds(call->output, output_bytes)) {
        return false;
    }
    bool warm = call->weights == last_weights && weight_bytes < CACHE_BYTES;
    last_weights = call->weights;
    result_defer(call->output, output_bytes, output_element_bytes, work_out_element, call,
                 sizeof *call);
    double bytes =
        (double)(input_bytes + output_bytes) + (double)weight_bytes / (warm ? CACHE_SPEEDUP : 1);
    enqueue_operator(
        planted_matmul_s(call->type, (double)(2 * call->m * call->n * call->k), bytes));
    if (call->type == INT8 && planted_is("DOUBLE_BLOCKING", "int8")) {
        stream_wait(-1);
    }
    return true;
}

static void quantise_row(const void *arguments, uint64_t row)
{
    const quantise_call *call = arguments;
    float largest = 0;
    for (uint64_t i = row * call->columns; i < (row + 1) * call->columns; i++) {
        largest = fmaxf(largest, fabsf(element(BF16, call->input, i)));
    }
    float scale = largest / LARGEST_INT8;
    ((float *)(void *)memory_contents(call->scales))[row] = scale;
    for (uint64_t i = row * call->columns; i < (row + 1) * call->columns; i++) {
        ((int8_t *)memory_contents(call->output))[i] =
            (int8_t)lrintf(element(BF16, call->input, i) / scale);
    }
}

bool enqueue_quantise(const quantise_call *call)
{
    uint64_t count = call->rows * call->columns;
    if (!memory_holds(call->input, 2 * count) || !memory_holds(call->output, count) ||
        !memory_holds(call->scales, call->rows * sizeof(float))) {
        return false;
    }
    result_defer(call->output, count, call->columns, quantise_row, call, sizeof *call);
    enqueue_operator(planted_add_s(3 * (double)count));
    return true;
}
