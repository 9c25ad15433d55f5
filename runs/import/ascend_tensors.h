/* The tensors of one kernel, as the Ascend profiler lists them: "4,5120;24,5120" for the shapes,
 * beside "DT_BF16;DT_BF16" for the types. */
#ifndef LINKFIT_RUNS_IMPORT_ASCEND_TENSORS_H
#define LINKFIT_RUNS_IMPORT_ASCEND_TENSORS_H

#include "core/error.h"

enum { LF_MAX_TENSORS = 48 };

typedef enum {
    LF_ELEMENT_OTHER,
    LF_ELEMENT_HALF, /* bf16 or fp16 */
    LF_ELEMENT_FLOAT,
    LF_ELEMENT_INT4,
    LF_ELEMENT_INT8,
    LF_ELEMENT_INT32,
    LF_ELEMENT_INT64,
} lf_element;

/* All zero for one that is absent. */
typedef struct {
    int axes;
    double first; /* the extents of its first, second and last axis */
    double second;
    double last;
    double elements;
    lf_element element;
} lf_tensor;

typedef struct {
    lf_tensor of[LF_MAX_TENSORS];
} lf_tensors;

/* False where a shape is not a list of whole numbers, as in "N/A". Further tensors are passed over.
 */
bool lf_parse_tensors(const char *shapes, const char *types, lf_tensors *tensors);
/* The first with so many axes and such elements, or an absent one. */
lf_tensor lf_find_tensor(const lf_tensors *tensors, int axes, lf_element element);

#endif
