/* One kernel at one shape, as a row of a run file or `predict` names it. */
#ifndef LINKFIT_RUNS_KERNEL_CASE_H
#define LINKFIT_RUNS_KERNEL_CASE_H

#include "runs/kernel_shape.h"
#include "runs/op.h"

/* The types of a kernel's weights and inputs. */
typedef enum {
    LF_PRECISION_BF16, /* or fp16, which a matrix unit multiplies as fast */
    LF_PRECISION_FP32,
    LF_PRECISION_INT8,         /* the input is quantised already */
    LF_PRECISION_W8A8_DYNAMIC, /* these two quantise their input */
    LF_PRECISION_W8A8_STATIC,
    LF_PRECISION_W8A16,
    LF_PRECISION_W4A8,
    LF_PRECISION_W4A16,
} lf_precision;
extern const char *const lf_precision_names[];
bool lf_parse_precision(const char *text, lf_precision *precision, GError **error);

enum { LF_MAX_VARIANT_BYTES = 64 };
/* The part of latent attention's head_dim that is key and no value, in every such model. */
enum { LF_LATENT_ROTARY_DIM = 64 };

typedef struct {
    lf_op op;
    char variant[LF_MAX_VARIANT_BYTES]; /* the data type, or the name of a vector kernel */
    lf_precision precision;
    lf_kernel_shape shape;
    double bytes; /* that a vector kernel reads and writes; 0 where its shape implies them */
} lf_kernel_case;

/* Whether rows of this operation may have a shape. */
bool lf_op_is_kernel(lf_op op);
/* Refuses a data type that is unknown, and a shape that lacks a dimension of this kernel, has one
 * of another kernel, or cannot exist. `variant` and `shape` may be NULL. */
bool lf_kernel_case_parse(lf_op op, const char *variant, const char *shape, double bytes,
                          lf_kernel_case *kernel, GError **error);
/* "matmul bf16 (m=16 n=4096 k=7168)". */
char *lf_kernel_case_label(const lf_kernel_case *kernel);
/* What a rank passes to dispatch or combine, at 2 bytes a value whatever is sent. */
double lf_expert_exchange_bytes(const lf_kernel_shape *shape);

#endif
