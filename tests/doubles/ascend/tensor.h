/* The handles of Ascend's operator library. */
#ifndef LINKFIT_TESTS_DOUBLES_ASCEND_TENSOR_H
#define LINKFIT_TESTS_DOUBLES_ASCEND_TENSOR_H

#include "tests/doubles/device.h"

enum { NULL_POINTER = 161001, INVALID_PARAMETER = 161002, TILING_ERROR = 561002 };
enum {
    TYPE_FP32 = 0,
    TYPE_FP16 = 1,
    TYPE_INT8 = 2,
    TYPE_INT32 = 3,
    TYPE_INT64 = 9,
    TYPE_BF16 = 27
};

typedef struct {
    uint64_t dimensions;
    uint64_t groups; /* these two are 1 where the tensor lacks them */
    uint64_t rows;
    uint64_t columns;
    int type;
    bool tiled;
    void *memory;
} tensor;

/* A launch frees it, so the sanitizers catch one that is launched twice or never. */
typedef struct {
    bool (*enqueue)(const void *arguments);
    void *arguments;
    uint64_t workspace_bytes;
} plan;

/* Takes a copy of the arguments. */
int make_plan(plan made, size_t argument_bytes, uint64_t *workspace_bytes, plan **handle);
int launch_plan(void *workspace, uint64_t workspace_bytes, plan *handle, void *stream);
#define LAUNCHER(name)                                                                             \
    int name(void *workspace, uint64_t workspace_bytes, plan *handle, void *stream)                \
    {                                                                                              \
        return launch_plan(workspace, workspace_bytes, handle, stream);                            \
    }

/* Also false for NULL. With `rows` 0 it must be a vector. */
bool tensor_is(const tensor *found, int type, uint64_t rows, uint64_t columns);

#endif
