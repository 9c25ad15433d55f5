#include "sim/serving/simulator.h"

#include "sim/models/forward/pass.h"
#include "sim/serving/costs.h"
#include "sim/step/memory.h"

#include <math.h>

/* The capacity is taken over so many times the requests that the deployment holds at once. */
enum { CAPACITY_ROUNDS = 6, LEAST_CAPACITY_REQUESTS = 600 };

struct lf_simulator {
    lf_timer *timer;
    lf_serving_setup setup;
    lf_engine_spec prefill; /* each owns its context, an lf_step_costs */
    lf_engine_spec decode;
};

static lf_memory memory_at(lf_workload workload, const double *weights, const lf_profile *profile,
                           double tokens)
{
    workload.batch = lf_decode_batch(lf_layout_dp(&workload.layout), 1, tokens);
    return lf_workload_memory(&workload, weights, profile);
}

/* The cache takes what the weights and the reserve leave, on the stage that has least to spare. */
static void size_cache(const lf_workload *workload, const lf_profile *profile, lf_engine_spec *spec)
{
    enum { PROBE_PAGES = 1024 };
    g_autofree double *weights = lf_stage_weights(workload);
    double probe_tokens = (double)PROBE_PAGES * spec->page_tokens;
    lf_memory memory = memory_at(*workload, weights, profile, probe_tokens);
    double page_bytes = fmax(memory.kv_cache_bytes / PROBE_PAGES, 1);
    double spare_bytes = memory.device_bytes - memory.reserved_bytes - memory.weight_bytes;
    spec->cache_pages = floor(spare_bytes / page_bytes);
    spec->state_pages = ceil(memory.state_bytes / page_bytes);
}

/* Data-parallel ranks keep in step for their experts; those of a dense model are independent. */
static int ranks_in_step(const lf_serving_setup *setup, const lf_replicas *pool)
{
    return setup->settings.model.experts.routed ? lf_layout_dp(&pool->layout) : 1;
}

static bool open_engine(lf_timer *timer, const lf_serving_setup *setup, const lf_replicas *pool,
                        lf_engine_spec *spec, GError **error)
{
    const lf_profile *profile = lf_timer_profile(timer);
    lf_workload workload = setup->settings;
    workload.layout = pool->layout;
    workload.batch = lf_prefill_batch(1, 1, 0);
    if (!lf_workload_check(&workload, error) ||
        !lf_profile_check_job(profile, pool->layout.devices, error)) {
        return false;
    }
    *spec = (lf_engine_spec){
        .ranks = ranks_in_step(setup, pool),
        .max_num_seqs = setup->max_num_seqs,
        .max_batched_tokens = (double)setup->max_batched_tokens * pool->layout.pp,
        .draft_tokens = workload.execution.mtp_tokens,
        .page_tokens = LF_CACHE_PAGE_TOKENS,
        .cache_pages = G_MAXINT64 >> 16,
        .hands_over = pool == &setup->prefill,
        .step_seconds = lf_step_costs_seconds,
        .context = lf_step_costs_new(timer, setup, &pool->layout),
    };
    if (!setup->unlimited_cache) {
        size_cache(&workload, profile, spec);
    }
    return true;
}

lf_simulator *lf_simulator_new(lf_timer *timer, const lf_serving_setup *setup, GError **error)
{
    if (setup->max_batched_tokens <= setup->settings.execution.mtp_tokens) {
        lf_refuse(error, "a budget of %d batched tokens cannot hold one token and its %d drafts",
                  setup->max_batched_tokens, setup->settings.execution.mtp_tokens);
        return NULL;
    }
    g_autoptr(lf_simulator) simulator = g_new0(lf_simulator, 1);
    simulator->timer = timer;
    simulator->setup = *setup;
    setup = &simulator->setup;
    if (!open_engine(timer, setup, &setup->decode, &simulator->decode, error)) {
        return NULL;
    }
    if (setup->prefill.replicas &&
        !open_engine(timer, setup, &setup->prefill, &simulator->prefill, error)) {
        g_prefix_error(error, "the prefill pool: ");
        return NULL;
    }
    return g_steal_pointer(&simulator);
}

void lf_simulator_free(lf_simulator *simulator)
{
    g_clear_pointer(&simulator->prefill.context, lf_step_costs_free);
    g_clear_pointer(&simulator->decode.context, lf_step_costs_free);
    g_free(simulator);
}

