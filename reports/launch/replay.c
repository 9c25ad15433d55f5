/* A plan in linkfit's own flags. */
#include "reports/launch/launch.h"

static void add_text(GPtrArray *words, const char *flag, const char *text)
{
    g_ptr_array_add(words, g_strdup(flag));
    g_ptr_array_add(words, g_strdup(text));
}

static void add_number(GPtrArray *words, const char *flag, double number)
{
    add_text(words, flag, isinf(number) ? "inf" : lf_format_exact(number).text);
}

static void add_pool(GPtrArray *words, const char *const flags[static 5], const lf_replicas *pool)
{
    const lf_layout *layout = &pool->layout;
    const int sizes[] = {pool->replicas, pool->replicas * layout->devices, layout->tp, layout->pp,
                         layout->ep};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes) && pool->replicas > 0; i++) {
        add_number(words, flags[i], sizes[i]);
    }
}

/* What `serving` and `validate` both take. */
static void add_deployment(GPtrArray *words, const lf_plan *plan, const lf_plan_inputs *inputs)
{
    static const char *const decode[] = {"--replicas", "--num-devices", "--tp-size", "--pp-size",
                                         "--ep-size"};
    static const char *const prefill[] = {"--prefill-replicas", "--prefill-devices",
                                          "--prefill-tp-size", "--prefill-pp-size",
                                          "--prefill-ep-size"};
    lf_serving_setup setup = lf_deployment_setup(&plan->question, &plan->best.candidate.deployment);
    const lf_execution *execution = &setup.settings.execution;
    add_text(words, "--device", inputs->device);
    add_pool(words, decode, &setup.decode);
    add_pool(words, prefill, &setup.prefill);
    add_number(words, "--max-num-seqs", setup.max_num_seqs);
    add_number(words, "--max-batched-tokens", setup.max_batched_tokens);
    if (execution->mtp_tokens > 0) {
        add_number(words, "--num-mtp-tokens", execution->mtp_tokens);
    }
    if (execution->stage_order != lf_serving_execution().stage_order &&
        !g_strv_contains(inputs->settings, "--stage-order")) {
        add_text(words, "--stage-order", lf_stage_order_names[execution->stage_order]);
    }
    for (const char *const *word = inputs->settings; *word; word++) {
        g_ptr_array_add(words, g_strdup(*word));
    }
}

static void add_load(GPtrArray *words, const lf_plan *plan, const lf_plan_inputs *inputs)
{
    const lf_load *load = &plan->question.load;
    if (load->trace) {
        add_text(words, "--trace", inputs->trace);
    } else {
        add_number(words, "--input-length", load->input_length);
        add_number(words, "--output-length", load->output_length);
        add_number(words, "--burstiness", load->burstiness);
    }
    if (load->range_ratio > 0) {
        add_number(words, "--random-range-ratio", load->range_ratio);
    }
    add_number(words, "--request-rate", plan->best.candidate.service.requests_ps);
    add_number(words, "--num-prompts", plan->best.requests);
    add_number(words, "--percentile", plan->question.percentile);
    /* Without it, a reader can add a seed of their own. */
    if (load->seed != 0) {
        add_number(words, "--seed", load->seed);
    }
}

GPtrArray *lf_serving_args(const lf_plan *plan, const lf_plan_inputs *inputs)
{
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(words, g_strdup(inputs->model));
    add_deployment(words, plan, inputs);
    for (int i = 0; i < plan->best.candidate.deployment.mtp_tokens; i++) {
        if (i == 0) {
            g_ptr_array_add(words, g_strdup("--mtp-acceptance-rate"));
        }
        g_ptr_array_add(words, g_strdup(lf_format_exact(plan->question.setup.acceptance[i]).text));
    }
    add_load(words, plan, inputs);
    return words;
}

GPtrArray *lf_validate_args(const lf_plan *plan, const lf_plan_inputs *inputs)
{
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    add_text(words, "--model", inputs->model);
    add_deployment(words, plan, inputs);
    return words;
}
