#include "sim/serving/costs.h"

#include "sim/step/memory.h"

#include <math.h>

/* Device times are remembered by their load, rounded to so many significant bits. A decode's time
 * is nearly linear in its context, so it is interpolated between coarse ones. */
enum { TOKEN_BITS = 8, SEQUENCE_BITS = 6, FILL_BITS = 4, CONTEXT_BITS = 3 };

typedef struct {
    lf_step_load load; /* first, so that a pointer to it is a key */
    lf_pass_time time;
} timed_load;

struct lf_step_costs {
    lf_timer *timer;
    const lf_serving_setup *setup;
    lf_workload workload;
    GHashTable *device_times; /* timed_load */
};

/* The cache of one sequence is spread over, or repeated on, the devices of a data-parallel rank. */
static double port_seconds(lf_timer *timer, const lf_serving_setup *setup, const lf_layout *layout,
                           double bytes)
{
    const lf_grid *grid = &lf_timer_profile(timer)->grid;
    int devices = MIN(lf_setup_devices(setup), lf_grid_ranks(grid));
    /* Between servers, a die sends to the die of the same index, which keeps it on its rail. */
    int server = lf_grid_ranks_per_node(grid);
    int peer = devices > server ? (devices - 1) / server * server : MAX(devices - 1, 1);
    lf_exchange exchange = {.op = LF_OP_PINGPONG,
                            .ranks = {.size = 2, .stride = peer},
                            .concurrent = devices / 2,
                            .bytes = bytes / layout->tp / layout->pp};
    return lf_time_exchange(timer, &exchange, LF_ALGORITHM_LIBRARY).seconds;
}

lf_handover lf_time_handover(lf_timer *timer, const lf_serving_setup *setup, int tokens)
{
    lf_workload decode = setup->settings;
    decode.layout = setup->decode.layout;
    double bytes = lf_sequence_bytes(&decode, tokens);
    return (lf_handover){.send_s = port_seconds(timer, setup, &setup->prefill.layout, bytes),
                         .receive_s = port_seconds(timer, setup, &decode.layout, bytes)};
}

static guint hash_load(gconstpointer key)
{
    const lf_step_load *load = key;
    const double parts[] = {load->prompts, load->prompt_tokens,  load->prompt_context,
                            load->decodes, load->decode_context, load->rank_fill};
    guint hash = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        hash = hash * 8191 + g_double_hash(&parts[i]);
    }
    return hash;
}

static gboolean equal_loads(gconstpointer first, gconstpointer second)
{
    const lf_step_load *a = first;
    const lf_step_load *b = second;
    return a->prompts == b->prompts && a->prompt_tokens == b->prompt_tokens &&
           a->prompt_context == b->prompt_context && a->decodes == b->decodes &&
           a->decode_context == b->decode_context && a->rank_fill == b->rank_fill;
}

static lf_step_costs costs_of(lf_timer *timer, const lf_serving_setup *setup,
                              const lf_layout *layout)
{
    lf_step_costs costs = {.timer = timer, .setup = setup, .workload = setup->settings};
    costs.workload.layout = *layout;
    costs.workload.execution.prefix_cache_hit_rate = 0; /* the scheduler takes the hits off */
    return costs;
}

lf_step_costs *lf_step_costs_new(lf_timer *timer, const lf_serving_setup *setup,
                                 const lf_layout *layout)
{
    lf_step_costs *costs = g_new(lf_step_costs, 1);
    *costs = costs_of(timer, setup, layout);
    costs->device_times = g_hash_table_new_full(hash_load, equal_loads, g_free, NULL);
    return costs;
}

void lf_step_costs_free(lf_step_costs *costs)
{
    g_hash_table_unref(costs->device_times);
    g_free(costs);
}

static lf_batch batch_of(const lf_workload *workload, const lf_step_load *load)
{
    int dp = lf_layout_dp(&workload->layout);
    lf_batch batch = {0};
    if (load->prompts > 0) {
        lf_batch_add(&batch,
                     (lf_sequences){.count = load->prompts * dp,
                                    .new_tokens = fmax(load->prompt_tokens / load->prompts, 1),
                                    .cached_tokens = load->prompt_context});
    }
    if (load->decodes > 0) {
        lf_batch_add(&batch, (lf_sequences){.count = load->decodes * dp,
                                            .new_tokens = workload->execution.mtp_tokens + 1,
                                            .cached_tokens = load->decode_context,
                                            .decode = true});
    }
    return batch;
}

