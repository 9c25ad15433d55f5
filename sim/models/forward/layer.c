#include "sim/models/forward/layer.h"

#include "sim/models/families/family.h"
#include "sim/models/forward/experts.h"
#include "sim/models/forward/operators.h"

/* Adds the attention's output to the residual stream, and norms the sum for the MLP. */
static void add_and_norm(const lf_pass *pass, bool quantizes)
{
    double values = pass->tokens * pass->hidden;
    if (!pass->compiled) {
        lf_add(pass, "residual_add", values);
        lf_rms_norm(pass, pass->tokens, pass->hidden);
        return;
    }
    double normed = quantizes ? lf_int8(values) + lf_fp32(1) : lf_fp16(values);
    lf_move(pass, "add_rms_norm", lf_fp16(2 * values + pass->hidden), lf_fp16(values) + normed);
}

void lf_dense_layer(lf_pass *pass)
{
    pass->model->family->attention->run(pass);
    add_and_norm(pass, pass->quantized);
    lf_swiglu_mlp(pass, (lf_mlp){.gate_up_name = "gate_up_proj",
                                 .down_name = "down_proj",
                                 .rows = pass->tokens,
                                 .width = pass->mlp_width,
                                 .ranks = pass->tensor_parallel,
                                 .bias = pass->model->mlp_bias,
                                 .input_quantized = pass->quantized});
    lf_add(pass, "residual_add", pass->tokens * pass->hidden);
}

void lf_expert_layer(lf_pass *pass)
{
    pass->model->family->attention->run(pass);
    add_and_norm(pass, false);
    lf_mixture_of_experts(pass);
    lf_add(pass, "residual_add", pass->tokens * pass->hidden);
}

lf_logit_rows lf_logit_rows_of(const lf_pass *pass)
{
    int drafts = pass->workload->mtp_tokens;
    if (!pass->workload->decode) {
        return LF_LOGITS_OF_LAST;
    }
    return drafts > 0 && pass->query_length > drafts ? LF_LOGITS_OF_DRAFTS : LF_LOGITS_OF_ALL;
}

void lf_logits(const lf_pass *pass, double kept)
{
    double rows = pass->tokens;
    if (lf_logit_rows_of(pass) != LF_LOGITS_OF_ALL) {
        rows = pass->sequences * kept;
        lf_select_rows(pass, "select_tokens", rows, pass->tokens, pass->hidden);
    }
    lf_lm_head(pass, rows);
}
