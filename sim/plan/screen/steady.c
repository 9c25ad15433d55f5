#include "sim/plan/screen/steady.h"

static double budget_tokens(const lf_screen *screen, const lf_layout *layout)
{
    return (double)screen->question->setup.max_batched_tokens * layout->pp;
}

static double chunks_of(const lf_screen *screen, const lf_layout *layout, double new_tokens)
{
    return ceil(new_tokens / budget_tokens(screen, layout));
}

double lf_most_prompts(const lf_screen *screen, const lf_layout *layout)
{
    double on_rank = floor(budget_tokens(screen, layout) / screen->traffic.new_tokens);
    return lf_layout_dp(layout) * CLAMP(on_rank, 1, screen->question->setup.max_num_seqs);
}

static double tokens_per_step(const lf_screen *screen, const lf_deployment *deployment)
{
    return lf_mean_yield(screen->question->setup.acceptance, deployment->mtp_tokens);
}

/* That of a request at the percentile, which has fewer of its drafts accepted by chance. */
static double unlucky_tokens_per_step(const lf_screen *screen, const lf_deployment *deployment)
{
    const lf_question *question = screen->question;
    double deviation = lf_yield_deviation(question->setup.acceptance, deployment->mtp_tokens,
                                          question->load.output_length);
    return fmax(tokens_per_step(screen, deployment) - screen->traffic.tail_deviations * deviation,
                1);
}

/* Of one decode replica: a pipeline keeps a batch in each stage. */
static double sequences_held(const lf_deployment *deployment)
{
    const lf_layout *layout = &deployment->decode.layout;
    return (double)deployment->batch * lf_layout_dp(layout) * layout->pp;
}

static double answers_per_step(const lf_screen *screen, const lf_deployment *deployment)
{
    double steps = (screen->question->load.output_length - 1) / tokens_per_step(screen, deployment);
    return sequences_held(deployment) / fmax(steps, 1);
}

/* How a replica that does both mixes its prefills into its decode steps. */
typedef struct {
    double chunks; /* of prompts in the mean step: one for each answer that ends, budget allowing */
    double busy;   /* the share of the steps that prefill */
} mixing;

static mixing mixing_of(const lf_screen *screen, const lf_deployment *deployment)
{
    const lf_layout *layout = &deployment->decode.layout;
    double chunks = fmin(answers_per_step(screen, deployment) *
                             chunks_of(screen, layout, screen->traffic.new_tokens),
                         lf_most_prompts(screen, layout));
    /* Random arrivals sometimes share a step, where even ones each take their own. */
    return (mixing){chunks, screen->traffic.gap_variation > 0 ? -expm1(-chunks) : fmin(chunks, 1)};
}

static lf_step_load decodes_of(const lf_screen *screen, const lf_deployment *deployment)
{
    const lf_load *load = &screen->question->load;
    return (lf_step_load){.decodes = (double)deployment->batch * deployment->decode.layout.pp,
                          .decode_context = load->input_length + floor(load->output_length / 2.0),
                          .rank_fill = 1};
}

/* A prefill pool deals prompts out evenly. A replica that also decodes sends each to a rank where
 * an answer has ended, which is as good as random: its busiest gets the expected maximum. */
static double prompts_on_busiest_rank(const lf_screen *screen, const lf_deployment *deployment)
{
    const lf_layout *layout = &lf_prefilling_pool(deployment)->layout;
    int dp = lf_layout_dp(layout);
    double mean = deployment->prompts / dp;
    double variance = lf_is_disaggregated(deployment) ? 0 : (deployment->prompts - 1) / dp;
    double busiest = mean + sqrt(2 * fmax(variance, 0) * log(dp));
    return CLAMP(busiest, 1, lf_most_prompts(screen, layout) / dp);
}