/* Every rank is timed as the busiest, except that the experts get the rows of the mean rank. */
static lf_pass_time device_time(lf_step_costs *costs, const lf_step_load *load)
{
    double imbalance =
        costs->setup->offline ? 1 : lf_timer_profile(costs->timer)->expert_imbalance.estimate.value;
    costs->workload.batch = batch_of(&costs->workload, load);
    costs->workload.execution.routing_skew =
        costs->setup->settings.execution.routing_skew * imbalance * load->rank_fill;
    lf_pass_time time = lf_time_pass(costs->timer, &costs->workload);
    double host_s = lf_time_step_overhead(costs->timer).seconds;
    return (lf_pass_time){time.total_s - host_s, time.slowest_stage_s - host_s};
}

static lf_pass_time remembered_time(lf_step_costs *costs, const lf_step_load *load)
{
    timed_load *known = g_hash_table_lookup(costs->device_times, load);
    if (!known) {
        known = g_new(timed_load, 1);
        *known = (timed_load){*load, device_time(costs, load)};
        g_hash_table_add(costs->device_times, known);
    }
    return known->time;
}

/* The distance between the numbers of `bits` significant bits around `number`. */
static double spacing(double number, int bits)
{
    int exponent = 0;
    frexp(number, &exponent);
    return ldexp(1, exponent - bits);
}

static double rounded(double number, int bits)
{
    double unit = spacing(number, bits);
    return round(number / unit) * unit;
}

static lf_pass_time interpolated_time(lf_step_costs *costs, const lf_step_load *load)
{
    double unit = fmax(spacing(load->decode_context, CONTEXT_BITS), 1);
    lf_step_load near = {.prompts = rounded(load->prompts, SEQUENCE_BITS),
                         .prompt_tokens = rounded(load->prompt_tokens, TOKEN_BITS),
                         .prompt_context = rounded(round(load->prompt_context), SEQUENCE_BITS),
                         .decodes = rounded(load->decodes, SEQUENCE_BITS),
                         .decode_context = floor(load->decode_context / unit) * unit,
                         .rank_fill = rounded(load->rank_fill, FILL_BITS)};
    lf_pass_time below = remembered_time(costs, &near);
    double share = (load->decode_context - near.decode_context) / unit;
    if (share == 0) {
        return below;
    }
    near.decode_context += unit;
    lf_pass_time above = remembered_time(costs, &near);
    return (lf_pass_time){below.total_s + share * (above.total_s - below.total_s),
                          below.slowest_stage_s +
                              share * (above.slowest_stage_s - below.slowest_stage_s)};
}

static lf_pass_time add_host_time(const lf_step_costs *costs, const lf_step_load *load,
                                  lf_pass_time device)
{
    const lf_profile *profile = lf_timer_profile(costs->timer);
    double sampled = load->prompts + load->decodes * (costs->workload.execution.mtp_tokens + 1);
    double server_s = profile->scheduler_overhead_s.estimate.value +
                      sampled * profile->request_overhead_s.estimate.value;
    double host_s =
        lf_time_step_overhead(costs->timer).seconds + (costs->setup->offline ? 0 : server_s);
    bool is_eager = load->prompts > 0 || !costs->workload.execution.compile;
    double floor_s = is_eager ? profile->prefill_floor_s.estimate.value : 0;
    /* The stages of a pipeline share the launches as they share the layers. */
    double stage_floor_s = floor_s * device.slowest_stage_s / device.total_s;
    return (lf_pass_time){fmax(device.total_s + host_s, floor_s),
                          fmax(device.slowest_stage_s + host_s, stage_floor_s)};
}

static double round_seconds(lf_step_costs *costs, const lf_step_load *load,
                            lf_pass_time (*time_on_device)(lf_step_costs *, const lf_step_load *))
{
    double pieces =
        load->decodes +
        fmax(load->prompts, ceil(load->prompt_tokens / costs->setup->max_batched_tokens));
    double microbatches = fmin(costs->workload.layout.pp, pieces);
    lf_step_load each = *load;
    each.prompts = ceil(load->prompts / microbatches);
    each.prompt_tokens = load->prompt_tokens / microbatches;
    each.decodes = ceil(load->decodes / microbatches);
    if (load->prompts > 0) {
        /* Smaller chunks attend to as much in all. */
        double shrinkage = load->prompt_tokens / load->prompts - each.prompt_tokens / each.prompts;
        each.prompt_context += shrinkage / 2;
    }
    lf_pass_time time = add_host_time(costs, &each, time_on_device(costs, &each));
    return fmax(time.total_s, microbatches * time.slowest_stage_s);
}

double lf_step_costs_seconds(void *costs, const lf_step_load *load)
{
    return round_seconds(costs, load, interpolated_time);
}

double lf_time_step_load(lf_timer *timer, const lf_serving_setup *setup, const lf_layout *layout,
                         const lf_step_load *load)
{
    lf_step_costs costs = costs_of(timer, setup, layout);
    return round_seconds(&costs, load, device_time);
}
