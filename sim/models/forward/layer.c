#include "sim/models/forward/layer.h"

#include "sim/models/forward/operators.h"
#include "sim/models/mixers/mixer.h"

/* An engine folds only a static quantisation into the norm; a dynamic one goes with its product. */
static bool norm_quantizes(const lf_pass *pass)
{
    return pass->quantized &&
           (pass->engine_kernels ? pass->precision == LF_PRECISION_W8A8_STATIC : pass->compiled);
}

/* Norms the residual stream, after adding the output of the half-layer before if `adds`. */
static void norm_residual(lf_pass *pass, bool adds, bool may_quantize)
{
    double rows = pass->kept_tokens;
    double values = rows * pass->hidden;
    pass->input_quantized = may_quantize && norm_quantizes(pass) && lf_fuses_norms(pass);
    if (!lf_fuses_norms(pass) || !(adds || pass->input_quantized)) {
        if (adds) {
            lf_add(pass, "residual_add", values);
        }
        lf_rms_norm(pass, rows, pass->hidden);
        return;
    }
    double gain = lf_fp16(pass->hidden);
    double normed = pass->input_quantized ? lf_int8(values) + lf_fp32(1) : lf_fp16(values);
    lf_vector(pass, rows, pass->hidden,
              &(lf_work){.name = adds ? "add_rms_norm" : "rms_norm_quantize",
                         .bytes = lf_fp16(adds ? 3 * values : values) + gain + normed,
                         .held_bytes = gain});
}

static void dense_mlp(lf_pass *pass)
{
    lf_gather_tokens(pass, pass->tensor_parallel.size);
    lf_swiglu_mlp(pass, (lf_mlp){.gate_up_name = "gate_up_proj",
                                 .down_name = "down_proj",
                                 .rows = pass->tokens,
                                 .width = pass->mlp_width,
                                 .ranks = pass->tensor_parallel,
                                 .bias = pass->model->mlp_bias});
}

const lf_feed_forward lf_dense_mlp = {
    .layer_name = "dense layer", .run = dense_mlp, .takes_quantized_input = true};

/* An engine adds a layer's output in the next layer's norm. The compiler does not look so far. */
void lf_layer(lf_pass *pass, const lf_layer_group *group)
{
    norm_residual(pass, pass->engine_kernels, group->mixer->takes_quantized_input);
    lf_gather_tokens(pass, pass->tensor_parallel.size);
    group->mixer->run(pass);
    norm_residual(pass, true, group->feed_forward->takes_quantized_input);
    group->feed_forward->run(pass);
    if (!pass->engine_kernels) {
        lf_add(pass, "residual_add", pass->kept_tokens * pass->hidden);
    }
}

void lf_final_norm(lf_pass *pass)
{
    norm_residual(pass, pass->engine_kernels, false);
    lf_gather_tokens(pass, pass->tensor_parallel.size);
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