/* Adds the middle chunk of each prompt, on the busiest rank. */
static void add_prompts(const lf_screen *screen, const lf_deployment *deployment, double new_tokens,
                        lf_step_load *load)
{
    const lf_layout *layout = &lf_prefilling_pool(deployment)->layout;
    double chunk = new_tokens / chunks_of(screen, layout, new_tokens);
    double on_mean_rank = deployment->prompts / lf_layout_dp(layout);
    double decode_tokens = load->decodes * (deployment->mtp_tokens + 1);
    double on_busiest = prompts_on_busiest_rank(screen, deployment);
    load->prompts = ceil(on_busiest);
    load->prompt_tokens = on_busiest * chunk;
    load->prompt_context =
        screen->question->load.input_length - screen->traffic.new_tokens + (new_tokens - chunk) / 2;
    load->rank_fill =
        (on_mean_rank * chunk + decode_tokens) / (load->prompt_tokens + decode_tokens);
}

static double step_seconds(const lf_screen *screen, const lf_deployment *deployment,
                           const lf_replicas *pool, const lf_step_load *load)
{
    lf_serving_setup setup = lf_deployment_setup(screen->question, deployment);
    return lf_time_step_load(screen->timer, &setup, &pool->layout, load);
}

void lf_time_tail_prompt(const lf_screen *screen, lf_candidate *candidate)
{
    lf_deployment alone = candidate->deployment;
    alone.prompts = 1;
    const lf_replicas *pool = lf_prefilling_pool(&alone);
    lf_step_load load = {0};
    add_prompts(screen, &alone, screen->traffic.tail_new_tokens, &load);
    candidate->times.tail_prompt_s =
        step_seconds(screen, &alone, pool, &load) *
        chunks_of(screen, &pool->layout, screen->traffic.tail_new_tokens);
}

void lf_time_decode_step(const lf_screen *screen, lf_candidate *candidate)
{
    const lf_deployment *deployment = &candidate->deployment;
    lf_step_load load = decodes_of(screen, deployment);
    candidate->times.decode_s = step_seconds(screen, deployment, &deployment->decode, &load);
}

void lf_time_prefill_step(const lf_screen *screen, lf_candidate *candidate)
{
    lf_deployment *deployment = &candidate->deployment;
    lf_step_load load = {0};
    if (lf_is_disaggregated(deployment)) {
        double tokens = lf_prefill_batch_size(deployment) * screen->traffic.new_tokens;
        deployment->prefill_tokens = (int)ceil(tokens / deployment->prefill.layout.pp);
    } else {
        mixing mix = mixing_of(screen, deployment);
        deployment->prompts = mix.chunks / mix.busy;
        load = decodes_of(screen, deployment);
    }
    add_prompts(screen, deployment, screen->traffic.new_tokens, &load);
    candidate->times.prefill_s =
        step_seconds(screen, deployment, lf_prefilling_pool(deployment), &load);
}

void lf_time_cache_handover(const lf_screen *screen, lf_candidate *candidate)
{
    lf_serving_setup setup = lf_deployment_setup(screen->question, &candidate->deployment);
    candidate->times.handover =
        lf_time_handover(screen->timer, &setup, screen->question->load.input_length);
}

/* From the arrival of a request to the end of its prefill, where it waits for no step. */
static double prompt_seconds(const lf_screen *screen, const lf_candidate *candidate)
{
    const lf_layout *layout = &lf_prefilling_pool(&candidate->deployment)->layout;
    double chunks = chunks_of(screen, layout, screen->traffic.new_tokens);
    return lf_timer_profile(screen->timer)->request_latency_s.estimate.value +
           fmax(chunks * candidate->times.prefill_s, candidate->times.tail_prompt_s);
}

/* The requests in service vary by the square root of their number, and the batch must hold them at
 * the percentile (square-root staffing). */
static double decode_utilisation(const lf_screen *screen, const lf_deployment *deployment)
{
    double held = sequences_held(deployment) * deployment->decode.replicas;
    return 1 / (1 + screen->traffic.tail_deviations * sqrt(screen->traffic.gap_variation / held));
}

