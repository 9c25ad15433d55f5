#include "tests/doubles/device.h"

#include <string.h>

/* Enqueuing an operator takes the host far longer than a small one takes the device. */
#define HOST_LAUNCH_S 40e-6
/* Larger additions are the memory probe's, whose sums nobody reads. */
#define MOST_FLOATS_ADDED (UINT64_C(64) << 20)

typedef struct {
    char *result;
    const char *left;
    const char *right;
    uint64_t count;
} operands;

void launch_operator(stream_task *task, const void *arguments, size_t bytes)
{
    host_spend(HOST_LAUNCH_S);
    stream_enqueue(task, arguments, bytes);
    if (planted_is("CUDA_LAUNCH_BLOCKING", "1")) {
        stream_wait(-1);
    }
}

static double copy(void *arguments, double start_s)
{
    const operands *op = arguments;
    if (!memory_is_blank(op->result, op->count) || !memory_is_blank(op->left, op->count)) {
        memmove(memory_contents(op->result), memory_contents(op->left), op->count);
    }
    return start_s + planted_add_s(2 * (double)op->count);
}

bool enqueue_copy(void *to, const void *from, uint64_t bytes)
{
    if (!memory_holds(to, bytes) || !memory_holds(from, bytes)) {
        return false;
    }
    operands op = {.result = to, .left = from, .count = bytes};
    stream_enqueue(copy, &op, sizeof op);
    return true;
}

static double add(void *arguments, double start_s)
{
    const operands *op = arguments;
    for (uint64_t i = 0; op->count <= MOST_FLOATS_ADDED && i < op->count; i++) {
        ((float *)op->result)[i] = ((const float *)op->left)[i] + ((const float *)op->right)[i];
    }
    return start_s + planted_add_s(3 * sizeof(float) * (double)op->count);
}

bool enqueue_add(void *sum, const void *left, const void *right, uint64_t floats)
{
    uint64_t bytes = floats * sizeof(float);
    if (!memory_holds(sum, bytes) || !memory_holds(left, bytes) || !memory_holds(right, bytes)) {
        return false;
    }
    operands op = {
        .result = memory_contents(sum),
        .left = memory_contents(left),
        .right = memory_contents(right),
        .count = floats,
    };
    launch_operator(add, &op, sizeof op);
    return true;
}

static double pass_time(void *seconds, double start_s)
{
    return start_s + *(double *)seconds;
}

void enqueue_operator(double seconds)
{
    launch_operator(pass_time, &seconds, sizeof seconds);
}
