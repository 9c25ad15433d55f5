#include "sim/plan/question.h"

enum { MOST_SEQUENCES = 1 << 30 }; /* keeps every count of sequences within an int */

const char lf_ttft_definition[] =
    "from sending a request to its first token, with the time in queues and the KV cache's "
    "transfer between pools";
const char lf_tpot_definition[] =
    "a request's time after its first token over its other tokens, with the pauses for other "
    "requests' prefills";

bool lf_question_set_mtp_depth(lf_question *question, int depth, int rates, GError **error)
{
    int deepest = lf_workload_can_draft(&question->setup.settings) ? rates : 0;
    question->least_mtp_tokens = depth == LF_ANY_MTP_DEPTH ? 0 : depth;
    question->most_mtp_tokens = depth == LF_ANY_MTP_DEPTH ? deepest : depth;
    return depth <= rates ||
           lf_refuse(error, "--num-mtp-tokens %d needs as many rates in --mtp-acceptance-rate",
                     depth);
}

lf_question lf_question_on(const lf_question *question, const lf_profile *profile)
{
    lf_question settled = *question;
    if (settled.devices == 0) {
        settled.devices = MIN(lf_grid_ranks(&profile->grid), LF_DEFAULT_MOST_DEVICES);
    }
    /* A step gives each running request a token, and vLLM refuses a budget that cannot. */
    settled.setup.max_num_seqs = MIN(settled.setup.max_num_seqs, settled.setup.max_batched_tokens);
    return settled;
}

bool lf_question_check(const lf_question *question, const lf_profile *profile, GError **error)
{
    if (question->load.output_length < 2) {
        return lf_refuse(error,
                         "the output length must be 2 or more: the first token is a prefill's");
    }
    if (!(question->percentile > 0 && question->percentile < 100)) {
        return lf_refuse(error, "--percentile must be above 0 and below 100");
    }
    if (question->setup.max_num_seqs > MOST_SEQUENCES / question->devices) {
        return lf_refuse(error, "--max-num-seqs may be %d at most on %d devices",
                         MOST_SEQUENCES / question->devices, question->devices);
    }
    if (question->setup.max_batched_tokens <= question->least_mtp_tokens) {
        return lf_refuse(error, "--max-batched-tokens must hold one token and its %d drafts",
                         question->least_mtp_tokens);
    }
    lf_load load = question->load;
    load.num_prompts = MAX(load.num_prompts, 1);
    lf_workload deepest = question->setup.settings;
    deepest.execution.mtp_tokens = question->most_mtp_tokens;
    return lf_load_check(&load, error) && lf_profile_check_job(profile, question->devices, error) &&
           lf_workload_check(&deepest, error);
}
