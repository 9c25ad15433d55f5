#include "sim/serving/steady.h"

/* Of `passes` batches of the pool. */
static lf_workload pool_workload(const lf_traffic *traffic, const lf_deployment *deployment,
                                 const lf_pool *pool, int passes, lf_sequences sequences)
{
    lf_workload workload = traffic->settings;
    workload.layout = pool->layout;
    workload.execution.mtp_tokens = deployment->mtp_tokens;
    workload.batch.part_count = 0;
    sequences.count = (double)passes * pool->batch * lf_layout_dp(&pool->layout);
    lf_batch_add(&workload.batch, sequences);
    return workload;
}

static lf_workload prefills(const lf_traffic *traffic, const lf_deployment *deployment, int passes)
{
    return pool_workload(traffic, deployment, &deployment->prefill, passes,
                         (lf_sequences){.new_tokens = traffic->input_length});
}

static lf_workload decodes(const lf_traffic *traffic, const lf_deployment *deployment, int passes,
                           int generated)
{
    return pool_workload(traffic, deployment, &deployment->decode, passes,
                         (lf_sequences){.new_tokens = deployment->mtp_tokens + 1,
                                        .cached_tokens = traffic->input_length + generated,
                                        .decode = true});
}

lf_workload lf_prefill_workload(const lf_traffic *traffic, const lf_deployment *deployment)
{
    return prefills(traffic, deployment, 1);
}

lf_workload lf_decode_workload(const lf_traffic *traffic, const lf_deployment *deployment)
{
    return decodes(traffic, deployment, 1, traffic->output_length / 2);
}

lf_memory lf_prefill_memory(const lf_traffic *traffic, const lf_deployment *deployment,
                            const double *stage_weights, const lf_profile *profile)
{
    lf_workload workload = prefills(traffic, deployment, deployment->prefill.layout.pp);
    return lf_workload_memory(&workload, stage_weights, profile);
}

lf_memory lf_decode_memory(const lf_traffic *traffic, const lf_deployment *deployment,
                           const double *stage_weights, const lf_profile *profile)
{
    lf_workload workload =
        decodes(traffic, deployment, deployment->decode.layout.pp, traffic->output_length);
    return lf_workload_memory(&workload, stage_weights, profile);
}

/* The requests that one decode replica holds: a pipeline keeps a batch in each stage. */
static double concurrency(const lf_pool *pool)
{
    return (double)pool->batch * lf_layout_dp(&pool->layout) * pool->layout.pp;
}

static int pool_devices(const lf_pool *pool)
{
    return pool->replicas * pool->layout.devices;
}

int lf_deployment_devices(const lf_deployment *deployment)
{
    return pool_devices(&deployment->decode) +
           (deployment->disaggregated ? pool_devices(&deployment->prefill) : 0);
}

bool lf_same_layouts(const lf_deployment *a, const lf_deployment *b)
{
    return a->disaggregated == b->disaggregated && a->mtp_tokens == b->mtp_tokens &&
           a->prefill.replicas == b->prefill.replicas && a->decode.replicas == b->decode.replicas &&
           lf_layout_equal(&a->prefill.layout, &b->prefill.layout) &&
           lf_layout_equal(&a->decode.layout, &b->decode.layout);
}

static void describe_pool(GString *text, const char *before, const lf_pool *pool)
{
    g_string_append_printf(text, "%s%d x %d (%s)", before, pool->replicas, pool->layout.devices,
                           lf_layout_label(&pool->layout).text);
}

char *lf_deployment_describe(const lf_deployment *deployment)
{
    GString *text = g_string_new(NULL);
    if (deployment->disaggregated) {
        describe_pool(text, "prefill ", &deployment->prefill);
    }
    describe_pool(text, deployment->disaggregated ? " + decode " : "", &deployment->decode);
    if (deployment->mtp_tokens > 0) {
        g_string_append_printf(text, ", MTP %d", deployment->mtp_tokens);
    }
    return g_string_free(text, FALSE);
}

/* The devices over which one sequence's cache is spread or repeated. */
static double ports_of_sequence(const lf_pool *pool)
{
    return (double)pool->layout.tp * pool->layout.pp;
}

