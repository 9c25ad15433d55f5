#include "sim/models/mixers/mixer.h"

void lf_rotate(const lf_pass *pass, double heads)
{
    double rotary_dim = pass->model->rotary_dim;
    double values = pass->tokens * heads * rotary_dim;
    double cos_and_sin = 2 * lf_fp16(pass->tokens * rotary_dim);
    lf_vector(pass, pass->tokens, heads * rotary_dim,
              &(lf_work){.name = "rope",
                         .bytes = 2 * lf_fp16(values) + cos_and_sin,
                         .vector_fp16_ops = LF_ROPE_OPS_PER_VALUE * values});
}

void lf_write_cache(const lf_pass *pass, double values_per_token)
{
    double bytes = pass->cache_bytes * pass->tokens * values_per_token;
    lf_vector(pass, pass->tokens, values_per_token,
              &(lf_work){.name = "cache_write", .bytes = 2 * bytes + lf_int64(pass->tokens)});
}

/* What a paged attention kernel reads beside the tensors. */
static double metadata_bytes(const lf_cohort *cohort)
{
    double query_starts = cohort->sequences + 1;
    double lengths = 2 * cohort->sequences; /* of each query and of each sequence */
    return lf_int64(cohort->pages + query_starts + lengths);
}

void lf_attend(const lf_pass *pass, lf_attention_core core)
{
    lf_precision precision = pass->quantized_cache ? LF_PRECISION_INT8 : LF_PRECISION_BF16;
    for (int i = 0; i < LF_COHORT_COUNT; i++) {
        const lf_cohort *cohort = &pass->cohorts[i];
        if (cohort->tokens == 0) {
            continue;
        }
        lf_work work = core.work(pass, cohort);
        work.bytes += metadata_bytes(cohort);
        work.matrix_dtype = pass->quantized_cache ? LF_DTYPE_INT8 : LF_DTYPE_FP16;
        lf_attention_shape shape = {.batch = cohort->tokens / cohort->query_length,
                                    .query = cohort->query_length,
                                    .context = cohort->context_length,
                                    .heads = pass->heads,
                                    .kv_heads = core.kv_heads,
                                    .head_dim = core.head_dim};
        lf_launch_kernel(pass,
                         &(lf_kernel_call){core.kind, precision, {.attention = &shape}, &work, 1});
    }
}
