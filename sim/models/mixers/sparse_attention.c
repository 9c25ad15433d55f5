/* Latent attention in which each token attends only to the keys that an indexer scores highest.
 * The indexer has a small cache of its own, and is not split over the tensor-parallel ranks. */
#include "sim/models/mixers/mixer.h"

/* Every head scores every key; a ReLU, a weighted sum over the heads and the top k follow. */
static void score_keys(const lf_pass *pass, const lf_cohort *cohort)
{
    const lf_indexer_shape *indexer = &pass->model->indexer;
    double rows = cohort->tokens * indexer->heads + cohort->all_tokens;
    double scores = cohort->attended_pairs * indexer->heads;
    lf_compound(pass, &(lf_work){
                          .name = "indexer",
                          .bytes = pass->cache_bytes * rows * indexer->head_dim +
                                   lf_fp32(cohort->selected_pairs),
                          .matrix_ops = 2 * scores * indexer->head_dim,
                          .matrix_dtype = pass->quantized_cache ? LF_DTYPE_INT8 : LF_DTYPE_FP16,
                          .vector_fp16_ops = 2 * scores + cohort->attended_pairs,
                      });
}

static void select_keys(const lf_pass *pass)
{
    const lf_model *model = pass->model;
    const lf_indexer_shape *indexer = &model->indexer;
    double heads = indexer->heads;
    lf_project(pass, (lf_linear){"indexer_proj", pass->tokens, model->latent.query_rank,
                                 heads * indexer->head_dim, false});
    /* The key, and the weight of each head. */
    lf_project(pass, (lf_linear){"indexer_proj", pass->tokens, pass->hidden,
                                 indexer->head_dim + heads, false});
    lf_rms_norm(pass, pass->tokens, indexer->head_dim);
    lf_rotate(pass, heads + 1);
    lf_write_cache(pass, indexer->head_dim);
    for (int i = 0; i < LF_COHORT_COUNT; i++) {
        if (pass->cohorts[i].tokens > 0) {
            score_keys(pass, &pass->cohorts[i]);
        }
    }
}

/* Each token has its own keys, so it attends as a decode of its own would. Keys that several
 * tokens picked come from memory once. */
static void attend_to_selection(const lf_pass *pass)
{
    lf_pass selection = *pass;
    for (int i = 0; i < LF_COHORT_COUNT; i++) {
        lf_cohort *cohort = &selection.cohorts[i];
        cohort->attended_pairs = cohort->selected_pairs;
        cohort->all_tokens = MIN(cohort->all_tokens, cohort->selected_pairs);
        cohort->query_length = 1;
        cohort->context_length = cohort->selected_pairs / MAX(cohort->tokens, 1) - 1;
    }
    lf_attend_to_latents(&selection);
}

static void run_with_indexer(const lf_pass *pass)
{
    lf_project_latents(pass);
    select_keys(pass);
    attend_to_selection(pass);
}

static void run_preselected(const lf_pass *pass)
{
    lf_project_latents(pass);
    attend_to_selection(pass);
}

static lf_state latent_state(const lf_pass *pass, double length)
{
    return lf_latent_attention.state(pass, length);
}

static lf_state state_with_indexer(const lf_pass *pass, double length)
{
    lf_state state = latent_state(pass, length);
    state.cache_bytes += length * pass->cache_bytes * pass->model->indexer.head_dim;
    return state;
}

const lf_mixer lf_sparse_attention = {.run = run_with_indexer, .state = state_with_indexer};
const lf_mixer lf_preselected_attention = {.run = run_preselected, .state = latent_state};