lf_cache_transfer lf_time_cache_transfer(lf_timer *timer, const lf_traffic *traffic,
                                         const lf_deployment *deployment, int devices)
{
    lf_workload decode = lf_decode_workload(traffic, deployment);
    double bytes = lf_sequence_bytes(&decode, traffic->input_length);
    double sent = deployment->prefill.batch * bytes / ports_of_sequence(&deployment->prefill);
    double received = bytes / ports_of_sequence(&deployment->decode);

    /* Between nodes, a die sends to the die of the same index, which keeps it on its rail. */
    int node = lf_grid_ranks_per_node(&lf_timer_profile(timer)->grid);
    int peer = devices > node ? (devices - 1) / node * node : devices - 1;
    lf_exchange exchange = {.op = LF_OP_PINGPONG,
                            .ranks = {.size = 2, .stride = peer},
                            .concurrent = devices / 2,
                            .bytes = MAX(sent, received)};
    lf_timing send = lf_time_exchange(timer, &exchange, LF_ALGORITHM_LIBRARY);
    return (lf_cache_transfer){.send = send, .intake_s = send.seconds * received / exchange.bytes};
}

lf_serving_times lf_time_serving(lf_timer *timer, const lf_traffic *traffic,
                                 const lf_deployment *deployment, int devices)
{
    lf_workload prefill = lf_prefill_workload(traffic, deployment);
    lf_workload decode = lf_decode_workload(traffic, deployment);
    lf_serving_times times = {.prefill = lf_time_pass(timer, &prefill),
                              .decode = lf_time_pass(timer, &decode)};
    if (deployment->disaggregated) {
        times.transfer = lf_time_cache_transfer(timer, traffic, deployment, devices);
    }
    return times;
}

static double prompts_per_pass(const lf_pool *pool)
{
    return (double)pool->batch * lf_layout_dp(&pool->layout);
}

double lf_prefill_rate(const lf_pool *pool, const lf_serving_times *times)
{
    /* One pass's caches leave while the next is computed. */
    return prompts_per_pass(pool) /
           MAX(times->prefill.slowest_stage_s, times->transfer.send.seconds);
}

double lf_decode_gap_seconds(const lf_traffic *traffic, const lf_deployment *deployment,
                             const lf_serving_times *times)
{
    double tokens_per_step = 1;
    for (int i = 0; i < deployment->mtp_tokens; i++) {
        tokens_per_step += traffic->acceptance[i];
    }
    /* A batch comes round once the slowest stage has served every batch in the pipeline. */
    return deployment->decode.layout.pp * times->decode.slowest_stage_s / tokens_per_step;
}

double lf_decode_rate(const lf_traffic *traffic, const lf_deployment *deployment,
                      const lf_serving_times *times)
{
    const lf_pool *pool = &deployment->decode;
    double stay_s =
        (traffic->output_length - 1) * lf_decode_gap_seconds(traffic, deployment, times);
    double intake_s = times->transfer.intake_s * pool->batch * pool->layout.pp;
    return concurrency(pool) / MAX(stay_s, intake_s);
}

static lf_service serve_apart(const lf_traffic *traffic, const lf_deployment *deployment,
                              const lf_serving_times *times)
{
    double prefills_ps =
        deployment->prefill.replicas * lf_prefill_rate(&deployment->prefill, times);
    double decodes_ps = deployment->decode.replicas * lf_decode_rate(traffic, deployment, times);
    return (lf_service){
        .ttft_s = times->prefill.total_s + times->transfer.send.seconds,
        .tpot_s = lf_decode_gap_seconds(traffic, deployment, times),
        .requests_ps = MIN(prefills_ps, decodes_ps),
    };
}

/* While one request decodes, all the others are replaced, and each prefill pauses every decode. */
static lf_service serve_together(const lf_traffic *traffic, const lf_deployment *deployment,
                                 const lf_serving_times *times)
{
    double requests = concurrency(&deployment->decode);
    double other_passes = MAX(requests / prompts_per_pass(&deployment->prefill) - 1, 0);
    double later_tokens = traffic->output_length - 1;
    lf_service service = {
        .ttft_s = times->prefill.total_s,
        .tpot_s = lf_decode_gap_seconds(traffic, deployment, times) +
                  other_passes * times->prefill.total_s / later_tokens,
    };
    service.requests_ps =
        deployment->decode.replicas * requests / (service.ttft_s + later_tokens * service.tpot_s);
    return service;
}

lf_service lf_serve(const lf_traffic *traffic, const lf_deployment *deployment,
                    const lf_serving_times *times)
{
    return deployment->disaggregated ? serve_apart(traffic, deployment, times)
                                     : serve_together(traffic, deployment, times);
}
