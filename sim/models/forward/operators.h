/* The operators that every transformer is built from, eager and as `--compile` fuses them. */
#ifndef LINKFIT_SIM_MODELS_FORWARD_OPERATORS_H
#define LINKFIT_SIM_MODELS_FORWARD_OPERATORS_H

#include "sim/models/forward/pass.h"

/* A linear layer applied to `rows` vectors. */
typedef struct {
    const char *name;
    double rows;
    double inputs;
    double outputs;
    bool bias;
} lf_linear;

/* To int8, with one scale. */
lf_work lf_quantizing(const char *name, double values);
void lf_quantize(const lf_pass *pass, const char *name, double rows, double width);

/* On operands that were widened to fp32; it keeps `held_bytes` in memory. */
void lf_fp32_matmul(const lf_pass *pass, lf_linear linear, double held_bytes);
/* In fp16, whatever the quantisation. */
void lf_matmul(const lf_pass *pass, lf_linear linear);
/* Quantises the input, where the scheme does, and multiplies. */
void lf_project(const lf_pass *pass, lf_linear linear);
/* Several layers on the output of the norm that opened this half of the layer, which may be int8
 * already. Their `outputs` take the place of `linear`'s. Compiled, they are one product. */
void lf_project_together(const lf_pass *pass, lf_linear linear, const double *outputs, int count);
/* A row-parallel layer: `ranks` each hold a part of the inputs, and sum their results. */
void lf_project_and_reduce(const lf_pass *pass, lf_linear linear, lf_ranks ranks);

bool lf_fuses_norms(const lf_pass *pass);
void lf_rms_norm(const lf_pass *pass, double rows, double width);
/* The kind that applies its gain before it returns to fp16. */
void lf_rms_norm_fp32_gain(const lf_pass *pass, double rows, double width);
void lf_add(const lf_pass *pass, const char *name, double values);
void lf_embed(const lf_pass *pass, double rows);
/* A table stays in memory. */
void lf_select_rows(const lf_pass *pass, const char *name, double rows, double of, double width,
                    bool from_table);

typedef struct {
    const char *gate_up_name;
    const char *down_name;
    double rows;
    double width;
    lf_ranks ranks; /* over which it is split */
    bool bias;
} lf_mlp;

void lf_swiglu_mlp(const lf_pass *pass, lf_mlp mlp);
void lf_lm_head(const lf_pass *pass, double rows);

#endif
