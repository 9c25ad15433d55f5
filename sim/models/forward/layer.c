#include "sim/models/forward/layer.h"

#include "sim/models/forward/operators.h"
#include "sim/models/mixers/mixer.h"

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
    lf_vector(pass, pass->tokens, pass->hidden,
              &(lf_work){.name = "add_rms_norm",
                         .bytes = lf_fp16(3 * values + pass->hidden) + normed,
                         .held_bytes = lf_fp16(pass->hidden)});
}

static void dense_mlp(lf_pass *pass)
{
    lf_swiglu_mlp(pass, (lf_mlp){.gate_up_name = "gate_up_proj",
                                 .down_name = "down_proj",
                                 .rows = pass->tokens,
                                 .width = pass->mlp_width,
                                 .ranks = pass->tensor_parallel,
                                 .bias = pass->model->mlp_bias,
                                 .input_quantized = pass->quantized});
}

const lf_feed_forward lf_dense_mlp = {
    .layer_name = "dense layer", .run = dense_mlp, .takes_quantized_input = true};

void lf_layer(lf_pass *pass, const lf_layer_group *group)
{
    group->mixer->run(pass);
    add_and_norm(pass, pass->quantized && group->feed_forward->takes_quantized_input);
    group->feed_forward->run(pass);
    lf_add(pass, "residual_add", pass->tokens * pass->hidden);
}

double lf_verified_drafts(const lf_pass *pass)
{
    const lf_cohort *decode = &pass->cohorts[LF_COHORT_DECODE];
    int drafts = pass->execution->mtp_tokens;
    return decode->query_length > drafts ? decode->sequences * drafts : 0;
}

lf_logit_rows lf_logit_rows_of(const lf_pass *pass)
{
    if (lf_verified_drafts(pass) > 0) {
        return LF_LOGITS_OF_DRAFTS;
    }
    return pass->cohorts[LF_COHORT_PREFILL].tokens > 0 ? LF_LOGITS_OF_LAST : LF_LOGITS_OF_ALL;
}

void lf_logits(const lf_pass *pass, double drafts)
{
    double rows = pass->tokens;
    if (lf_logit_rows_of(pass) != LF_LOGITS_OF_ALL) {
        rows = pass->sequences + drafts;
        lf_select_rows(pass, "select_tokens", rows, pass->tokens, pass->hidden, false);
    }
    lf_lm_head(pass, rows);
}
