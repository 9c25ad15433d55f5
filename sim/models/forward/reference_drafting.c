/* Multi-token prediction as msmodeling runs it: one more layer for each draft token, on all the
 * tokens of the step. */
#include "sim/models/forward/drafting.h"
#include "sim/models/forward/layer.h"
#include "sim/models/forward/operators.h"

/* The sampled token of each sequence and its drafts. */
static double output_tokens(const lf_pass *pass)
{
    return pass->sequences * (pass->execution->mtp_tokens + 1);
}

static void copy_indices(const lf_pass *pass, double count)
{
    lf_move(pass, "sampling.indices", lf_int64(count), lf_int64(count));
}

static void argmax(const lf_pass *pass, double rows)
{
    lf_move(pass, "sampling.argmax", lf_fp16(rows * pass->model->vocabulary), lf_int64(rows));
}

static void sample(const lf_pass *pass, bool from_main_model)
{
    lf_logit_rows logit_rows = lf_logit_rows_of(pass);
    double sampled = lf_int64(pass->sequences);
    if (logit_rows == LF_LOGITS_OF_ALL) {
        if (from_main_model || !pass->compiled) {
            copy_indices(pass, pass->sequences);
        }
        if (!pass->compiled) {
            copy_indices(pass, pass->sequences + 1);
        }
        lf_select_rows(pass, "sampling.select", pass->sequences, pass->tokens,
                       pass->model->vocabulary, false);
    }
    argmax(pass, pass->sequences);
    if (from_main_model && logit_rows == LF_LOGITS_OF_DRAFTS) {
        argmax(pass, output_tokens(pass) - pass->sequences);
        copy_indices(pass, output_tokens(pass));
    }
    lf_move(pass, "sampling.store", 2 * sampled, sampled);
    if (pass->compiled) {
        double outputs = lf_int64(output_tokens(pass));
        lf_move(pass, "sampling.scatter", outputs + sampled, outputs);
    }
}

/* The compiler keeps one copy of an index tensor, where eager code makes one for each use. */
static void prepare_indices(const lf_pass *pass)
{
    lf_logit_rows logit_rows = lf_logit_rows_of(pass);
    if (logit_rows == LF_LOGITS_OF_DRAFTS) {
        copy_indices(pass, output_tokens(pass));
        for (int i = 0; i < (pass->compiled ? 1 : pass->execution->mtp_tokens); i++) {
            copy_indices(pass, pass->sequences);
        }
    }
    if (logit_rows == LF_LOGITS_OF_ALL && pass->compiled) {
        copy_indices(pass, pass->sequences + 1);
    }
    if (!pass->compiled) {
        lf_move(pass, "sampling.allocate", 0, lf_int64(output_tokens(pass)));
    }
}

/* The draft layers compute their cosines and sines; they do not use the main model's tables. */
static void rotary_angles(const lf_pass *pass)
{
    double frequencies = pass->model->rotary_dim / 2.0;
    double values = pass->tokens * pass->model->rotary_dim;
    double table = lf_fp32(values);
    lf_move(pass, "rotary_table.positions", lf_int64(pass->tokens), lf_fp32(pass->tokens));
    lf_fp32_matmul(pass, (lf_linear){"rotary_table.angles", pass->tokens, 1, frequencies, false},
                   0);
    lf_move(pass, "rotary_table.repeat", table, table);
    for (int cos_then_sin = 0; cos_then_sin < 2; cos_then_sin++) {
        lf_move(pass, "rotary_table.cos_sin", table, table);
        lf_move(pass, "rotary_table.scale", table, table);
        lf_move(pass, "rotary_table.to_fp16", table, lf_fp16(values));
    }
}

/* Moves each sequence on by one token, and embeds it. */
static void embed_next_tokens(const lf_pass *pass, bool first)
{
    bool verified = first && lf_logit_rows_of(pass) == LF_LOGITS_OF_DRAFTS;
    double sampled = verified ? output_tokens(pass) : pass->sequences;
    double query_starts = pass->sequences + 1;
    lf_move(pass, "draft_shift", lf_int64(pass->tokens + query_starts + sampled),
            lf_int64(pass->tokens));
    if (pass->workload->layout.pp == 1) {
        lf_embed(pass, pass->tokens);
    } else {
        /* The last stage was sent the embeddings, and looks up only the new tokens. */
        double embeddings = lf_fp16(pass->tokens * pass->hidden);
        lf_embed(pass, pass->sequences);
        lf_move(pass, "draft_shift", embeddings, embeddings);
    }
}

static void draft_layer(lf_pass *pass, bool first)
{
    double joined = lf_fp16(pass->tokens * 2 * pass->hidden);
    embed_next_tokens(pass, first);
    lf_rms_norm_fp32_gain(pass, pass->tokens, pass->hidden); /* of the embeddings */
    lf_rms_norm_fp32_gain(pass, pass->tokens, pass->hidden); /* of the hidden states */
    lf_move(pass, "draft_join", joined, joined);
    lf_project(pass,
               (lf_linear){"draft_proj", pass->tokens, 2 * pass->hidden, pass->hidden, false});
    lf_layer(pass, &pass->model->draft);
    lf_gather_tokens(pass, pass->tensor_parallel.size);
    lf_logits(pass, 0);
    sample(pass, false);
}

void lf_draft_as_reference(lf_pass *pass)
{
    lf_begin_block(pass, "sampling", 1);
    prepare_indices(pass);
    sample(pass, true);
    rotary_angles(pass);

    /* As in msmodeling, the draft layers bring one embedding and lm_head of their own. */
    pass->borrows_head = false;
    lf_begin_block(pass, "draft layer", 1);
    draft_layer(pass, true);
    if (pass->execution->mtp_tokens > 1) {
        lf_begin_block(pass, "draft layer", pass->execution->mtp_tokens - 1);
        pass->borrows_embedding = true;
        pass->borrows_head = true;
        draft_layer(pass, false);
    }
}
