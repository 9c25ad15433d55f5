#include "bench/transport/accelerator/operands.h"

#include <math.h>
#include <string.h>

enum {
    PATTERN_ELEMENTS = 1 << 21,
    PATTERN_BYTES = PATTERN_ELEMENTS * sizeof(uint16_t),
    PATTERN_SEED = 1,
    TENSOR_ALIGNMENT = 512, /* as an engine's allocator has it */
};

/* Zeros would flatter a matrix unit, which draws less power on them and so clocks higher. These
 * bits are random, and of moderate size whether read as fp16 or as bf16. */
static uint16_t *new_pattern(void)
{
    enum { SIGN_AND_FRACTION = 0x83ff, FP16_ONE = 0x3c00 };
    uint16_t *pattern = g_malloc(PATTERN_BYTES);
    g_autoptr(GRand) random = g_rand_new_with_seed(PATTERN_SEED);
    for (int i = 0; i < PATTERN_ELEMENTS; i++) {
        pattern[i] = (uint16_t)((g_rand_int(random) & SIGN_AND_FRACTION) | FP16_ONE);
    }
    return pattern;
}

/* The stream has drained, so nothing uses the old memory. */
static bool grow(lf_accelerator *accelerator, lf_region *region, uint64_t bytes, GError **error)
{
    const lf_runtime_binding *runtime = accelerator->vendor->runtime;
    if (region->memory) {
        runtime->release(accelerator->state, region->memory);
    }
    region->memory = runtime->allocate(accelerator->state, bytes, error);
    region->bytes = region->memory ? bytes : 0;
    return region->memory != NULL;
}

bool lf_prepare_inputs(lf_accelerator *accelerator, uint64_t bytes, GError **error)
{
    lf_region *inputs = &accelerator->inputs;
    if (bytes <= inputs->bytes) {
        return true;
    }
    accelerator->pattern = accelerator->pattern ? accelerator->pattern : new_pattern();
    /* A power of two, since filling it again for each slightly larger shape would take long. */
    uint64_t room = UINT64_C(1) << g_bit_storage(MAX(bytes, PATTERN_BYTES) - 1);
    bool filled = grow(accelerator, inputs, room, error);
    for (uint64_t offset = 0; filled && offset < inputs->bytes; offset += PATTERN_BYTES) {
        filled = lf_accelerator_upload(accelerator, inputs->memory + offset, accelerator->pattern,
                                       PATTERN_BYTES, error);
    }
    return filled;
}

bool lf_prepare_scratch(lf_accelerator *accelerator, uint64_t bytes, GError **error)
{
    lf_region *scratch = &accelerator->scratch;
    return (bytes <= scratch->bytes || grow(accelerator, scratch, bytes, error)) &&
           accelerator->vendor->runtime->zero(accelerator->state, scratch->memory, bytes, error);
}

uint64_t lf_take_room(uint64_t *end, uint64_t bytes)
{
    uint64_t offset = *end;
    *end += (bytes + TENSOR_ALIGNMENT - 1) / TENSOR_ALIGNMENT * TENSOR_ALIGNMENT;
    return offset;
}

uint64_t lf_element_bytes(lf_dtype dtype)
{
    return dtype == LF_DTYPE_INT8 ? sizeof(int8_t) : sizeof(uint16_t);
}

/* The two formats differ only in how many of their bits are the fraction. An infinity reads as a
 * very large number, which no check accepts. */
double lf_element_value(lf_dtype dtype, const void *element)
{
    enum { SIGN = 0x8000, FP16_FRACTION_BITS = 10, BF16_FRACTION_BITS = 7 };
    if (dtype == LF_DTYPE_INT8) {
        return *(const int8_t *)element;
    }
    uint16_t bits = 0;
    memcpy(&bits, element, sizeof bits);
    int fraction_bits = dtype == LF_DTYPE_FP16 ? FP16_FRACTION_BITS : BF16_FRACTION_BITS;
    int one = 1 << fraction_bits;
    int exponent = (bits & ~SIGN) / one;
    int bias = SIGN / one / 2 - 1;
    double size =
        ldexp(bits % one + (exponent > 0 ? one : 0), MAX(exponent, 1) - bias - fraction_bits);
    return bits & SIGN ? -size : size;
}

double lf_input_value(const lf_accelerator *accelerator, lf_dtype dtype, const char *address)
{
    size_t offset = (size_t)(address - accelerator->inputs.memory) % PATTERN_BYTES;
    return lf_element_value(dtype, (const char *)accelerator->pattern + offset);
}

bool lf_upload_repeated(lf_accelerator *accelerator, char *to, const void *element, size_t bytes,
                        uint64_t count, GError **error)
{
    g_autofree char *all = g_malloc(count * bytes);
    for (uint64_t i = 0; i < count; i++) {
        memcpy(all + i * bytes, element, bytes);
    }
    return lf_accelerator_upload(accelerator, to, all, count * bytes, error);
}