static void serve_together(const lf_screen *screen, lf_candidate *candidate)
{
    const lf_deployment *deployment = &candidate->deployment;
    const lf_step_times *times = &candidate->times;
    mixing mix = mixing_of(screen, deployment);
    double pause_s = mix.busy * (times->prefill_s - times->decode_s);
    double step_s = times->decode_s + pause_s;
    double chunks = chunks_of(screen, &deployment->decode.layout, screen->traffic.new_tokens);
    candidate->ceiling_ps = deployment->decode.replicas * mix.chunks / chunks / step_s;

    double prefill_share = mix.busy * times->prefill_s / step_s;
    bool collide = screen->traffic.gap_variation > 0 || mix.busy >= 1;
    double wait_s =
        collide ? times->prefill_s * (1 - screen->traffic.tail_share / prefill_share) : 0;
    double own_pause_s = pause_s / sequences_held(deployment);
    candidate->service = (lf_service){
        .requests_ps = candidate->ceiling_ps * decode_utilisation(screen, deployment),
        .ttft_s = fmax(wait_s, times->decode_s) + prompt_seconds(screen, candidate),
        .tpot_s = (step_s - own_pause_s) / unlucky_tokens_per_step(screen, deployment)};
}

/* The first token leaves the decode pool, a step after the cache has arrived there. */
static double ttft_apart(const lf_screen *screen, const lf_candidate *candidate)
{
    const lf_step_times *times = &candidate->times;
    double running_s = times->decode_s + (candidate->deployment.prompts > 1 ? times->prefill_s : 0);
    return running_s * (1 - screen->traffic.tail_share) + prompt_seconds(screen, candidate) +
           lf_handover_seconds(times) + times->decode_s;
}

typedef struct {
    double ceiling_ps;
    double requests_ps;
} pool_rate;

/* In heavy traffic a wait above t has the chance exp(-2 (capacity - rate) t / variation), by
 * Kingman's approximation; t is what the TTFT limit leaves. */
static pool_rate prefill_rate(const lf_screen *screen, const lf_candidate *candidate)
{
    const lf_traffic *traffic = &screen->traffic;
    const lf_replicas *pool = &candidate->deployment.prefill;
    double steps_s =
        chunks_of(screen, &pool->layout, traffic->new_tokens) * candidate->times.prefill_s;
    double ceiling_ps =
        pool->replicas * fmin(candidate->deployment.prompts / steps_s,
                              lf_layout_dp(&pool->layout) / candidate->times.handover.send_s);
    double slack_s =
        fmax(screen->question->ttft_limit_s - ttft_apart(screen, candidate), LF_MICROSECOND_S);
    double spare_ps = (traffic->gap_variation + traffic->prompt_variation) *
                      -log(traffic->tail_share) / (2 * slack_s);
    return (pool_rate){ceiling_ps, ceiling_ps / (1 + spare_ps / ceiling_ps)};
}

static pool_rate decode_rate(const lf_screen *screen, const lf_candidate *candidate)
{
    const lf_deployment *deployment = &candidate->deployment;
    const lf_replicas *pool = &deployment->decode;
    if (pool->replicas == 0) {
        return (pool_rate){INFINITY, INFINITY};
    }
    double ceiling_ps =
        pool->replicas * fmin(answers_per_step(screen, deployment) / candidate->times.decode_s,
                              lf_layout_dp(&pool->layout) / candidate->times.handover.receive_s);
    return (pool_rate){ceiling_ps, ceiling_ps * decode_utilisation(screen, deployment)};
}

bool lf_prefill_limits_rate(const lf_screen *screen, const lf_candidate *candidate)
{
    return prefill_rate(screen, candidate).requests_ps < decode_rate(screen, candidate).requests_ps;
}

void lf_screen_serve(const lf_screen *screen, lf_candidate *candidate)
{
    if (!lf_is_disaggregated(&candidate->deployment)) {
        serve_together(screen, candidate);
        return;
    }
    pool_rate prefill = prefill_rate(screen, candidate);
    pool_rate decode = decode_rate(screen, candidate);
    candidate->ceiling_ps = fmin(prefill.ceiling_ps, decode.ceiling_ps);
    candidate->service =
        (lf_service){.requests_ps = fmin(prefill.requests_ps, decode.requests_ps),
                     .ttft_s = ttft_apart(screen, candidate),
                     .tpot_s = candidate->times.decode_s /
                               unlucky_tokens_per_step(screen, &candidate->deployment)};
}