double lf_simulator_cache_tokens(const lf_simulator *simulator)
{
    return fmax(simulator->decode.cache_pages, 0) * simulator->decode.page_tokens;
}

static bool check_length(const lf_engine_spec *spec, int tokens, GError **error)
{
    double longest = lf_engine_longest_sequence(spec);
    return tokens <= longest ||
           lf_refuse(error,
                     "a request of %d tokens does not fit: the weights and --reserved-memory-gb "
                     "leave a KV cache of %.0f tokens on each %srank",
                     tokens, fmax(longest, 0), spec->hands_over ? "prefill " : "");
}

bool lf_simulator_check_request(const lf_simulator *simulator, int input_tokens, int output_tokens,
                                GError **error)
{
    return check_length(&simulator->decode, input_tokens + output_tokens, error) &&
           (!simulator->setup.prefill.replicas ||
            check_length(&simulator->prefill, input_tokens, error));
}

static lf_handover time_handover(void *context, int tokens)
{
    lf_simulator *simulator = context;
    return lf_time_handover(simulator->timer, &simulator->setup, tokens);
}

static lf_engine_pool engine_pool(const lf_engine_spec *spec, const lf_replicas *pool)
{
    int engines = pool->replicas ? pool->replicas * lf_layout_dp(&pool->layout) / spec->ranks : 0;
    return (lf_engine_pool){*spec, engines};
}

lf_serving_result *lf_simulate_serving(lf_simulator *simulator, const lf_load *load, GError **error)
{
    if (!lf_load_check(load, error)) {
        return NULL;
    }
    const lf_serving_setup *setup = &simulator->setup;
    const lf_execution *execution = &setup->settings.execution;
    g_autoptr(GArray) requests = lf_make_requests(load, execution->prefix_cache_hit_rate,
                                                  setup->acceptance, execution->mtp_tokens);
    for (guint i = 0; i < requests->len; i++) {
        const lf_request *request = &g_array_index(requests, lf_request, i);
        if (!lf_simulator_check_request(simulator, request->input_tokens, request->output_tokens,
                                        error)) {
            return NULL;
        }
    }
    const lf_profile *profile = lf_timer_profile(simulator->timer);
    lf_cluster cluster = {
        .decode = engine_pool(&simulator->decode, &setup->decode),
        .prefill = engine_pool(&simulator->prefill, &setup->prefill),
        .request_latency_s = setup->offline ? 0 : profile->request_latency_s.estimate.value,
        .max_concurrency = load->max_concurrency,
        .time_handover = time_handover,
        .context = simulator,
    };
    lf_engine_log log = lf_cluster_serve(&cluster, requests);
    g_autoptr(lf_serving_result) result = lf_serving_result_new(g_steal_pointer(&requests), log);
    return lf_timer_check(simulator->timer, error) ? g_steal_pointer(&result) : NULL;
}

/* The first and the last sixth of a run fill and drain the deployment. Between them requests end in
 * waves, so the rate comes from the mean delay between two long stretches of them. */
static double steady_rate(const GArray *requests)
{
    guint third = requests->len / 3;
    guint start = requests->len / 6;
    double delays_s = 0;
    for (guint i = start; i < start + third; i++) {
        delays_s += g_array_index(requests, lf_request, i + third).last_token_s -
                    g_array_index(requests, lf_request, i).last_token_s;
    }
    return third / (delays_s / third);
}

bool lf_serving_capacity(lf_simulator *simulator, const lf_load *load, double *requests_ps,
                         GError **error)
{
    const lf_replicas *pool = &simulator->setup.decode;
    double fitting = lf_simulator_cache_tokens(simulator) / load->input_length;
    double held = fmin(ceil(fitting), simulator->setup.max_num_seqs) * pool->replicas *
                  lf_layout_dp(&pool->layout);
    double recorded = load->trace ? load->trace->requests->len : 0;
    lf_load saturating = *load;
    saturating.request_rate = INFINITY;
    saturating.max_concurrency = 0;
    saturating.num_prompts = (int)CLAMP(fmax(CAPACITY_ROUNDS * held, recorded),
                                        LEAST_CAPACITY_REQUESTS, LF_MAX_REQUESTS);
    g_autoptr(lf_serving_result) result = lf_simulate_serving(simulator, &saturating, error);
    if (result) {
        *requests_ps = steady_rate(result->requests);
    }
    return result != NULL;
}
